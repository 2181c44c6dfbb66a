"""Group passages into rectangles of tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anamnex.text.tokens import Indices

# A passage is padded to a width that depends on its own length alone, so its result cannot depend on its neighbours.
WIDTH_STEP = 8


class Batch(NamedTuple):
    """Passages of one padded width. A *cell* is `row * width + column`."""

    starts: Indices
    lengths: Indices
    width: int

    @property
    def mask(self) -> NDArray[np.bool_]:
        return np.arange(self.width) < self.lengths[:, None]

    def gather(self, per_token: NDArray) -> NDArray:
        """Lay values out as `[row, column, ...]`, with zeros for padding."""
        values = per_token.take(self.starts[:, None] + np.arange(self.width), axis=0, mode="clip")
        values[~self.mask] = 0
        return values

    def tokens_of(self, cells: Indices) -> Indices:
        rows, columns = np.divmod(cells, self.width)
        return self.starts[rows] + columns

    def locate(self, firsts: Indices, lasts: Indices) -> tuple[Indices, Indices, Indices]:
        """Of spans sorted by first token, those that start here: their indices, and their first and last cells."""
        lows, highs = firsts.searchsorted(self.starts), firsts.searchsorted(self.starts + self.lengths)
        counts = highs - lows
        rows = np.repeat(np.arange(len(counts)), counts)
        chosen = np.arange(len(rows)) + (highs - counts.cumsum())[rows]
        shifts = rows * self.width - self.starts[rows]
        return (
            chosen,
            firsts[chosen] + shifts,
            np.minimum(lasts[chosen], (self.starts + self.lengths - 1)[rows]) + shifts,
        )


def make_batches(
    starts: Indices, lengths: Indices, batch_tokens: int, batch_rows: int | None = None
) -> Iterator[Batch]:
    widths = (lengths // WIDTH_STEP + 1) * WIDTH_STEP
    for width in sorted(set(widths.tolist())):
        members = np.flatnonzero(widths == width)
        n_rows = batch_rows or max(batch_tokens // width, 1)
        for first in range(0, len(members), n_rows):
            rows = members[first : first + n_rows]
            yield Batch(starts[rows], lengths[rows], width)
