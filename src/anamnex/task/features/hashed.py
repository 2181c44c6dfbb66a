"""Turn tokens into a network's inputs. Words are hashed, so a model has no vocabulary to leak."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from anamnex.task.batches import Batch
from anamnex.task.features.inputs import Inputs
from anamnex.text.characters import CODE_MASK, DIGIT, HAN, INVISIBLE, KIND_SHIFT, UPPER
from anamnex.text.tokens import TEXT_START, Tokens

# Two groups of three rows. Each group is summed, and the sums are set side by side.
N_GROUPS, GROUP_SIZE = 2, 3
WORD, STEM, SHAPE, BEFORE, AFTER, ENDING = range(N_GROUPS * GROUP_SIZE)
_ZERO = ord("0")
_PRIME, _MIX = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)


class HashedFeatures:
    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows

    def rows(self, tokens: Tokens) -> NDArray[np.int32]:
        return _hash_tokens(tokens.characters, tokens.starts, tokens.ends, tokens.gaps, self.n_rows)

    def __call__(self, tokens: Tokens) -> Callable[[Batch], Inputs]:
        rows = self.rows(tokens)
        return lambda batch: {"rows": batch.gather(rows)}


@njit(cache=True, nogil=True)
def _hash_tokens(characters: NDArray, starts: NDArray, ends: NDArray, gaps: NDArray, n_rows: int) -> NDArray:
    """Saved models depend on every detail here: a change needs a new format version."""
    rows = np.empty((len(starts), N_GROUPS * GROUP_SIZE), np.int32)
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        kind = characters[start] >> KIND_SHIFT
        next_gap = gaps[token + 1] if token + 1 < len(starts) else TEXT_START
        shape = (np.int64(kind) * 8 + gaps[token]) * 8 + next_gap
        rows[token, WORD] = _row(characters, start, end, WORD, n_rows)
        if kind >= HAN:
            # A lone character says little, so it is read with each neighbour.
            before = starts[token - 1] if gaps[token] != TEXT_START else start
            after = starts[token + 1] if next_gap != TEXT_START else start
            before_kind, after_kind = characters[before] >> KIND_SHIFT, characters[after] >> KIND_SHIFT
            before_code = characters[before] & CODE_MASK if before_kind >= HAN and before != start else before_kind
            after_code = characters[after] & CODE_MASK if after_kind >= HAN and after != start else after_kind
            rows[token, STEM] = _row(characters, start, end, STEM, n_rows)
            rows[token, BEFORE] = _row(characters, start, end, np.int64(before_code) * 8 + BEFORE, n_rows)
            rows[token, AFTER] = _row(characters, start, end, np.int64(after_code) * 8 + AFTER, n_rows)
            rows[token, ENDING] = _row(
                characters, start, start, (np.int64(before_kind) * 16 + after_kind) * 8 + ENDING, n_rows
            )
        else:
            shape = (shape * 2 + (characters[end - 1] >> KIND_SHIFT == UPPER)) * 8 + min(end - start, 5)
            rows[token, STEM] = _row(characters, start, min(start + 6, end), STEM, n_rows)
            rows[token, BEFORE] = _row(characters, start, min(start + 4, end), BEFORE, n_rows)
            rows[token, AFTER] = _row(characters, max(end - 3, start), end, AFTER, n_rows)
            rows[token, ENDING] = _row(characters, max(end - 5, start), end, ENDING, n_rows)
        rows[token, SHAPE] = _row(characters, start, start, shape * 8 + SHAPE, n_rows)
    return rows


@njit(cache=True)
def _row(characters: NDArray, start: int, end: int, salt: int | np.int64, n_rows: int) -> int:
    """Hash a stretch of text to a row from 1 up; row 0 is padding. Digits are alike, but for a lone one."""
    value = np.uint64(salt + 1) * _MIX
    for position in range(start, end):
        kind = characters[position] >> KIND_SHIFT
        if kind != INVISIBLE:
            code = _ZERO if kind == DIGIT and end - start > 1 else characters[position] & CODE_MASK
            value = (value ^ np.uint64(code)) * _PRIME
    mixed = (value ^ value >> np.uint64(29)) * _MIX >> np.uint64(32)
    return 1 + np.int64(mixed * np.uint64(n_rows - 1) >> np.uint64(32))  # type: ignore[return-value]
