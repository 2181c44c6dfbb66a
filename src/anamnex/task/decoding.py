"""From a network's scores to findings, a batch at a time. Training's dev runs and extraction both come this way."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from anamnex.task.batches import Batch, make_batches
from anamnex.task.features.inputs import Featurizer, Inputs
from anamnex.task.findings import NO_VALUE, Findings, Links, Spans
from anamnex.task.paths import nearest_links
from anamnex.task.rules.cues import LOWEST_CUE_MARGIN, CueRules
from anamnex.task.task import NO_LINK, Task
from anamnex.task.viterbi import BEAM, IMPOSSIBLE, best_paths, read_spans
from anamnex.text.sentences import Breaks
from anamnex.text.tokens import Tokens


class Scorer(Protocol):
    """A network, in torch or exported."""

    batch_tokens: int
    transitions: list[NDArray]

    def encode(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        """Return states `[row, column, width]` and emissions `[row, column, tag]`."""

    def judge(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        """Return link logits `[pair, relation]` and context logits `[mention, value]`."""


class Decoder:
    def __init__(self, task: Task, featurizer: Featurizer, scorer: Scorer) -> None:
        self._task, self.featurizer, self.scorer = task, featurizer, scorer
        self._cue_rules = CueRules(task)
        if [matrix.shape for matrix in scorer.transitions] != [tags.can_follow.shape for tags in task.tag_sets]:
            raise ValueError("the weights are for other tags")
        self._transitions = [
            np.where(tags.can_follow, learned, IMPOSSIBLE).astype(np.float32)
            for tags, learned in zip(task.tag_sets, scorer.transitions, strict=True)
        ]
        self._illegal = np.where(task.legal, np.float32(0), IMPOSSIBLE)

    def find(self, tokens: Tokens, breaks: Breaks, amend: Callable[[Spans, Batch], Spans] | None = None) -> Findings:
        """Return findings by token, in reading order.

        `amend` may change each batch's mentions before they are judged.
        """
        inputs_for = self.featurizer(tokens)
        parts = [self._nothing()]
        for batch in make_batches(*self._task.passages(tokens, breaks), self.scorer.batch_tokens):
            inputs = inputs_for(batch)
            inputs["states"], emissions = self.scorer.encode(inputs)
            spans, inputs["tags"] = self._tag(emissions, batch)
            if len(self._task.kinds) > len(self._task.schema.labels):
                spans = self._join_fragments(spans, inputs, batch, breaks)
            if amend:
                spans = amend(spans, batch)
            found = self._judge(spans, inputs, batch, breaks)
            spans = found.spans._replace(
                firsts=batch.tokens_of(found.spans.firsts), lasts=batch.tokens_of(found.spans.lasts)
            )
            parts.append(found._replace(spans=spans))
        return self._cue_rules.apply(Findings.joined(parts))

    def _nothing(self) -> Findings:
        indices, margins = np.empty(0, np.int64), np.empty(0, np.float32)
        values = np.empty((0, len(self._task.schema.context)), np.int64)
        return Findings(Spans.of(indices, indices, indices, margins), values, Links(indices, indices, indices, margins))

    def _tag(self, emissions: NDArray, batch: Batch) -> tuple[Spans, NDArray]:
        task = self._task
        parts, all_paths = [], []
        for tags, low, kinds, transitions in zip(
            task.tag_sets, task.tag_offsets, task.chain_kinds, self._transitions, strict=False
        ):
            paths = best_paths(emissions, low, batch.lengths, transitions, tags.can_start, tags.can_end, BEAM)
            (firsts, lasts, slots), margins = read_spans(paths, emissions, low, tags.slot_of, tags.continues)
            parts.append(Spans.of(firsts, lasts, kinds[slots], margins))
            all_paths.append(paths)
        spans = Spans.joined(parts)
        if sum(map(len, task.chain_kinds)) > len(task.kinds):
            # Two chains with the same slot may tag the same words.
            spans = spans.take(np.unique(np.stack(spans[:3]), axis=1, return_index=True)[1])
        return spans, all_paths[0]

    def _judge(self, spans: Spans, inputs: Inputs, batch: Batch, breaks: Breaks) -> Findings:
        task = self._task
        if not len(spans.firsts):
            return self._nothing()
        spans = spans.take(spans.reading_order())
        inputs = task.with_mentions(inputs, spans.firsts, spans.lasts, spans.kinds, batch, breaks)
        if task.needs_heads(inputs):
            link_logits, context_logits = self.scorer.judge(inputs)
        else:
            link_logits, context_logits = nearest_links(inputs, len(task.relations)), self._folded_context(inputs)

        sources, targets = inputs["sources"], inputs["targets"]
        link_logits = link_logits + self._illegal[spans.kinds[sources], spans.kinds[targets]]
        relations = link_logits[:, 1:].argmax(axis=1) + 1
        margins = link_logits[np.arange(len(relations)), relations] - link_logits[:, NO_LINK]
        links = Links(sources, targets, relations, margins).take(margins > LOWEST_CUE_MARGIN)

        values = np.empty((len(spans.kinds), len(task.schema.context)), np.int64)
        for field, (low, high) in enumerate(pairwise(task.value_offsets)):
            values[:, field] = context_logits[:, low:high].argmax(axis=1)
        values[~task.carries[spans.kinds]] = NO_VALUE
        return Findings(spans, values, links)

    def _folded_context(self, inputs: Inputs) -> NDArray:
        """Logits for a context field that the tags carry."""
        if not (name := self._task.layout.folded_field):
            return np.empty((len(inputs["firsts"]), 0))
        tags = self._task.tag_sets[0]
        first_tags = inputs["tags"].flat[inputs["firsts"]]
        carried = np.array([*(slot.value for slot in tags.slots), ""])[tags.slot_of[first_tags]]
        return carried[:, None] == np.array(self._task.schema.context[name].values)

    def _join_fragments(self, spans: Spans, inputs: Inputs, batch: Batch, breaks: Breaks) -> Spans:
        """Replace fragments by a mention for each chain of joins among them."""
        task = self._task
        is_whole = spans.kinds < len(task.schema.labels)
        if is_whole.all():
            return spans
        pieces, _, links = self._judge(spans.take(~is_whole), inputs, batch, breaks)
        joins = links.take((links.margins > 0) & (links.sources < links.targets))
        parts = [spans.take(is_whole)]
        for path in _paths(joins):
            head = pieces.take(np.array(path[:1]))
            kinds = np.array([task.whole(task.kinds[head.kinds[0]].label)])
            mention = Spans.of(head.firsts, pieces.lasts[path[-1:]], kinds, pieces.margins[path].min(keepdims=True))
            mention.fragments[0] = batch.tokens_of(np.stack([pieces.firsts[path], pieces.lasts[path]], axis=1))
            parts.append(mention)
        return Spans.joined(parts)


def _paths(joins: Links, max_length: int = 4) -> Iterator[list[int]]:
    following: dict[int, list[int]] = {}
    for source, target in zip(joins.sources.tolist(), joins.targets.tolist(), strict=True):
        following.setdefault(source, []).append(target)
    open_paths = [[start] for start in sorted(following.keys() - set(joins.targets.tolist()))]
    while open_paths:
        path = open_paths.pop()
        if path[-1] in following and len(path) < max_length:
            open_paths += [[*path, target] for target in following[path[-1]]]
        else:
            yield path
