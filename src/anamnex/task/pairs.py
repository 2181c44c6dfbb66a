"""The pairs of mentions that the linker judges, and what it is told of the text between them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from anamnex.text.sentences import CLAUSE_BREAK, SENTENCE_BREAK

_DISTANCE_EDGES = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50])
# Distance, targets skipped, breaks between, rival sources between, and places in parallel lists.
FEATURE_SIZES = (2 * (len(_DISTANCE_EDGES) + 1) + 2, 2 * 8, 2 * 4 * 4, 2 * 3 * 3)
_OFFSETS = np.cumsum((0, *FEATURE_SIZES))
N_PAIR_FEATURES = int(_OFFSETS[-1])


@njit(cache=True, nogil=True)
def find_pairs(
    firsts: NDArray, lasts: NDArray, kinds: NDArray, breaks: NDArray, can_link: NDArray, reach: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the sources, targets and features of the legal pairs among mentions sorted by first cell.

    `breaks[row, column]` are the batch's break kinds, and `can_link` is `[source kind, target kind]`.
    """
    width = breaks.shape[1]
    n_mentions = len(firsts)
    n_sentences, n_clauses = np.zeros(breaks.size, np.int64), np.zeros(breaks.size, np.int64)
    for cell in range(1, breaks.size):
        kind = breaks.flat[cell]
        n_sentences[cell] = n_sentences[cell - 1] + (kind == SENTENCE_BREAK)
        n_clauses[cell] = n_clauses[cell - 1] + (kind == CLAUSE_BREAK)
    places, run_lengths = _runs(firsts, kinds, width, n_sentences)
    capacity = 0
    for source in range(n_mentions):
        capacity += 2 * reach[kinds[source]]
    sources, targets = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    features = np.empty((capacity, len(FEATURE_SIZES)), np.int64)
    n_pairs = 0
    for source in range(n_mentions):
        for forward in range(2):
            step = 2 * forward - 1
            target, n_skipped, n_rivals = source + step, 0, 0
            while (
                0 <= target < n_mentions
                and n_skipped < reach[kinds[source]]
                and firsts[target] // width == firsts[source] // width
            ):
                if can_link[kinds[source], kinds[target]]:
                    left, right = min(source, target), max(source, target)
                    distance = firsts[right] - lasts[left]
                    if distance > 0:
                        bucket = 2 + 2 * np.searchsorted(_DISTANCE_EDGES, distance) + forward
                    else:
                        bucket = int(firsts[target] <= firsts[source] and lasts[source] <= lasts[target])
                    sentences = min(n_sentences[firsts[right]] - n_sentences[firsts[left]], 3)
                    clauses = min(n_clauses[firsts[right]] - n_clauses[firsts[left]], 3)
                    parallel = 0
                    if run_lengths[source] == run_lengths[target] > 1:
                        parallel = 1 if places[source] == places[target] else 2
                    sources[n_pairs], targets[n_pairs] = source, target
                    features[n_pairs, 0] = bucket
                    features[n_pairs, 1] = _OFFSETS[1] + 2 * min(n_skipped, 7) + forward
                    features[n_pairs, 2] = _OFFSETS[2] + 2 * (4 * sentences + clauses) + forward
                    features[n_pairs, 3] = _OFFSETS[3] + 2 * (3 * min(n_rivals, 2) + parallel) + forward
                    n_pairs += 1
                    n_skipped += 1
                n_rivals += kinds[target] == kinds[source]
                target += step
    return sources[:n_pairs], targets[:n_pairs], features[:n_pairs]


@njit(cache=True)
def _runs(firsts: NDArray, kinds: NDArray, width: int, n_sentences: NDArray) -> tuple[NDArray, NDArray]:
    """Each mention's place in its sentence's run of like mentions ("A and B were 1 and 2"), and the run's length."""
    places, lengths = np.zeros(len(firsts), np.int64), np.ones(len(firsts), np.int64)
    for mention in range(1, len(firsts)):
        here, before = firsts[mention], firsts[mention - 1]
        if (
            kinds[mention] == kinds[mention - 1]
            and here // width == before // width
            and n_sentences[here] == n_sentences[before]
        ):
            places[mention] = places[mention - 1] + 1
    for mention in range(len(firsts) - 1, -1, -1):
        continued = mention + 1 < len(firsts) and places[mention + 1] > 0
        lengths[mention] = lengths[mention + 1] if continued else places[mention] + 1
    return places, lengths
