"""Read a task of Label Studio's JSON or JSON-MIN export, or of a file of pre-annotations."""

from collections import defaultdict
from typing import Any

import msgspec

from anamnex.document import Code, Document, Mention, Relation, Span
from anamnex.errors import InputError
from anamnex.formats import columns
from anamnex.formats.annotation.offsets import Quoted, counting_by_quotes, holds
from anamnex.formats.annotation.remarks import remarks
from anamnex.labels import CONTEXT_FIELDS
from anamnex.synonyms import FLAG, standard_context

# A region is one stretch of text. This relation joins the regions of a discontinuous mention.
SAME_MENTION = "same-mention"
CODES = "codes"
_UNNAMED_RELATION = "related"
# Controls whose name is no field's: each of their boxes, such as "Negated", is a flag of its own.
_FLAG_CONTROLS = ("attributes", "attrs", "choice", "choices", "flags", "modifiers")


class _Value(msgspec.Struct):
    start: int | None = None
    end: int | None = None
    text: str | list[str] | None = None
    labels: list[str] = []
    choices: list[str] = []
    number: int | float | None = None
    rating: int | None = None


class _Result(msgspec.Struct):
    type: str = "labels"
    id: str | int | None = None
    from_name: str = ""
    value: _Value = msgspec.field(default_factory=_Value)
    score: float | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: str = "right"
    labels: list[str] | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    skipped: bool = False
    ground_truth: bool = False


class _Task(msgspec.Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] | None = None
    completions: list[_Annotation] | None = None
    predictions: list[_Annotation | int] = []


def recognises_record(record: dict[str, Any]) -> bool:
    if isinstance(record.get("data"), dict):
        return "text" not in record and ("annotations" in record or "completions" in record or "predictions" in record)
    return "annotation_id" in record and "annotator" in record


def to_document(record: dict[str, Any], text_key: str | None, *, annotations: bool = True) -> Document:
    record = record if isinstance(record.get("data"), dict) else _from_minimal(record)
    try:
        task = msgspec.convert(
            record if annotations else {"data": record["data"], "id": record.get("id")}, _Task, strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"{error}. Export the project from Label Studio as JSON, with plain-text tasks.") from None
    data = dict(task.data)
    text = data.pop(next(iter(data)) if len(data) == 1 else columns.text_column(tuple(data), text_key))
    own = {"id": data.pop("id", task.id), "lang": data.pop("lang", None), "text": text, "meta": data}
    document = Document.from_dict(own)
    if not annotations:
        return document
    exported = task.completions if task.annotations is None else task.annotations
    # In an export, predictions are only what a model once suggested.
    choices = [a for a in (task.predictions if exported is None else exported) if isinstance(a, _Annotation)]
    choices = [annotation for annotation in choices if not (annotation.was_cancelled or annotation.skipped)]
    if not choices:
        doubt = remarks(["the task was skipped or not annotated, and counts as unlabelled"])
        return document.replace(unlabelled=((0, len(document.text)),), meta=document.meta | doubt)
    chosen = max(reversed(choices), key=lambda annotation: annotation.ground_truth)
    warnings = [f"the task has {len(choices)} annotations. Its ground truth, or else the last, was read"]
    return _annotated(document, chosen.result, warnings if len(choices) > 1 else [])


