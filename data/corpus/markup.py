"""Parse the inline markup of GUIDELINE.md. `python -m data.corpus.markup FILE...` checks files and counts labels."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

ENTITIES = {"P": "problem", "T": "labtest", "O": "procedure", "M": "medicine"}
ATTRIBUTES = {
    "neg": "negation", "unc": "uncertain", "cond": "conditional", "gen": "generic", "sub": "subject", "b": "body",
    "sev": "severity", "chg": "change", "t": "temporal", "v": "value", "d": "dosage", "r": "route",
}  # fmt: skip
LEGAL_TARGETS = {"d": "MO", "r": "MO", "v": "PTO", "sev": "P"}
CUED_ASSERTIONS = {"neg": "absent", "unc": "possible", "cond": "conditional", "gen": "generic"}
FLAG_FIELDS = {
    **dict.fromkeys(["absent", "possible", "conditional", "generic", "allergen"], "assertion"),
    **dict.fromkeys(["family", "other"], "subject"),
    **dict.fromkeys(["past", "resolved"], "temporality"),
}
HEADER = re.compile(r"^=== (\S+).*\n", re.MULTILINE)
DELIMITER = re.compile(r"\{|\|([A-Za-z]+)([<>]?)([\d,]*)((?: [a-z]+)*)\}|\}")


class MarkupError(ValueError):
    pass


@dataclass(eq=False)
class Mark:
    start: int
    end: int
    text: str
    tag: str
    sign: str
    numbers: list[str]
    flags: list[str]
    attributes: list["Mark"] = field(default_factory=list)

    def error(self, cause: str) -> MarkupError:
        return MarkupError(f"{{{self.text}|{self.tag}{self.sign}{','.join(self.numbers)}}} {cause}")


def split_notes(content: str) -> Iterator[tuple[str, str]]:
    """Yield each note's id and marked-up body."""
    parts = HEADER.split(content)
    for note_id, body in zip(parts[1::2], parts[2::2], strict=True):
        yield note_id, body.strip("\n")


def parse_note(body: str) -> dict[str, Any]:
    """Return the text, mentions and relations of one note, as in the JSONL format."""
    text, marks = _strip_markup(body)
    entities = [mark for mark in marks if mark.tag in ENTITIES]
    attributes = [mark for mark in marks if mark.tag in ATTRIBUTES]
    for layer in (entities, attributes):
        for left, right in pairwise(layer):
            if right.start < left.end:
                raise right.error(f"overlaps {left.text!r}; only an attribute may stand inside an entity")
    _link(entities, attributes)
    ids = {mark: f"T{number}" for number, mark in enumerate(marks, 1)}
    mentions = [
        {"id": ids[mark], "label": (ENTITIES | ATTRIBUTES)[mark.tag], "spans": [[mark.start, mark.end]]}
        | (_context(mark) if mark.tag in ENTITIES else {})
        for mark in marks
    ]
    relations = [
        {
            "label": "valueOf" if (attribute.tag, entity.tag) == ("v", "T") else "attrOf",
            "source": ids[attribute],
            "target": ids[entity],
        }
        for entity in entities
        for attribute in entity.attributes
    ]
    return {"text": text, "mentions": mentions, "relations": relations}


def _strip_markup(body: str) -> tuple[str, list[Mark]]:
    text, position = "", 0
    starts: list[int] = []
    marks = []
    for match in DELIMITER.finditer(body):
        text += body[position : match.start()]
        position = match.end()
        if match[0] == "{":
            starts.append(len(text))
            continue
        if not starts or not match[1]:
            raise MarkupError(f"bad tag or stray brace at the end of {body[max(position - 40, 0) : position]!r}")
        start = starts.pop()
        mark = Mark(start, len(text), text[start:], match[1], match[2], re.findall(r"\d+", match[3]), match[4].split())
        if mark.tag not in ENTITIES | ATTRIBUTES or not set(mark.flags) <= FLAG_FIELDS.keys():
            raise mark.error("has an unknown tag or flag")
        if not mark.text or mark.text != mark.text.strip():
            raise mark.error("is empty or has a space at its edge")
        if mark.sign if mark.tag in ENTITIES else mark.flags:
            raise mark.error("is wrong: only attributes take < or >, and only entities take flags")
        marks.append(mark)
    if starts:
        raise MarkupError(f"the brace before {text[starts[-1] : starts[-1] + 40]!r} is never closed")
    return text + body[position:], sorted(marks, key=lambda mark: (mark.start, -mark.end))


def _link(entities: list[Mark], attributes: list[Mark]) -> None:
    given = Counter(number for attribute in attributes for number in attribute.numbers)
    for entity in entities:
        for number in entity.numbers:
            if given[number] != 1:
                raise entity.error(f"lists {number}, which {given[number]} attributes of this note have")
    for attribute in attributes:
        legal = [entity for entity in entities if entity.tag in LEGAL_TARGETS.get(attribute.tag, "PTOM")]
        targets = [
            entity
            for entity in legal
            if set(entity.numbers) & set(attribute.numbers)
            or (entity.start <= attribute.start and attribute.end <= entity.end)
        ]
        if attribute.sign == ">":
            targets += [entity for entity in legal if entity.start >= attribute.end][:1]
        elif attribute.sign == "<":
            targets += [entity for entity in legal if entity.end <= attribute.start][-1:]
        if not targets:
            raise attribute.error("links to no entity that can take it")
        for entity in dict.fromkeys(targets):
            entity.attributes.append(attribute)


def _context(entity: Mark) -> dict[str, str]:
    tags = {attribute.tag for attribute in entity.attributes}
    flagged = {FLAG_FIELDS[flag]: flag for flag in entity.flags}
    assertions = {CUED_ASSERTIONS[tag] for tag in tags & CUED_ASSERTIONS.keys()}
    if flagged.get("assertion") == "allergen":
        assertions.discard("conditional")
    if "assertion" in flagged:
        assertions.add(flagged["assertion"])
    if len(assertions) > 1:
        raise entity.error(f"is both {' and '.join(sorted(assertions))}; keep the one that governs")
    if "absent" in assertions and "resolved" in entity.flags:
        raise entity.error("is both absent and resolved")
    return {
        "assertion": assertions.pop() if assertions else "present",
        "subject": flagged.get("subject", "family" if "sub" in tags else "patient"),
        "temporality": flagged.get("temporality", "current"),
    }


def main(paths: list[str]) -> int:
    counts: Counter[str] = Counter()
    n_faults = 0
    for path in paths:
        for note_id, body in split_notes(Path(path).read_text(encoding="utf-8")):
            try:
                note = parse_note(body)
            except MarkupError as error:
                print(f"{path}: {note_id}: {error}")
                n_faults += 1
                continue
            counts.update(notes=1, words=len(note["text"].split()), characters=len(note["text"]))
            for mention in note["mentions"]:
                counts[mention["label"]] += 1
                counts.update(
                    f"={value}"
                    for value in mention.values()
                    if isinstance(value, str) and value in FLAG_FIELDS and value != mention["label"]
                )
    print(", ".join(f"{name} {count}" for name, count in counts.most_common()))
    return 1 if n_faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
