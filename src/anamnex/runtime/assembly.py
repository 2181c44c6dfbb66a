"""Build documents from findings, a column at a time over a whole batch."""

from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anamnex.document import Document, Mention, Relation, Span, span_text
from anamnex.labels import CONTEXT_FIELDS, NEGATIVE_CONTEXT
from anamnex.runtime.folder import Calibration
from anamnex.task.findings import NO_VALUE, Findings
from anamnex.task.task import Task
from anamnex.terms.coding import Coder
from anamnex.terms.quantities import parse_quantity
from anamnex.text.tokens import Indices, Tokens

_IDS = np.array([f"T{number}" for number in range(1, 2001)], object)
_MODALITIES = np.array([None, "positive", "negative"], object)


class Assembler:
    def __init__(self, task: Task, calibration: Calibration) -> None:
        self._schema, self._calibration = task.schema, calibration
        self._labels = np.array(task.schema.labels, object)
        self._relations = np.array(task.relations, object)

    def documents(
        self,
        inputs: Sequence[Document],
        tokens: Tokens,
        findings: Findings,
        owners: Indices,
        given: Sequence[Mention],
        coder: Coder | None,
    ) -> list[Document]:
        """`owners` is each mention's document.

        The first mentions stand for `given` ones, whose id, label and spans they take.
        """
        labels = self._labels[findings.spans.kinds]
        scores = _probabilities(findings.spans.margins, self._calibration.mentions)
        spans, texts = _spans_and_texts(tokens, findings, owners, len(given))
        ids = _fresh_ids(owners, given)
        for index, mention in enumerate(given):
            ids[index], labels[index], scores[index] = mention.id, mention.label, mention.score
            spans[index], texts[index] = mention.spans, mention.text

        quantities: list[Any] = [None] * len(labels)
        for index in np.flatnonzero(labels == "value").tolist():
            quantities[index] = parse_quantity(texts[index])
        codes = _codes(coder, findings, labels, texts) if coder else repeat(())
        standard, own = self._context(findings.values)
        mentions = list(
            map(Mention, ids.tolist(), labels.tolist(), spans, texts, scores, *standard, codes, quantities, own)
        )

        links = findings.links
        link_scores = _probabilities(links.margins, self._calibration.links)
        names, sources, targets = self._relations[links.relations], ids[links.sources], ids[links.targets]
        relations = list(map(Relation, names.tolist(), sources.tolist(), targets.tolist(), link_scores))
        return [
            Document(id=d.id, lang=d.lang, text=d.text, meta=d.meta, mentions=its_mentions, relations=its_relations)
            for d, its_mentions, its_relations in zip(
                inputs,
                _grouped(mentions, owners, len(inputs)),
                _grouped(relations, owners[links.targets], len(inputs)),
                strict=True,
            )
        ]

    def _context(self, values: Indices) -> tuple[list[Any], Any]:
        """Return a column for each standard context field, and one of dictionaries for the corpus's own fields."""
        columns: dict[str, list[Any]] = {}
        is_negative = np.zeros(len(values), bool)
        for (name, field), column in zip(self._schema.context.items(), values.T, strict=True):
            columns[name] = np.array([*field.values, None], object)[column].tolist()
            negatives = [value in NEGATIVE_CONTEXT.get(name, ()) for value in field.values]
            is_negative |= np.array([*negatives, False])[column]
        if "assertion" in columns and "modality" not in columns:
            is_judged = values[:, list(columns).index("assertion")] != NO_VALUE
            columns["modality"] = _MODALITIES[is_judged * (1 + is_negative)].tolist()
        standard = [columns.pop(name, repeat(None)) for name in CONTEXT_FIELDS]
        if not columns:
            return standard, repeat(None)
        rows = zip(*columns.values(), strict=True)
        return standard, [{name: v for name, v in zip(columns, row, strict=True) if v} or None for row in rows]


def _probabilities(margins: NDArray, calibration: tuple[float, float]) -> list[Any]:
    slope, intercept = calibration
    return (0.5 + 0.5 * np.tanh((margins.astype(np.float64) * slope + intercept) / 2)).round(2).tolist()


def _spans_and_texts(tokens: Tokens, findings: Findings, owners: Indices, n_given: int) -> tuple[list[Any], list[str]]:
    found, owners = findings.spans.take(slice(n_given, None)), owners[n_given:]  # type: ignore[arg-type]
    starts, ends, offsets = tokens.starts[found.firsts], tokens.ends[found.lasts], tokens.text_offsets[owners]
    whole = "".join(tokens.texts)
    texts = [whole[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    edges = zip((starts - offsets).tolist(), (ends - offsets).tolist(), strict=True)
    spans: list[tuple[Span, ...]] = list(zip(edges, strict=True))
    for index in np.flatnonzero(np.fromiter((f is not None for f in found.fragments), bool, len(spans))).tolist():
        firsts, lasts = found.fragments[index].T
        starts, ends = tokens.starts[firsts] - offsets[index], tokens.ends[lasts] - offsets[index]
        spans[index] = tuple(zip(starts.tolist(), ends.tolist(), strict=True))
        texts[index] = span_text(tokens.texts[owners[index]], spans[index])
    return [()] * n_given + spans, [""] * n_given + texts


def _fresh_ids(owners: Indices, given: Sequence[Mention]) -> NDArray[np.object_]:
    """Number each document's found mentions from T1, or from past the highest T among its given ones."""
    found = owners[len(given) :]
    numbers = np.arange(len(found)) - found.searchsorted(found)
    if given:
        highest = np.zeros(owners.max() + 1, np.int64)
        used = [int(m.id[1:]) if m.id[1:].isdecimal() and len(m.id) < 18 else 0 for m in given]
        np.maximum.at(highest, owners[: len(given)], used)
        numbers += highest[found]
    ids = np.empty(len(owners), object)
    ids[len(given) :] = _IDS[numbers] if numbers.max(initial=0) < len(_IDS) else [f"T{n + 1}" for n in numbers.tolist()]
    return ids


def _codes(coder: Coder, findings: Findings, labels: NDArray[np.object_], texts: list[str]) -> list[Any]:
    spans, _, (sources, targets, _, _) = findings
    is_problem = labels == "problem"
    is_apart = (spans.lasts[sources] < spans.firsts[targets]) | (spans.firsts[sources] > spans.lasts[targets])
    is_site = is_apart & (labels == "body")[sources] & is_problem[targets]
    sites: dict[int, tuple[str, ...]] = {}
    for source, target in zip(sources[is_site].tolist(), targets[is_site].tolist(), strict=True):
        sites[target] = (*sites.get(target, ()), texts[source])
    problems = np.flatnonzero(is_problem).tolist()
    codes: list[Any] = [()] * len(texts)
    for index, found in zip(problems, coder.code([(texts[i], sites.get(i, ())) for i in problems]), strict=True):
        codes[index] = found
    return codes


def _grouped(items: list[Any], owners: Indices, n_documents: int) -> list[tuple[Any, ...]]:
    order = np.argsort(owners, kind="stable")
    ordered = tuple(map(items.__getitem__, order.tolist()))
    return [
        ordered[low:high] for low, high in pairwise(owners[order].searchsorted(np.arange(n_documents + 1)).tolist())
    ]
