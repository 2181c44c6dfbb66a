"""Tokens of many texts at once, as arrays: runs of letters, numbers, and single symbols or CJK characters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from anamnex.text.characters import CODE_MASK, DIGIT, INVISIBLE, KIND_SHIFT, LOWER, NEWLINE, SPACE, UPPER, fold

Indices = NDArray[np.int64]
NO_GAP, SPACE_GAP, LINE_GAP, BLANK_LINE_GAP, TEXT_START = range(5)
_FULL_STOP, _CARRIAGE_RETURN, _LINE_FEED = map(ord, ".\r\n")


class Tokens(NamedTuple):
    """Tokens of `texts` laid end to end. `starts` and `ends` index `characters`; `gaps` is the space before each."""

    texts: Sequence[str]
    characters: NDArray[np.uint32]
    starts: Indices
    ends: Indices
    gaps: NDArray[np.uint8]
    text_offsets: Indices
    token_offsets: Indices

    def covering(self, text_index: int, start: int, end: int) -> tuple[int, int]:
        """The first and last token that a span touches. The last comes before the first if it touches none."""
        offset = self.text_offsets[text_index]
        return int(self.ends.searchsorted(offset + start, "right")), int(self.starts.searchsorted(offset + end)) - 1

    def words(self) -> list[str]:
        whole = "".join(self.texts)
        return [whole[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def texts_of(self, token_indices: Indices) -> Indices:
        return self.token_offsets.searchsorted(token_indices, "right") - 1


def tokenize(texts: Sequence[str], *, by_character: bool = False) -> Tokens:
    characters = fold("".join(texts))
    text_offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    starts, ends, gaps, token_offsets = _scan(characters, text_offsets, by_character)
    return Tokens(texts, characters, starts, ends, gaps, text_offsets, token_offsets)


@njit(cache=True, nogil=True)
def _scan(characters: NDArray, text_offsets: NDArray, by_character: bool) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    starts = np.empty(len(characters), np.int64)
    ends = np.empty(len(characters), np.int64)
    gaps = np.empty(len(characters), np.uint8)
    token_offsets = np.zeros(len(text_offsets), np.int64)
    n_tokens = 0
    for text in range(len(text_offsets) - 1):
        position, stop = text_offsets[text], text_offsets[text + 1]
        gap = TEXT_START
        while position < stop:
            kind = characters[position] >> KIND_SHIFT
            end = position + 1
            if kind == SPACE:
                gap = max(gap, SPACE_GAP)
            elif kind == NEWLINE:
                is_return = characters[position] & CODE_MASK == _CARRIAGE_RETURN
                if not (is_return and end < stop and characters[end] & CODE_MASK == _LINE_FEED):
                    gap = LINE_GAP if gap < LINE_GAP else max(gap, BLANK_LINE_GAP)
            elif kind != INVISIBLE:
                while not by_character and end < stop and _continues(characters, kind, end, stop):
                    end += 1
                starts[n_tokens], ends[n_tokens], gaps[n_tokens] = position, end, gap
                n_tokens += 1
                gap = NO_GAP
            position = end
        token_offsets[text + 1] = n_tokens
    return starts[:n_tokens], ends[:n_tokens], gaps[:n_tokens], token_offsets


@njit(cache=True, inline="always")
def _continues(characters: NDArray, token_kind: int, position: int, stop: int) -> bool:
    kind = characters[position] >> KIND_SHIFT
    if token_kind == DIGIT:
        is_point = characters[position] & CODE_MASK == _FULL_STOP and position + 1 < stop
        return kind == DIGIT or (is_point and characters[position + 1] >> KIND_SHIFT == DIGIT)
    return kind == INVISIBLE or (LOWER <= token_kind <= UPPER and LOWER <= kind <= UPPER)
