"""The best legal tag sequence, and the spans that it spells."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

IMPOSSIBLE = np.float32(-1e30)
# A path this far behind the leader is not worth following, and most tokens are then left with one or two.
BEAM = 8.0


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
    """Decode the chain whose tags start at `low` in `emissions[row, column, tag]`.

    Illegal transitions are IMPOSSIBLE.
    """
    n_rows, width, _ = emissions.shape
    n_tags = len(transitions)
    paths = np.zeros((n_rows, width), np.int64)
    # The candidates of all columns of a row, end to end.
    tags, parents = np.empty(width * n_tags, np.int64), np.empty(width * n_tags, np.int64)
    scores = np.empty(width * n_tags, np.float32)
    best_move = max(transitions.max(), np.float32(0))
    for row in range(n_rows):
        start = end = 0
        leader = np.float32(0)
        for column in range(lengths[row]):
            previous_start, start = start, end
            ceiling, leader = leader + best_move, IMPOSSIBLE
            for tag in range(n_tags):
                emitted = emissions[row, column, np.uint64(low + tag)]
                if ceiling + emitted < leader - beam:
                    continue
                best, parent = np.float32(0) if column == 0 and can_start[tag] else IMPOSSIBLE, 0
                for previous in range(previous_start, start):
                    score = scores[previous] + transitions[tags[previous], tag]
                    if score > best:
                        best, parent = score, previous
                # O comes first and so is always kept: some legal path survives.
                if best + emitted >= leader - beam:
                    tags[end], parents[end], scores[end] = tag, parent, best + emitted
                    leader = max(leader, best + emitted)
                    end += 1
            kept = start + 1
            for candidate in range(start + 1, end):
                if scores[candidate] >= leader - beam:
                    tags[kept], parents[kept], scores[kept] = tags[candidate], parents[candidate], scores[candidate]
                    kept += 1
            end = kept
        winner = start
        for candidate in range(start, end):
            if can_end[tags[candidate]] and scores[candidate] > scores[winner]:
                winner = candidate
        for column in range(lengths[row] - 1, -1, -1):
            paths[row, column], winner = tags[winner], parents[winner]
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
