"""Judge mentions that the caller gives.

Their edges follow the caller's conventions, and may even hold their own cue ("no rash"). So each is judged through the
model's own mention of that label there, and through its own span only where the model found none.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from anamnex.document import Document
from anamnex.task.batches import Batch
from anamnex.task.findings import NO_VALUE, Findings, Spans
from anamnex.task.rules.negative_results import deny_by_results
from anamnex.task.task import Task
from anamnex.text.sentences import NEVER, Breaks
from anamnex.text.tokens import Indices, Tokens

NOT_FOUND = -1
_GIVEN_MARGIN = np.inf


class GivenMentions:
    def __init__(self, documents: Sequence[Document], tokens: Tokens, task: Task) -> None:
        self._task, self._tokens = task, tokens
        self._owners = np.repeat(np.arange(len(documents)), [len(document.mentions) for document in documents])
        # A label that the model lacks, such as another tool's DISEASE, is read as its commonest entity.
        kind_of = {label: task.whole(label) for label in task.schema.labels}
        rows = [
            (*tokens.covering(index, mention.start, mention.end), kind_of.get(mention.label, 0))
            for index, document in enumerate(documents)
            for mention in document.mentions
        ]
        firsts, lasts, kinds = np.array(rows, np.int64).reshape(-1, 3).T
        self._spans = Spans.of(firsts, lasts, kinds, np.full(len(rows), _GIVEN_MARGIN, np.float32))
        readable = self._spans.take(firsts <= lasts)
        self._sorted = readable.take(readable.reading_order())

    def protect(self, breaks: Breaks) -> None:
        """Keep passages from ending inside a given mention."""
        for first, last in zip(self._sorted.firsts, self._sorted.lasts, strict=True):
            breaks.cuts[first + 1 : last + 1] = NEVER

    def amend(self, found: Spans, batch: Batch) -> Spans:
        """Add the given mentions that nothing found stands for, in place of other entities there."""
        chosen, firsts, lasts = batch.locate(self._sorted.firsts, self._sorted.lasts)
        given = self._sorted.take(chosen)._replace(firsts=firsts, lasts=lasts)
        found = found.take(found.reading_order())
        missed = given.take(_stand_ins(given, found) == NOT_FOUND)
        n_entities = len(self._task.schema.entities)
        clashes = (missed.firsts[:, None] <= found.lasts) & (found.firsts <= missed.lasts[:, None])
        displaced = clashes[missed.kinds < n_entities].any(axis=0) & (found.kinds < n_entities)
        stand_ins = _stand_ins(given, found)
        displaced[stand_ins[stand_ins != NOT_FOUND]] = False
        return Spans.joined([found.take(~displaced), missed])

    def select(self, findings: Findings) -> tuple[Findings, Indices]:
        """Return findings for the given mentions, in order, and after them the found attributes that link to one.

        The second result is the index of each one's document.
        """
        stand_ins = _stand_ins(self._spans, findings.spans)
        imposed = np.flatnonzero(findings.spans.margins == _GIVEN_MARGIN)
        spans, values, links = deny_by_results(findings, imposed, self._tokens, self._task)
        copies = defaultdict(list)
        for index, stand_in in enumerate(stand_ins.tolist()):
            copies[stand_in].append(index)
        is_attribute = spans.kinds >= len(self._task.schema.entities)
        added = np.setdiff1d(links.sources[is_attribute[links.sources] & np.isin(links.targets, stand_ins)], stand_ins)
        for index, attribute in enumerate(added.tolist(), len(stand_ins)):
            copies[attribute].append(index)
        ends = [
            (source, target, link)
            for link, pair in enumerate(zip(links.sources.tolist(), links.targets.tolist(), strict=True))
            for source, target in product(*(copies[end] for end in pair))
        ]
        sources, targets, chosen = np.array(ends, np.int64).reshape(-1, 3).T
        # NOT_FOUND is -1, so it picks this last row.
        given_values = np.vstack([values, np.full(values.shape[1], NO_VALUE)])[stand_ins]
        selected = Findings(
            Spans.joined([self._spans, spans.take(added)]),
            np.vstack([given_values, values[added]]),
            links.take(chosen)._replace(sources=sources, targets=targets),
        )
        return selected, np.concatenate([self._owners, self._tokens.texts_of(spans.firsts[added])])


def _stand_ins(given: Spans, found: Spans) -> Indices:
    """Choose the found mention of the same kind that shares the most tokens, and then differs least."""
    lows = np.maximum.accumulate(found.lasts).searchsorted(given.firsts)
    highs = found.firsts.searchsorted(given.lasts, "right")
    chosen = np.full(len(lows), NOT_FOUND)
    for index, (first, last, kind, low, high) in enumerate(zip(*given[:3], lows, highs, strict=True)):
        best = (0, 0)
        for candidate in range(low, high):
            start, end = found.firsts[candidate], found.lasts[candidate]
            fit = (min(last, end) - max(first, start) + 1, start - end)
            if found.kinds[candidate] == kind and fit[0] > 0 and fit >= best:
                best, chosen[index] = fit, candidate
    return chosen
