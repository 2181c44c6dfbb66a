"""The best legal tag sequence, and the spans that it spells."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

IMPOSSIBLE = np.float32(-1e30)
# Paths this far behind the best never win with a trained model, and dropping them makes decoding nearly linear in tags.
BEAM = 14.0


@njit(cache=True, nogil=True, fastmath=True)
def best_paths(
    emissions: NDArray,
    low: int,
    lengths: NDArray,
    transitions: NDArray,
    can_start: NDArray,
    can_end: NDArray,
    beam: float,
) -> NDArray:
    """Decode the chain whose tags start at `low` in `emissions[row, column, tag]`. Illegal transitions are IMPOSSIBLE."""
    n_rows, width, _ = emissions.shape
    n_tags = len(transitions)
    paths = np.zeros((n_rows, width), np.int64)
    scores = np.empty((width, n_tags), np.float32)
    for row in range(n_rows):
        length = lengths[row]
        for tag in range(n_tags):
            scores[0, tag] = emissions[row, 0, low + tag] if can_start[tag] else IMPOSSIBLE
        for column in range(1, length):
            before, here = scores[column - 1], scores[column]
            best = IMPOSSIBLE
            for tag in range(n_tags):
                best = max(best, before[tag])
                here[tag] = IMPOSSIBLE
            for previous in range(n_tags):
                score = before[previous]
                # O always stays in the beam, so that some legal path survives.
                if previous == 0 or score >= best - beam:
                    moves = transitions[previous]
                    for tag in range(n_tags):
                        here[tag] = max(here[tag], score + moves[tag])
            emitted = emissions[row, column, low:]
            for tag in range(n_tags):
                here[tag] += emitted[tag]
        for column in range(length - 1, -1, -1):
            best, winner = IMPOSSIBLE, 0
            for tag in range(n_tags):
                if column == length - 1:
                    score = scores[column, tag] if can_end[tag] else IMPOSSIBLE
                else:
                    score = scores[column, tag] + transitions[tag, paths[row, column + 1]]
                if score > best:
                    best, winner = score, tag
            paths[row, column] = winner
    return paths


@njit(cache=True, nogil=True)
def read_spans(
    paths: NDArray, emissions: NDArray, low: int, slot_of: NDArray, continues: NDArray
) -> tuple[NDArray, NDArray]:
    """Return `[first cell, last cell, slot]` of each span, and the least lead of its tags over their rivals."""
    n_rows, width = paths.shape
    spans = np.empty((3, paths.size), np.int64)
    margins = np.empty(paths.size, np.float32)
    n_spans = 0
    for row in range(n_rows):
        for column in range(width):
            tag = paths[row, column]
            if tag == 0:
                continue
            rival = IMPOSSIBLE
            for other in range(len(slot_of)):
                if other != tag:
                    rival = max(rival, emissions[row, column, low + other])
            margin = emissions[row, column, low + tag] - rival
            if not continues[tag]:
                spans[0, n_spans], spans[2, n_spans], margins[n_spans] = row * width + column, slot_of[tag], margin
                n_spans += 1
            spans[1, n_spans - 1] = row * width + column
            margins[n_spans - 1] = min(margins[n_spans - 1], margin)
    return spans[:, :n_spans], margins[:n_spans]
