"""Fold each character to one other (width, case, quotes) and class it, so that offsets never move."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

SPACE, NEWLINE, INVISIBLE, LOWER, UPPER, DIGIT, HAN, HIRAGANA, KATAKANA, SYMBOL = range(1, 11)
KIND_SHIFT = 24
CODE_MASK = (1 << KIND_SHIFT) - 1

_LOOKALIKES = dict(zip("’‘`´ʼ“”‐‑–—−〜｡", "'''''\"\"-----~。", strict=True))
_SCRIPTS = {"CJK": HAN, "HIRAGANA": HIRAGANA, "KATAKANA": KATAKANA, "KATAKANA-HIRAGANA": KATAKANA, "IDEOGRAPHIC": HAN}
# Filled as characters are met: describing all of Unicode would take longer than most jobs.
_TABLE = np.zeros(0x110000, np.uint32)


def fold(text: str) -> NDArray[np.uint32]:
    """Return a number a character: its kind in the high byte, its folded code point in the rest."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    folded = _TABLE.take(codes)
    if not folded.all():
        for code in np.unique(codes[folded == 0]).tolist():
            _TABLE[code] = _describe(chr(code))
        folded = _TABLE.take(codes)
    return folded


def _describe(character: str) -> int:
    narrow = unicodedata.normalize("NFKC", _LOOKALIKES.get(character, character))
    if len(narrow) != 1:
        narrow = character
    return _kind(narrow) << KIND_SHIFT | ord(narrow.lower()[0])


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character in "\n\r\v\f\x85\u2028\u2029":
        return NEWLINE
    if character.isspace() or category == "Cc" or character in "\u200b\ufeff":
        return SPACE
    if category in ("Cf", "Mn"):
        return INVISIBLE
    if category == "Nd":
        return DIGIT
    if category[0] == "L":
        script = unicodedata.name(character, "?").split()[0]
        return _SCRIPTS.get(script, UPPER if character.isupper() else LOWER)
    return SYMBOL
