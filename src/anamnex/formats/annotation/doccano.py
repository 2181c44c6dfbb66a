"""Read a record of doccano's JSONL: `label` as `[start, end, type]` triples, or `entities` and `relations`."""

from typing import Any

import msgspec

from anamnex.errors import InputError
from anamnex.formats.annotation.offsets import counting_by_edges
from anamnex.formats.annotation.remarks import remarks

_SPAN_KEYS = ("entities", "label", "labels")


class _Entity(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str
    id: int | str | None = None


class _Relation(msgspec.Struct):
    from_id: int | str
    to_id: int | str
    type: str


class _Record(msgspec.Struct):
    text: str
    entities: list[_Entity | tuple[int, int, str]]
    relations: list[_Relation]


def recognises_record(record: dict[str, Any]) -> bool:
    return "mentions" not in record and isinstance(record.get("text"), str) and _span_key(record) is not None


def as_our_record(record: dict[str, Any]) -> dict[str, Any]:
    key = str(_span_key(record))
    try:
        parsed = msgspec.convert(
            record | {"entities": record[key], "relations": record.get("relations") or []}, _Record, strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"{error}. Export it from doccano again, as JSONL.") from None
    entities = [_Entity(*entity) if isinstance(entity, tuple) else entity for entity in parsed.entities]
    spans = tuple((entity.start_offset, entity.end_offset) for entity in entities)
    count, warnings = counting_by_edges(parsed.text, spans)
    mentions = [
        {"id": f"T{number if entity.id is None else entity.id}", "label": entity.label, "spans": [span]}
        for number, (entity, span) in enumerate(zip(entities, count(spans), strict=True), 1)
    ]
    relations = [{"label": r.type, "source": f"T{r.from_id}", "target": f"T{r.to_id}"} for r in parsed.relations]
    others = {name: value for name, value in record.items() if name != key and value != []}
    return others | remarks(warnings) | {"mentions": mentions, "relations": relations}


def _span_key(record: dict[str, Any]) -> str | None:
    """A list of strings under the same keys is a note's classes, not its spans."""
    lists = [key for key in _SPAN_KEYS if isinstance(record.get(key), list)]
    for key in lists:
        first = record[key][0] if record[key] else None
        if isinstance(first, list) or (isinstance(first, dict) and "start_offset" in first):
            return key
    return next((key for key in lists if not record[key]), None)
