"""Sentences, and the longer passages that a model reads whole so that context can cross sentences and lines."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from anamnex.text.characters import CODE_MASK, DIGIT, HAN, KATAKANA, KIND_SHIFT, LOWER, SYMBOL, UPPER
from anamnex.text.tokens import BLANK_LINE_GAP, LINE_GAP, NO_GAP, TEXT_START, Indices, Tokens, tokenize

NO_BREAK, CLAUSE_BREAK, SENTENCE_BREAK = range(3)
# How good a place is to end a passage, worst first.
NEVER, MID_WORD, BETWEEN_WORDS, AT_COMMA, AT_ITEM, AT_SENTENCE, AT_LINE, AT_HEADER, AT_PARAGRAPH = range(9)

_STOP, _CJK_STOP, _BANG, _QUERY, _COLON, _COMMA, _CJK_COMMA, _SEMICOLON, _HEADER_BRACKET = map(ord, ".。!?:,、;【")
_HEADER_TOKENS = 8
_ABBREVIATIONS = np.array(
    [int.from_bytes(word.encode()) for word in ["dr", "mr", "mrs", "ms", "st", "vs", "fig", "approx", "prof"]]
)


class Breaks(NamedTuple):
    """For each token, the kind of break before it and how good a place that is to start a passage."""

    kinds: NDArray[np.int8]
    cuts: NDArray[np.int8]


def find_breaks(tokens: Tokens) -> Breaks:
    return Breaks(*_find_breaks(tokens.characters, tokens.starts, tokens.ends, tokens.gaps))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    tokens = tokenize([text])
    firsts = np.flatnonzero(find_breaks(tokens).kinds == SENTENCE_BREAK)
    lasts = np.append(firsts, len(tokens.starts))[1:] - 1
    return list(zip(tokens.starts[firsts].tolist(), tokens.ends[lasts].tolist(), strict=True))


@njit(cache=True, nogil=True)
def cut_passages(cuts: NDArray[np.int8], token_offsets: Indices, limits: Indices) -> Indices:
    """Return the edges of passages that tile the tokens.

    Successive passages take their longest length from `limits`.
    """
    edges = np.zeros(len(cuts) + 1, np.int64)
    n_passages = 0
    for stop in token_offsets[1:]:
        while edges[n_passages] < stop:
            start, limit = edges[n_passages], limits[n_passages % len(limits)]
            end = stop
            if stop - start > limit:
                end = start + limit
                for candidate in range(start + limit - 1, start + limit // 6, -1):
                    if cuts[candidate] > cuts[end]:
                        end = candidate
            n_passages += 1
            edges[n_passages] = end
    return edges[: n_passages + 1]


@njit(cache=True, nogil=True)
def _find_breaks(characters: NDArray, starts: NDArray, ends: NDArray, gaps: NDArray) -> tuple[NDArray, NDArray]:
    kinds = np.zeros(len(starts), np.int8)
    cuts = np.zeros(len(starts), np.int8)
    line_start = 0
    for token in range(len(starts)):
        gap = gaps[token]
        if gap == TEXT_START:
            kinds[token], cuts[token], line_start = SENTENCE_BREAK, AT_PARAGRAPH, token
            continue
        previous = characters[starts[token - 1]] & CODE_MASK
        ends_sentence = _ends_sentence(characters, starts, ends, gaps, token - 1, line_start)
        if gap >= LINE_GAP and (ends_sentence or not _is_wrapped(characters, starts, gaps, token, line_start)):
            kinds[token] = SENTENCE_BREAK
            is_title = gaps[line_start] >= BLANK_LINE_GAP and token - line_start <= 4 and not ends_sentence
            if previous == _COLON or is_title:
                cuts[token] = BETWEEN_WORDS
            elif gap == BLANK_LINE_GAP:
                cuts[token] = AT_PARAGRAPH
            elif characters[starts[token]] >> KIND_SHIFT in (SYMBOL, DIGIT) and not _opens_bracket(
                characters, starts, token
            ):
                cuts[token] = AT_ITEM
            else:
                cuts[token] = AT_HEADER if _is_header(characters, starts, gaps, token) else AT_LINE
        elif ends_sentence:
            kinds[token], cuts[token] = SENTENCE_BREAK, AT_SENTENCE
        elif previous in (_COMMA, _CJK_COMMA, _SEMICOLON):
            kinds[token], cuts[token] = CLAUSE_BREAK, AT_ITEM if previous == _SEMICOLON else AT_COMMA
        else:
            cuts[token] = MID_WORD if gap == NO_GAP else BETWEEN_WORDS
        if gap >= LINE_GAP:
            line_start = token
    return kinds, cuts


@njit(cache=True)
def _ends_sentence(
    characters: NDArray, starts: NDArray, ends: NDArray, gaps: NDArray, token: int, line_start: int
) -> bool:
    mark = characters[starts[token]] & CODE_MASK
    next_kind = characters[starts[token + 1]] >> KIND_SHIFT
    if mark not in (_STOP, _CJK_STOP, _BANG, _QUERY):
        return False
    if mark == _CJK_STOP or gaps[token + 1] >= LINE_GAP or HAN <= next_kind <= KATAKANA:
        return True
    if token == line_start:
        return False
    word_start, word_end = starts[token - 1], ends[token - 1]
    word_kind = characters[word_start] >> KIND_SHIFT
    if HAN <= word_kind <= KATAKANA:
        return True
    is_item_number = word_kind == DIGIT and token - 1 == line_start
    is_initial = word_end - word_start == 1 and word_kind in (LOWER, UPPER) and next_kind != UPPER
    if gaps[token + 1] == NO_GAP or is_item_number or is_initial:
        return False
    word = 0
    for position in range(word_start, min(word_end, word_start + 7)):
        word = word << 8 | characters[position] & 0xFF
    return word not in _ABBREVIATIONS


@njit(cache=True)
def _is_wrapped(characters: NDArray, starts: NDArray, gaps: NDArray, token: int, line_start: int) -> bool:
    """Whether a line carries on the long one above it."""
    if gaps[token] != LINE_GAP or characters[starts[token - 1]] & CODE_MASK == _COLON:
        return False
    kind = characters[starts[token]] >> KIND_SHIFT
    long_line = starts[token] - starts[line_start] >= (30 if kind == LOWER else 55)
    return long_line and kind not in (SYMBOL, DIGIT) and not _is_header(characters, starts, gaps, token)


@njit(cache=True)
def _opens_bracket(characters: NDArray, starts: NDArray, token: int) -> bool:
    return characters[starts[token]] & CODE_MASK == _HEADER_BRACKET


@njit(cache=True)
def _is_header(characters: NDArray, starts: NDArray, gaps: NDArray, token: int) -> bool:
    for later in range(token + 1, min(token + _HEADER_TOKENS, len(starts))):
        if gaps[later] >= LINE_GAP:
            break
        if characters[starts[later]] & CODE_MASK == _COLON:
            return True
    return _opens_bracket(characters, starts, token)
