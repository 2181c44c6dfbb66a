"""Reduce the ways to write a term to one sequence of units: words in English, characters in Chinese and Japanese."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

from anamnex.terms.lists import read_list, split_terms

Units = Sequence[str]

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_JOINED = re.compile(r"\b(?:(non)[\s-]+|(b)/(?=l\b)|['’]s\b)")
_BRITISH = re.compile(r"[ao](?=e[a-z]{2}|ea$)|(?<=[a-z]{2}o)u(?=r$)")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^siu])s$|(?:(?<=ss)|(?<=sh)|(?<=tch)|(?<=x))es$")
_NOT_TERM = re.compile(r"[\W_]+")


def plain(text: str) -> str:
    """The text without differences of case, width or spacing."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).lower().split())


class Spelling:
    """The words of one language: their variants, and those that can be left out (see `lists/en-words.tsv`)."""

    separator = ""

    def __init__(self, lang: str) -> None:
        rows = {name: split_terms(cell) for name, cell in read_list(f"{lang}-words")}
        self._variants = {variant: name for name, cell in rows.items() if name[0] != ":" for variant in cell}
        self._variants |= dict.fromkeys(rows[":skip"], "")
        self._loose_words = rows[":loose"]
        self.modifiers = rows[":loose"] + rows[":extra"] + rows[":telling"]
        self.extra_words = rows[":extra"]

    def units(self, text: str) -> Units:
        """Split text that is already `plain`."""
        raise NotImplementedError

    def key(self, units: Units) -> str:
        """What two spellings of a term have in common."""
        raise NotImplementedError

    def without_loose(self, units: Units) -> Units:
        raise NotImplementedError


class _Words(Spelling):
    separator = " "

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._respell = lru_cache(maxsize=1 << 16)(self._respell_word)
        self._loose = {unit for word in self._loose_words for unit in self.units(word)}

    def _respell_word(self, word: str) -> tuple[str, ...]:
        stem = word
        if word not in self._variants:
            stem = _BRITISH.sub("", word[:-3] + "y" if word.endswith("ies") else _PLURAL.sub("", word))
        if stem not in self._variants:
            return (stem,)
        # A replacement is spelt like any other text, so that "t2dm" meets "type 2 diabetes".
        return tuple(_PLURAL.sub("", part) for part in self._variants[stem].split())

    def units(self, text: str) -> Units:
        if not text.isascii():
            text = _ACCENT.sub("", unicodedata.normalize("NFD", text))
        if "non" in text or "/" in text or "'" in text or "’" in text:
            text = _JOINED.sub(r"\1\2", text.replace("w/o", "without "))
        units: tuple[str, ...] = ()
        for word in _WORD.findall(text):
            units += self._respell(word)
        if "without" in units:  # What a term lacks must not match a term that has it.
            cut = units.index("without")
            units = units[:cut] + tuple(f"¬{unit[::-1]}" for unit in units[cut + 1 :] if unit != "without")
        return units

    def key(self, units: Units) -> str:
        return " ".join(sorted(units))

    def without_loose(self, units: Units) -> Units:
        return units if self._loose.isdisjoint(units) else tuple(unit for unit in units if unit not in self._loose)


class _Characters(Spelling):
    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._simplified = _simplified_characters() if lang == "zh" else {}
        # A spelling stands for itself, or 胆嚢 would be rewritten from within.
        self._variants |= {name: name for name in self._variants.values() if name and name not in self._variants}
        self._variant = _any_of(list(self._variants))
        self._loose = _any_of(self._loose_words)

    def units(self, text: str) -> Units:
        text = _NOT_TERM.sub("", text.translate(self._simplified))
        text = self._variant.sub(lambda match: self._variants[match[0]], text)
        return text.removesuffix("症") or text

    def key(self, units: Units) -> str:
        return str(units)

    def without_loose(self, units: Units) -> Units:
        return self._loose.sub("", str(units))


@cache
def load_spelling(lang: str) -> Spelling:
    return _Words(lang) if lang == "en" else _Characters(lang)


def _any_of(words: list[str]) -> re.Pattern[str]:
    """Match the longest word, but not Latin letters within a longer run of them."""
    ordered = sorted(words, key=len, reverse=True)
    return re.compile(
        "|".join(f"{word[0]}(?<![a-z].){word[1:]}(?![a-z])" if word[0].isascii() else word for word in ordered)
    )


def _simplified_characters() -> dict[int, str]:
    # OpenCC's table, applied by character: its own converter takes a hundred times longer over a term.
    table = (files("opencc") / "dictionary" / "TSCharacters.txt").read_text(encoding="utf-8")
    return {ord(line[0]): line[2] for line in table.splitlines()}
