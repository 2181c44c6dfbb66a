"""Gold documents as flat arrays, from which batches are sliced afresh each epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anamnex.document import Document
from anamnex.task.batches import Batch, make_batches
from anamnex.task.features.inputs import Featurizer, Inputs
from anamnex.task.findings import NO_VALUE
from anamnex.task.layout import Slot, pieces_of, place
from anamnex.task.tags import OUTSIDE
from anamnex.task.task import NO_LINK, Task
from anamnex.text.sentences import NEVER, find_breaks
from anamnex.text.tokens import Indices

UNKNOWN = -1
_SHORTEST_LIMIT = 16


@dataclass(frozen=True)
class Corpus:
    """Documents that were labelled alike.

    `complete_labels` are those that it marks wherever they occur (None for all); any other may hide in unmarked text.
    `share` is the part of it that an epoch sees. A `silver` corpus is labelled by a teacher or by other conventions,
    and is left out of the last epochs. Without `teaches_spans`, only its mentions' links and context are learned.
    """

    documents: Sequence[Document]
    complete_labels: frozenset[str] | None = None
    share: float = 1.0
    silver: bool = False
    teaches_spans: bool = True


class Example(NamedTuple):
    """A batch with its answers. Links and values are UNKNOWN where the corpus does not say."""

    inputs: Inputs
    lengths: Indices
    allowed_tags: NDArray[np.bool_]
    legal_links: NDArray[np.bool_]
    links: Indices
    values: Indices


class Examples:
    def __init__(self, corpus: Corpus, task: Task, featurizer: Featurizer) -> None:
        self.corpus, self._task = corpus, task
        self._tokens = task.tokenize([document.text for document in corpus.documents])
        self.n_tokens = len(self._tokens.starts)
        self._breaks = find_breaks(self._tokens)
        self._inputs_for = featurizer(self._tokens)
        self._tags = np.zeros((self.n_tokens, len(task.tag_sets)), np.int64)
        self._is_unlabelled = np.zeros(self.n_tokens, bool)
        mentions: dict[tuple[int, int, int], int] = {}
        values, links = [], {}
        for index, document in enumerate(corpus.documents):
            self._add_tags(index, document)
            for key, context in self._mentions(index, document):
                if key not in mentions:
                    mentions[key] = len(mentions)
                    values.append(context)
            links.update({(mentions[a], mentions[b]): relation for a, b, relation in self._links(index, document)})

        firsts, lasts, kinds = np.array(list(mentions), np.int64).reshape(-1, 3).T
        self._ids = np.lexsort((kinds, -lasts, firsts))
        self._firsts, self._lasts, self._kinds = firsts[self._ids], lasts[self._ids], kinds[self._ids]
        self._values = np.array(values, np.int64).reshape(len(values), len(task.schema.context))[self._ids]
        keyed = sorted((source * len(mentions) + target, relation) for (source, target), relation in links.items())
        self._link_keys, self._link_relations = np.array([*keyed, (len(mentions) ** 2, NO_LINK)], np.int64).T.copy()
        # A label that this corpus never links says nothing about its links.
        self._links_known = np.isin(np.arange(len(task.kinds)), kinds[[source for source, _ in links]])
        complete = corpus.complete_labels
        self._tags_if_unmarked = np.array(
            [
                slot == -1 or (complete is not None and tags.slots[slot].label not in complete)
                for tags in task.tag_sets
                for slot in tags.slot_of
            ]
        )
        self._chain_of_tag = np.repeat(np.arange(len(task.tag_sets)), np.diff(task.tag_offsets))

    def batches(self, rng: np.random.Generator) -> list[Batch]:
        """Cut passages at new places, short and long, since a note may be one line or many."""
        recipe = self._task.recipe
        limits = np.geomspace(_SHORTEST_LIMIT, recipe.encoder.max_passage_tokens, 8).astype(np.int64)
        limits = rng.choice(limits, 1009, p=np.arange(1, 9) / 36)
        starts, lengths = self._task.passages(self._tokens, self._breaks, limits)
        chosen = rng.permutation(len(starts))[: round(len(starts) * self.corpus.share)]
        return list(
            make_batches(starts[chosen], lengths[chosen], recipe.training.batch_tokens, recipe.training.batch_rows)
        )

    def example(self, batch: Batch) -> Example:
        task = self._task
        chosen, firsts, lasts = batch.locate(self._firsts, self._lasts)
        kinds, ids = self._kinds[chosen], self._ids[chosen]
        tags = batch.gather(self._tags)
        inputs = task.with_mentions(self._inputs_for(batch), firsts, lasts, kinds, batch, self._breaks)
        inputs["tags"] = tags[:, :, 0]

        sources, targets = inputs["sources"], inputs["targets"]
        keys = ids[sources] * len(self._ids) + ids[targets]
        places = self._link_keys.searchsorted(keys)
        links = np.where(self._link_keys[places] == keys, self._link_relations[places], NO_LINK)
        links[~self._links_known[kinds[sources]]] = UNKNOWN
        legal_links = task.legal[kinds[sources], kinds[targets]]
        return Example(inputs, batch.lengths, self._allowed_tags(tags, batch), legal_links, links, self._values[chosen])

    def _allowed_tags(self, tags: Indices, batch: Batch) -> NDArray[np.bool_]:
        gold = tags[:, :, self._chain_of_tag]
        is_gold = gold == np.arange(len(self._chain_of_tag)) - np.array(self._task.tag_offsets)[self._chain_of_tag]
        unmarked = self._tags_if_unmarked | batch.gather(self._is_unlabelled)[:, :, None]
        allowed = np.where(gold == OUTSIDE, unmarked, is_gold) | (not self.corpus.teaches_spans)
        # A passage that had to end inside a mention has no legal gold path, so the mention's part of it is left open.
        for row, (start, length) in enumerate(zip(batch.starts.tolist(), batch.lengths.tolist(), strict=True)):
            for edge in (start, start + length):
                if edge < self.n_tokens and self._breaks.cuts[edge] == NEVER:
                    allowed[row] = True
        return allowed

    def _add_tags(self, index: int, document: Document) -> None:
        for start, end in document.unlabelled:
            first, last = self._tokens.covering(index, start, end)
            self._is_unlabelled[first : last + 1] = True
        for (span, slot), chain in place(document, self._task.layout):
            first, last = self._tokens.covering(index, *span)
            if chain is not None and first <= last and not self._tags[first : last + 1, chain].any():
                self._tags[first : last + 1, chain] = self._task.tag_sets[chain].spell(slot, last + 1 - first)
                self._breaks.cuts[first + 1 : last + 1] = NEVER

    def _key(self, index: int, start: int, end: int, slot: Slot) -> tuple[int, int, int] | None:
        first, last = self._tokens.covering(index, start, end)
        return (first, last, self._task.kind_of[slot]) if first <= last and slot in self._task.kind_of else None

    def _mentions(self, index: int, document: Document) -> Iterator[tuple[tuple[int, int, int], list[int]]]:
        fields = self._task.schema.context
        for mention in document.mentions:
            if key := self._key(index, mention.start, mention.end, Slot(mention.label)):
                context = mention.context
                values = [(field.values, context.get(name)) for name, field in fields.items()]
                yield key, [known.index(value) if value in known else NO_VALUE for known, value in values]
            for span, slot in pieces_of(mention):
                if slot.fragment and (key := self._key(index, *span, slot)):
                    yield key, [NO_VALUE] * len(fields)

    def _links(
        self, index: int, document: Document
    ) -> Iterator[tuple[tuple[int, int, int], tuple[int, int, int], int]]:
        task = self._task
        keys = {m.id: self._key(index, m.start, m.end, Slot(m.label)) for m in document.mentions}
        for relation in document.relations:
            source, target = keys[relation.source], keys[relation.target]
            if source and target and relation.label in task.relations:
                number = task.relations.index(relation.label)
                if task.legal[source[2], target[2], number]:
                    yield source, target, number
        for mention in document.mentions:
            if len(mention.spans) > 1:
                fragments = [self._key(index, *span, slot) for span, slot in pieces_of(mention)]
                yield from ((a, b, task.join) for a, b in pairwise(fragments) if a and b)