def _from_minimal(record: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN has the task's data and each control's values side by side."""
    lists = {name: values for name, values in record.items() if isinstance(values, list)}
    results = [{"value": v} for values in lists.values() for v in values if isinstance(v, dict) and "labels" in v]
    data = {name: value for name, value in record.items() if name not in lists}
    return {"data": data, "annotations": [{"result": results}] if record["annotation_id"] else []}


def _annotated(document: Document, results: list[_Result], warnings: list[str]) -> Document:
    regions: dict[str, list[_Result]] = defaultdict(list)
    links = [result for result in results if result.type == "relation"]
    for number, result in enumerate(results, 1):
        if result.type != "relation":
            regions[f"R{number}" if result.id is None else str(result.id)].append(result)
    labelled = {name: first for name, parts in regions.items() if (first := next(filter(_is_labelled, parts), None))}
    if n_others := len(regions) - len(labelled):
        warnings.append(f"{n_others} of its results label no span, and were left out")
    spans = _spans(document.text, {name: result.value for name, result in labelled.items()})
    heads = _heads([link for link in links if link.labels == [SAME_MENTION]], spans)
    fragments = defaultdict(list)
    for name, head in heads.items():
        fragments[head].append(name)

    mentions = []
    for head, names in fragments.items():
        parts = [result for name in names for result in regions[name]]
        context = standard_context(mark for result in parts for mark in _marks(result))
        codes = tuple(_code(line) for result in parts if result.from_name == CODES for line in _lines(result))
        for number, label in enumerate(labelled[head].value.labels):
            name, places = f"{head}-{number + 1}" if number else head, tuple(spans[name] for name in names)
            mentions.append(Mention(name, label, places, score=labelled[head].score, codes=codes).with_context(context))
    relations = []
    for link in links:
        ends = [heads.get(str(end)) for end in (link.from_id, link.to_id)]
        source, target = ends[::-1] if link.direction == "left" else ends
        if source is None or target is None:
            warnings.append("a relation ends at no labelled span, and was left out")
        elif link.labels != [SAME_MENTION]:
            relations += [Relation(label, source, target, link.score) for label in link.labels or [_UNNAMED_RELATION]]
    meta = document.meta | remarks(warnings)
    return document.replace(mentions=tuple(mentions), relations=tuple(relations), meta=meta).checked()


def _is_labelled(result: _Result) -> bool:
    return bool(result.value.labels) and result.value.start is not None and result.value.end is not None


def _spans(text: str, values: dict[str, _Value]) -> dict[str, Span]:
    quotes = {
        name: Quoted(((value.start or 0, value.end or 0),), value.text if isinstance(value.text, str) else "")
        for name, value in values.items()
    }
    # The editor quotes a line break as a backslash and an n.
    quotes = {
        name: q if holds(text, *q) else q._replace(text=q.text.replace("\\n", "\n")) for name, q in quotes.items()
    }
    count = counting_by_quotes(text, [quote for quote in quotes.values() if quote.text])
    for spans, quoted in quotes.values():
        if quoted and not holds(text, count(spans), quoted):
            raise InputError(f"the region at {list(spans[0])} does not match its quoted text. Mend or remove it.")
    return {name: count(quote.spans)[0] for name, quote in quotes.items()}


def _heads(joins: list[_Result], spans: dict[str, Span]) -> dict[str, str]:
    """Map each region to the one that stands for its mention."""
    groups = {name: [name] for name in spans}
    for join in joins:
        first, second = groups.get(str(join.from_id)), groups.get(str(join.to_id))
        if first and second and first is not second:
            first += second
            groups.update(dict.fromkeys(second, first))
    return {name: group[0] for name, group in groups.items()}


def _marks(result: _Result) -> list[tuple[str, str]]:
    name, value = result.from_name, result.value
    if value.choices:
        are_flags = name.lower() in _FLAG_CONTROLS or (len(value.choices) > 1 and name.lower() not in CONTEXT_FIELDS)
        return [(choice, FLAG) if are_flags else (name, choice) for choice in value.choices]
    return [(name, str(number)) for number in (value.number, value.rating) if number is not None]


def _lines(result: _Result) -> list[str]:
    return result.value.text if isinstance(result.value.text, list) else []


def _code(line: str) -> Code:
    """Read `SYSTEM:CODE name`."""
    system, _, rest = line.partition(":") if ":" in line else ("", "", line)
    code, _, name = rest.strip().partition(" ")
    return Code(system, code, name or None)
