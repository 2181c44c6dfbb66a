"""Figures that the papers give to explain their results."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from anamnex.document import Document
from anamnex.runtime.model import Model
from anamnex.schema import infer_schema
from anamnex.task.batches import make_batches
from anamnex.text.sentences import find_breaks, sentence_spans
from anamnex.text.tokens import tokenize


def share_of_negatives_removed(documents: Sequence[Document]) -> float:
    """Of the unlinked ordered pairs of mentions in a sentence, the share whose labels may not be linked at all."""
    legal = {(link.source, link.target) for link in infer_schema(documents).links}
    removed = []
    for document in documents:
        starts = [start for start, _ in sentence_spans(document.text)]
        linked = {(relation.source, relation.target) for relation in document.relations}
        sentences = defaultdict(list)
        for mention in document.mentions:
            sentences[bisect_right(starts, mention.start)].append(mention)
        pairs = (pair for mentions in sentences.values() for pair in permutations(mentions, 2))
        removed += [(a.label, b.label) not in legal for a, b in pairs if (a.id, b.id) not in linked]
    return sum(removed) / max(len(removed), 1)


def mean_link_distance(documents: Sequence[Document]) -> float:
    """Tokens (characters in Chinese and Japanese) between an attribute and its entity."""
    tokens = tokenize([document.text for document in documents])
    distances = []
    for index, document in enumerate(documents):
        ends = {mention.id: tokens.covering(index, mention.start, mention.end) for mention in document.mentions}
        for relation in document.relations:
            left, right = sorted([ends[relation.source], ends[relation.target]])
            distances.append(max(right[0] - left[1] - 1, 0))
    return sum(distances) / max(len(distances), 1)


def count_invalid_sequences(model: Model, documents: Sequence[Document]) -> tuple[int, int]:
    """How many passages have an illegal tag sequence if each token takes its own best tag, and how many there are."""
    tokens = model.task.tokenize([document.text for document in documents])
    starts, lengths = model.task.passages(tokens, find_breaks(tokens))
    inputs_for, tags = model.decoder.featurizer(tokens), model.task.tag_sets[0]
    n_invalid = 0
    for batch in make_batches(starts, lengths, model.decoder.scorer.batch_tokens):
        best = model.decoder.scorer.encode(inputs_for(batch))[1][:, :, : len(tags)].argmax(axis=2) * batch.mask
        best = np.pad(best, [(0, 0), (1, 1)])
        n_invalid += int((~tags.can_follow[best[:, :-1], best[:, 1:]]).any(axis=1).sum())
    return n_invalid, len(starts)
