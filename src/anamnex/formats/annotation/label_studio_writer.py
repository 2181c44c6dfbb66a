"""Write Label Studio tasks whose predictions are our annotations, ready to be corrected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec

from anamnex.document import Document, Mention
from anamnex.formats.annotation.label_studio import CODES, SAME_MENTION
from anamnex.formats.annotation.losses import count_unheld
from anamnex.formats.annotation.remarks import WARNINGS
from anamnex.formats.annotation.unmarked import editable
from anamnex.formats.writer import Writer

_HELD = ("relations", "context values", "codes", "scores", "language tags", "comments", "other fields of notes")


class LabelStudioWriter(Writer):
    def header(self) -> bytes:
        return b"["

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        return [msgspec.json.encode(_task(document, losses), enc_hook=str) for document in documents]

    def join(self, records: list[bytes], n_before: int) -> bytes:
        return (b",\n" if n_before else b"\n") + b",\n".join(records)

    def footer(self) -> bytes:
        return b"\n]\n"


def _task(document: Document, losses: Counter[str]) -> dict[str, Any]:
    count_unheld(document, losses, held=_HELD)
    losses["scores of codes"] += sum(code.score is not None for m in document.mentions for code in m.codes)
    results = [result for mention in document.mentions for result in _results(document.text, mention)]
    results += [_relation(r.label, r.source, r.target) | _score(r.score) for r in document.relations]
    own = {"id": document.id, "text": document.text} | ({"lang": document.lang} if document.lang else {})
    data = own | {name: value for name, value in document.meta.items() if name not in own and name != WARNINGS}
    return {"data": data, "predictions": [{"model_version": "anamnex", "result": results}]}


def _results(text: str, mention: Mention) -> Iterator[dict[str, Any]]:
    def result(number: int, control: str, kind: str, value: dict[str, list[str]]) -> dict[str, Any]:
        start, end = mention.spans[number]
        region = {"start": start, "end": end, "text": text[start:end]}
        return {"id": ids[number], "from_name": control, "to_name": "text", "type": kind, "value": region | value}

    ids = [mention.id, *(f"{mention.id}~{number}" for number in range(1, len(mention.spans)))]
    for number in range(len(ids)):
        yield result(number, "label", "labels", {"labels": [mention.label]}) | _score(mention.score)
    for field, value in editable(mention.context).items():
        yield result(0, field, "choices", {"choices": [value]})
    if mention.codes:
        lines = [f"{code.system}:{code.code} {code.name or ''}".rstrip() for code in mention.codes]
        yield result(0, CODES, "textarea", {"text": lines})
    yield from (_relation(SAME_MENTION, first, second) for first, second in pairwise(ids))


def _relation(label: str, source: str, target: str) -> dict[str, Any]:
    return {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": [label]}


def _score(score: float | None) -> dict[str, float]:
    return {} if score is None else {"score": score}
