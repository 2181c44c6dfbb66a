"""Findings as a table, one row an entity. Files, data frames, Spark and the server all take their rows from here."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from anamnex.document import Code, Document, Entity, Quantity, Span
from anamnex.formats.writer import WriteOptions, Writer
from anamnex.labels import ATTRIBUTE_LABELS, CUE_VALUES
from anamnex.text.sections import find_sections

COLUMNS: dict[str, type] = {
    "note_id": str,
    **dict.fromkeys(["label", "text", "assertion", "subject", "temporality", "modality"], str),
    "affirmed": bool,
    **dict.fromkeys(["code", "code_name", "code_system", "comparator"], str),
    **dict.fromkeys(["number", "high", "diastolic"], float),
    "unit": str,
    **{f"{label}_cue" if label in CUE_VALUES else label: str for label in ATTRIBUTE_LABELS},
    **dict.fromkeys(["other", "section", "sentence", "entity_id"], str),
    **dict.fromkeys(["start", "end"], int),
    **dict.fromkeys(["score", "code_score"], float),
    **dict.fromkeys(["lang", "error"], str),
}
# Characters of a sentence on each side of its entity. Dictated notes can be one endless sentence.
SENTENCE_REACH = 300

_PLACES = {label: place for place, label in enumerate(ATTRIBUTE_LABELS)}
_OTHER = len(ATTRIBUTE_LABELS)
_NO_ENTITY = (None,) * (len(COLUMNS) - 3)
_NO_CODE, _NO_QUANTITY = (None,) * 4, (None,) * 5


def finding_rows(documents: Sequence[Document]) -> list[list[tuple[Any, ...]]]:
    """Return each document's rows, in the order of `COLUMNS`. A note with no entity keeps one row, mostly empty."""
    from anamnex.text.sentences import sentence_spans

    tables = []
    for document in documents:
        entities = sorted(document.entities, key=lambda entity: entity.spans)
        sentences = sentence_spans(document.text) if entities else []
        starts, sections = [start for start, _ in sentences], find_sections(document.text)
        section_starts, section_names = [s.start for s in sections], [None, *(s.name for s in sections)]
        rows = []
        for entity in entities:
            start, end = entity.start, entity.end
            code = _code_cells(entity.codes[0]) if entity.codes else _NO_CODE
            quantity = next(filter(None, [entity.quantity, *(a.quantity for a in entity.attributes)]), None)
            section = section_names[bisect_right(section_starts, start)]
            rows.append((
                document.id, entity.label, entity.text,
                entity.assertion, entity.subject, entity.temporality, entity.modality, entity.affirmed,
                *code[:3], *(_quantity_cells(quantity) if quantity else _NO_QUANTITY), *_attribute_cells(entity),
                section, _sentence(document.text, sentences, starts, start, end),
                entity.id, start, end, entity.score, code[3], document.lang, document.error,
            ))  # fmt: skip
        tables.append(rows or [(document.id, *_NO_ENTITY, document.lang, document.error)])
    return tables


def carried_names(names: Iterable[str], taken: Iterable[str] = COLUMNS) -> list[str]:
    """Name the input's other columns so that none hides one of ours, even in a database that ignores case."""
    used, renamed = set(taken), []
    for name in names:
        while name.lower() in used:
            name = f"input_{name}"
        used.add(name.lower())
        renamed.append(name)
    return renamed


def flat(cell: Any) -> str:
    """Any value as the text of one cell."""
    return msgspec.json.encode(cell, enc_hook=str).decode() if isinstance(cell, dict | list | tuple) else str(cell)


class TableWriter(Writer):
    """The findings, with the input's other columns after the note's id. Given `columns`, it writes any other table."""

    holds_errors = True

    def __init__(self, options: WriteOptions | None = None, columns: Mapping[str, type] | None = None) -> None:
        super().__init__(options)
        carried = dict.fromkeys(carried_names(self.options.columns), object)
        self.columns: Mapping[str, type] = columns or {"note_id": str} | carried | COLUMNS

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        names, rows = self.options.columns, []
        for document, its_rows in zip(documents, finding_rows(documents), strict=True):
            if late := document.meta.keys() - names:
                losses["values of keys that the first notes lack"] += len(late)
            front = (document.id, *map(document.meta.get, names))
            rows += [front + row[1:] for row in its_rows]
        return self.render_rows(rows, losses)

    def render_rows(self, rows: Iterable[Sequence[Any]], losses: Counter[str]) -> list[bytes]:
        raise NotImplementedError


def _code_cells(code: Code) -> tuple[Any, ...]:
    return code.code, code.name, code.system, code.score


def _quantity_cells(quantity: Quantity) -> tuple[Any, ...]:
    numbers = (quantity.number, quantity.high, quantity.diastolic)
    # Through text, a number too large for a float becomes infinite rather than an error.
    return quantity.comparator, *(None if n is None else float(str(n)) for n in numbers), quantity.unit


def _attribute_cells(entity: Entity) -> list[str | None]:
    cells: list[str | None] = [None] * (_OTHER + 1)
    for attribute in entity.attributes:
        place = _PLACES.get(attribute.label, _OTHER)
        words = f"{attribute.label}: {attribute.text}" if place == _OTHER else attribute.text
        cells[place] = f"{cells[place]}; {words}" if cells[place] else words
    if entity.fields:
        cells[_OTHER] = "; ".join(filter(None, [cells[_OTHER], *(f"{k}: {v}" for k, v in entity.fields.items())]))
    return cells


def _sentence(text: str, sentences: list[Span], starts: list[int], start: int, end: int) -> str:
    first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
    low, high = sentences[first][0] if first >= 0 else start, max(end, sentences[last][1] if last >= 0 else end)
    before, after = "…" * (low < start - SENTENCE_REACH), "…" * (high > end + SENTENCE_REACH)
    return before + " ".join(text[max(low, start - SENTENCE_REACH) : min(high, end + SENTENCE_REACH)].split()) + after
