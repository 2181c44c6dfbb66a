"""Give problems their ICD-10 codes: by the lists where they settle it, and otherwise by a confident guess."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from anamnex.errors import InputError
from anamnex.terms.cache import cached_index
from anamnex.terms.dictionary import dictionary_language, read_dictionary
from anamnex.terms.index import Index, build_index
from anamnex.terms.lookup import Codes, Lookup, Reading, distinct, rescored
from anamnex.terms.ranking import rank
from anamnex.text.language import LANGUAGES

Problem = tuple[str, tuple[str, ...]]

MIN_SCORE = 0.7
# Less will do where the lists hint at the same category, and least for a symptom, which few qualifiers change.
MIN_HINTED_SCORE, MIN_HINTED_SYMPTOM_SCORE = 0.55, 0.1
MAX_GUESS_SCORE = 0.94  # below that of any match in the lists
MEMO_SIZE = 200_000


class Coder:
    """Codes the problems of one language. A problem's codes never depend on the others in its batch."""

    def __init__(self, lang: str, index: Index) -> None:
        self._index = index
        self._lookup = Lookup(lang, index)
        self._memo: dict[Problem, Codes] = {}

    def code(self, problems: Sequence[Problem]) -> list[Codes]:
        """The codes of each (text, linked body sites outside it): one for each site that differs, or none."""
        if len(self._memo) > MEMO_SIZE:
            self._memo = {}
        memo = self._memo  # Another thread may start a new one meanwhile.
        new = list(dict.fromkeys([problem for problem in problems if problem not in memo]))
        readings = [self._lookup.read(text, site) for text, sites in new for site in sites or ("",)]
        guesses = self._guess([reading for reading in readings if not reading.is_settled])
        found = (reading.codes if reading.is_settled else next(guesses) for reading in readings)
        for problem in new:
            memo[problem] = (
                distinct([code for _ in problem[1] for code in next(found)]) if len(problem[1]) > 1 else next(found)
            )
        return [memo[problem] for problem in problems]

    def candidates(self, terms: Sequence[str], k: int = 5) -> list[Codes]:
        """The `k` best codes of each term, however unlikely. A term that shares nothing with any other has none."""
        readings = [self._lookup.read(term) for term in terms]
        results = []
        for reading, *guesses in zip(readings, *rank(self._index, *self._lookup.questions(readings), k), strict=True):
            codes = list(reading.codes if reading.is_settled else ())
            for term, hinted, score in zip(*guesses, strict=True):
                if term >= 0 and not (hinted and reading.is_settled):
                    score = _rounded(min(score, codes[0].score or 0) if codes else score)
                    codes += self._guessed_codes(reading, term, hinted, score) if hinted or not codes else ()
                    codes += self._lookup.near_codes(term, reading.units, score)
            results.append(distinct(codes)[:k])
        return results

    def _guess(self, readings: list[Reading]) -> Iterator[Codes]:
        ranking = rank(self._index, *self._lookup.questions(readings))
        for reading, (term,), (hinted,), (score,) in zip(readings, *ranking, strict=True):
            is_symptom = hinted and score > 0 and reading.codes[0].code.startswith("R")
            least = MIN_HINTED_SYMPTOM_SCORE if is_symptom else MIN_HINTED_SCORE if hinted else MIN_SCORE
            yield self._guessed_codes(reading, term, hinted, _rounded(score)) if score >= least else ()

    def _guessed_codes(self, reading: Reading, term: int, hinted: bool, score: float) -> Codes:
        if hinted:
            return rescored(reading.codes, score)
        return self._lookup.supported_codes(term, reading.units, score)


def load_coder(lang: str, dictionary: Path | None = None) -> Coder:
    """The coder of a language, with the terms of a user's dictionary ahead of the bundled ones."""
    if lang not in LANGUAGES:
        raise InputError(f"there are no codes for the language {lang!r}. Use one of {', '.join(LANGUAGES)}.")
    if dictionary is None or dictionary_language(Path(dictionary)) not in (None, lang):
        return _bundled_coder(lang)
    path = Path(dictionary)
    return Coder(lang, cached_index(lang, path, lambda: build_index(lang, read_dictionary(path), path.stem)))


@cache
def _bundled_coder(lang: str) -> Coder:
    return Coder(lang, cached_index(lang, None, lambda: build_index(lang)))


def _rounded(score: float) -> float:
    return round(min(score, MAX_GUESS_SCORE), 3)
