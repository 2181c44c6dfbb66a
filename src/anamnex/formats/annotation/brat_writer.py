"""Write a brat collection: a `.txt` and a `.ann` a note, and the `annotation.conf` that lets brat edit them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from anamnex.document import Document, Mention, span_text
from anamnex.formats.annotation.brat import is_line_wrap
from anamnex.formats.annotation.losses import count_unheld
from anamnex.formats.annotation.offsets import LINE_BREAK, Spans, joined_across
from anamnex.formats.annotation.remarks import COMMENTS
from anamnex.formats.annotation.unmarked import editable
from anamnex.formats.writer import FolderWriter, file_stem
from anamnex.synonyms import FLAG

_HELD = ("relations", "context values", "codes", "comments")
_LINE = re.compile(rf"\S(?:[^{LINE_BREAK.pattern[1:-1]}]*\S)?")


class BratWriter(FolderWriter):
    def files(self, document: Document, losses: Counter[str]) -> dict[str, bytes]:
        count_unheld(document, losses, held=_HELD)
        losses["ids that are no file names"] += file_stem(document.id) != document.id
        lines = _records(document, losses)
        return {".txt": document.text.encode(), ".ann": "".join(f"{line}\n" for line in lines).encode()}

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        super().pack(records, path)
        (path / "annotation.conf").write_text(_configuration(path.glob("*.ann")), encoding="utf-8")


def _records(document: Document, losses: Counter[str]) -> Iterator[str]:
    def word(name: str) -> str:
        losses["spaces in names"] += (safe := re.sub(r"\s", "_", name) or "_") != name
        return safe

    placed = [(m, spans) for m in document.mentions if (spans := _fragments(document.text, m, losses))]
    keeps_ids = all(re.fullmatch(r"T[0-9]{1,9}", mention.id) for mention, _ in placed)
    ids = {mention.id: mention.id if keeps_ids else f"T{n}" for n, (mention, _) in enumerate(placed, 1)}
    attribute_numbers, code_numbers = count(1), count(1)
    for mention, spans in placed:
        name, offsets = ids[mention.id], ";".join(f"{start} {end}" for start, end in spans)
        yield f"{name}\t{word(mention.label)} {offsets}\t{span_text(document.text, spans)}"
        for field, value in editable(mention.context).items():
            yield f"A{next(attribute_numbers)}\t{word(field)} {name}" + ("" if value == FLAG else f" {word(value)}")
        for code in mention.codes:
            reference = f"{word(code.system).replace(':', '_')}:{word(code.code)}"
            yield f"N{next(code_numbers)}\tReference {name} {reference}\t{LINE_BREAK.sub(' ', code.name or '')}"
    relations = [relation for relation in document.relations if {relation.source, relation.target} <= ids.keys()]
    losses["relations"] += len(document.relations) - len(relations)
    for number, relation in enumerate(relations, 1):
        yield f"R{number}\t{word(relation.label)} Arg1:{ids[relation.source]} Arg2:{ids[relation.target]}"
    comments = document.meta.get(COMMENTS)
    for number, (target, comment) in enumerate(comments.items() if isinstance(comments, dict) else (), 1):
        if target in ids:
            yield f"#{number}\tAnnotatorNotes {ids[target]}\t{LINE_BREAK.sub(' ', str(comment))}"
        else:
            losses["comments"] += 1


def _fragments(text: str, mention: Mention, losses: Counter[str]) -> Spans:
    """A record is one line, so a span is cut at each line break."""
    spans = tuple(
        piece
        for span in mention.spans
        for piece in ([m.span() for m in _LINE.finditer(text, *span)] if LINE_BREAK.search(text, *span) else [span])
    )
    if not spans:
        losses["mentions of line breaks alone"] += 1
    elif joined_across(text, spans, is_line_wrap) != mention.spans:
        losses["span edges at line breaks"] += 1
    return spans


def _configuration(files: Iterable[Path]) -> str:
    labels: set[str] = set()
    relations, carriers, values = set(), defaultdict(set), defaultdict(set)
    for file in files:
        label_of = {}
        for line in file.read_text(encoding="utf-8").splitlines():
            name, kind, *rest = line.split(maxsplit=4)
            if name.startswith("T"):
                label_of[name] = kind
            elif name.startswith("R"):
                relations.add(kind)
            elif name.startswith("A"):
                carriers[kind].add(label_of[rest[0]])
                values[kind].update(rest[1:])
        labels.update(label_of.values())
    attributes = (
        f"{field}\tArg:{'|'.join(sorted(carriers[field]))}" + (f", Value:{'|'.join(sorted(known))}" if known else "")
        for field, known in sorted(values.items())
    )
    lines = [
        *("[entities]", *sorted(labels), ""),
        *("[relations]", *(f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>" for label in sorted(relations))),
        *("<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>", ""),
        *("[events]", "", "[attributes]", *attributes),
    ]
    return "\n".join(lines) + "\n"
