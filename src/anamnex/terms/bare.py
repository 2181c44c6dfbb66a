"""Code bare terms, whose language is often in doubt: 糖尿病 is both Chinese and Japanese."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from anamnex.formats.writing import batched
from anamnex.terms.coding import load_coder
from anamnex.terms.dictionary import dictionary_language
from anamnex.terms.lookup import Codes
from anamnex.text.language import detect_language

_RIVALS = {"en": ("en",), "zh": ("zh", "ja"), "ja": ("ja", "zh")}


def code_terms(
    terms: Iterable[str], *, lang: str | None = None, dictionary: Path | None = None, k: int = 5
) -> Iterator[tuple[str, Codes]]:
    """Yield each term with its `k` best codes. The language is `lang`, else the dictionary's, else the term's own."""
    coder = cache(lambda name: load_coder(name, dictionary))
    lang = lang or (dictionary_language(dictionary) if dictionary else None)
    for batch in batched(terms):
        choices = [(lang,) if lang else _RIVALS[detect_language(term) or "en"] for term in batch]
        found: dict[tuple[str, str], Codes] = {}
        for name in {name for names in choices for name in names}:
            asked = [term for term, names in zip(batch, choices, strict=True) if name in names]
            found |= {(name, term): codes for term, codes in zip(asked, coder(name).candidates(asked, k), strict=True)}
        for term, names in zip(batch, choices, strict=True):
            yield term, max((found[name, term] for name in names), key=_best_score)


def _best_score(codes: Codes) -> float:
    return (codes[0].score or 0) if codes else 0
