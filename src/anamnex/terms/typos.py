"""Mend a slip of one letter in the English words of the everyday list."""

from collections.abc import Iterable

MIN_LENGTH = 6


def index_typos(everyday: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each word, less any one letter, to the word; to "" if several fit. Known words map to themselves."""
    mended: dict[str, str] = {}
    for word in sorted({word for word in everyday if len(word) >= MIN_LENGTH and word.isalpha()}):
        for form in _shortenings(word):
            mended["-" + form] = word if mended.get("-" + form, word) == word else ""
    return mended | {word: word for word in known if len(word) >= MIN_LENGTH}


def mend(word: str, typos: dict[str, str]) -> str:
    """The one everyday word that differs by a letter added, dropped, changed or moved, or else the word itself."""
    if len(word) < MIN_LENGTH or word in typos:
        return word
    fits = {typos.get("-" + form) for form in _shortenings(word)} - {None}
    return (fits.pop() or word) if len(fits) == 1 else word


def _shortenings(word: str) -> list[str]:
    # The first letter is seldom mistyped, and often is all that parts two words: "phasia", "aphasia".
    return [word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))]
