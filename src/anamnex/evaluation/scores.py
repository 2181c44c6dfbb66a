"""Precision, recall and F1 for mentions, links and context values. Only what the gold annotates is judged."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from anamnex.document import Document, Mention, Span

MentionKey = tuple[str, tuple[Span, ...]]
LinkKey = tuple[str, MentionKey, MentionKey]


class Tally(NamedTuple):
    hits: int = 0
    gold: int = 0
    predicted: int = 0

    @classmethod
    def of(cls, gold: set, predicted: set) -> "Tally":
        return cls(len(gold & predicted), len(gold), len(predicted))

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def precision(self) -> float:
        return 100 * self.hits / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.hits / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.hits / max(self.gold + self.predicted, 1)


class Aligned(NamedTuple):
    """One document's gold and predictions, less the predictions that the gold has no view on."""

    document: Document
    gold: dict[MentionKey, Mention]
    predicted: dict[MentionKey, Mention]
    gold_links: set[LinkKey]
    predicted_links: set[LinkKey]


class Judge:
    """Learns from a gold corpus which labels, links and context fields it annotates."""

    def __init__(self, gold: Sequence[Document]) -> None:
        self._gold = gold
        mentions = [mention for document in gold for mention in document.mentions]
        self.labels = {mention.label for mention in mentions}
        self._source_labels = {source[0] for d in gold for _, source, _ in _links(d, d.mentions)}
        self._fields = {(mention.label, name) for mention in mentions for name in mention.context}
        self._knows_resolved = any(mention.temporality == "resolved" for mention in mentions)

    def align(self, predicted: Iterable[Document]) -> Iterator[Aligned]:
        """Pair documents by id, in the gold's order."""
        by_id = {document.id: document for document in predicted}
        for document in self._gold:
            prediction = by_id.get(document.id, Document(text=""))
            kept = [self._as_gold_sees(m) for m in prediction.mentions if self._is_judged(m, document)]
            yield Aligned(
                document,
                {key_of(mention): mention for mention in document.mentions},
                {key_of(mention): mention for mention in kept},
                _links(document, document.mentions),
                {link for link in _links(prediction, kept) if link[1][0] in self._source_labels},
            )

    def tally(self, aligned: Aligned) -> dict[str, Tally]:
        """One document's counts, by name. A label that it has no trace of is left out."""
        mentions_by_label = _by_label(aligned.gold, aligned.predicted)
        tallies = {f"mentions/{label}": Tally.of(*sides) for label, sides in mentions_by_label.items()}
        tallies["mentions"] = Tally.total(tallies.values())
        loose = {
            f"overlap/{label}": Tally(len(overlapping_pairs(gold, predicted)), len(gold), len(predicted))
            for label, (gold, predicted) in mentions_by_label.items()
        }
        tallies |= loose | {"overlap": Tally.total(loose.values())}
        if self._source_labels:
            tallies["relations"] = Tally.of(aligned.gold_links, aligned.predicted_links)
            links_by_label = _by_label(aligned.gold_links, aligned.predicted_links)
            tallies |= {f"relations/{label}": Tally.of(*sides) for label, sides in links_by_label.items()}
        by_value: dict[str, tuple[set, set]] = defaultdict(lambda: (set(), set()))
        for side, mentions in enumerate((aligned.gold, aligned.predicted)):
            for key, mention in mentions.items():
                for name, value in mention.context.items():
                    if (mention.label, name) in self._fields and name in aligned.gold.get(key, mention).context:
                        by_value[f"{name}/{value}"][side].add(key)
        return tallies | {name: Tally.of(*sides) for name, sides in by_value.items()}

    def _is_judged(self, mention: Mention, gold: Document) -> bool:
        return mention.label in self.labels and (
            not overlaps(mention.spans, gold.unlabelled)
            or any(other.label == mention.label and overlaps(other.spans, mention.spans) for other in gold.mentions)
        )

    def _as_gold_sees(self, mention: Mention) -> Mention:
        """Most corpora file a resolved problem under absent."""
        if mention.temporality == "resolved" and not self._knows_resolved:
            return mention.with_context(mention.context | {"assertion": "absent"})
        return mention


def score(gold: Sequence[Document], predicted: Iterable[Document]) -> dict[str, Tally]:
    """Micro totals, by names such as `mentions`, `overlap/problem`, `relations` and `assertion/absent`."""
    judge = Judge(gold)
    return totals(map(judge.tally, judge.align(predicted)))


def totals(by_document: Iterable[dict[str, Tally]]) -> dict[str, Tally]:
    rows = defaultdict(list)
    for tallies in by_document:
        for name, tally in tallies.items():
            rows[name].append(tally)
    return {name: Tally.total(rows[name]) for name in sorted(rows)}


def numbered(documents: Iterable[Document]) -> list[Document]:
    """Scoring pairs documents by id, and a user's ids may repeat."""
    return [document.replace(id=str(number)) for number, document in enumerate(documents)]


def overall(scores: dict[str, Tally]) -> float:
    """One figure to choose models by: the mean F1 of mentions, links and context values, as far as they are judged."""
    parts = [scores[name] for name in ("mentions", "relations") if name in scores]
    context = [
        tally for name, tally in scores.items() if name.partition("/")[0] not in ("mentions", "overlap", "relations")
    ]
    if any(tally.predicted for tally in context):
        parts.append(Tally.total(context))
    return sum(part.f1 for part in parts) / len(parts)


def key_of(mention: Mention) -> MentionKey:
    return mention.label, mention.spans


def overlaps(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    return any(start < other_end and other_start < end for start, end in spans for other_start, other_end in others)


def _links(document: Document, mentions: Iterable[Mention]) -> set[LinkKey]:
    keys = {mention.id: key_of(mention) for mention in mentions}
    return {
        (r.label, keys[r.source], keys[r.target]) for r in document.relations if r.source in keys and r.target in keys
    }


def _by_label(gold: Iterable[tuple], predicted: Iterable[tuple]) -> dict[str, tuple[set, set]]:
    sides: dict[str, tuple[set, set]] = defaultdict(lambda: (set(), set()))
    for side, keys in enumerate((gold, predicted)):
        for key in keys:
            sides[key[0]][side].add(key)
    return sides


def overlapping_pairs(gold: Iterable[MentionKey], predicted: Iterable[MentionKey]) -> dict[MentionKey, MentionKey]:
    """Match each gold mention, left to right, to the first free prediction of its label that touches it."""
    free: dict[str, deque[MentionKey]] = defaultdict(deque)
    for key in sorted(predicted):
        free[key[0]].append(key)
    pairs = {}
    for key in sorted(gold):
        label, spans = key
        candidates, end = free[label], max(end for _, end in spans)
        while candidates and max(last for _, last in candidates[0][1]) <= spans[0][0]:
            candidates.popleft()
        for index, candidate in enumerate(candidates):
            if candidate[1][0][0] >= end:
                break
            if overlaps(spans, candidate[1]):
                pairs[key] = candidate
                del candidates[index]
                break
    return pairs
