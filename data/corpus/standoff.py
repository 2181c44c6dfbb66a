"""Labels on public text, kept as offsets and a hash so that the text itself stays out of the project.

python -m data.corpus.standoff show SOURCE LINE...   print documents to label
python -m data.corpus.standoff add MARKUP OUT.jsonl  store the labels of marked-up copies headed `=== SOURCE:LINE`
"""

import hashlib
import json
import os
import sys
import unicodedata
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from data.corpus.markup import MarkupError, parse_note, split_notes

SHARED = Path(os.environ.get("ANAMNEX_CORPORA", Path(__file__).resolve().parents[3] / "shared"))
MIN_MATCHED_SHARE = 0.97


@cache
def source_texts(source: str) -> list[str]:
    """The texts of a file of JSON lines, or of a MedTxt file's articles."""
    if source.endswith(".xml"):
        return ["".join(article.itertext()) for article in ElementTree.parse(SHARED / source).iter("article")]
    with (SHARED / source).open(encoding="utf-8") as lines:
        return [record.get("text", record.get("context")) for record in map(json.loads, lines)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def restore(record: dict[str, Any]) -> dict[str, Any]:
    """Put the public text back into a stored record."""
    text = source_texts(record["source"])[record["line"] - 1][record["start"] : record["end"]]
    if digest(text) != record["sha256"]:
        raise MarkupError(f"{record['source']}, line {record['line']}: the text is not the one that was labelled")
    return {"id": record["id"], "text": text, "mentions": record["mentions"], "relations": record["relations"]}


def _narrow(text: str) -> str:
    """Fold width without moving any offset."""
    return "".join(folded if len(folded := unicodedata.normalize("NFKC", c)) == 1 else c for c in text)


def _record(place: str, body: str) -> dict[str, Any]:
    source, line = place.rsplit(":", 1)
    original = source_texts(source)[int(line) - 1]
    note = parse_note(body)
    blocks = SequenceMatcher(None, _narrow(note["text"]), _narrow(original), autojunk=False).get_matching_blocks()
    moved = {block.a + i: block.b + i for block in blocks for i in range(block.size)}
    start, end = min(moved.values(), default=0), max(moved.values(), default=0) + 1
    if len(moved) < MIN_MATCHED_SHARE * max(len(note["text"]), end - start):
        raise MarkupError("the copy differs from the source; copy one unbroken stretch exactly")
    for mention in note["mentions"]:
        [[first, stop]] = mention["spans"]
        if first not in moved or stop - 1 not in moved:
            raise MarkupError(f"{note['text'][first:stop]!r} is spelled otherwise in the source")
        mention["spans"] = [[moved[first] - start, moved[stop - 1] + 1 - start]]
    return {
        "id": f"{Path(source).with_suffix('').as_posix()}:{line}:{start}",
        "source": source,
        "line": int(line),
        "start": start,
        "end": end,
        "sha256": digest(original[start:end]),
        "mentions": note["mentions"],
        "relations": note["relations"],
    }


def add(markup: Path, out: Path) -> None:
    records = []
    for place, body in split_notes(markup.read_text(encoding="utf-8")):
        try:
            records.append(_record(place, body))
        except MarkupError as error:
            print(f"{markup}: {place}: {error}")
    out.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records), encoding="utf-8")
    print(f"stored {len(records)} documents, {sum(r['end'] - r['start'] for r in records)} characters")


if __name__ == "__main__":
    if sys.argv[1] == "show":
        for number in sys.argv[3:]:
            print(f"=== {sys.argv[2]}:{number}\n{_narrow(source_texts(sys.argv[2])[int(number) - 1])}")
    else:
        add(Path(sys.argv[2]), Path(sys.argv[3]))
