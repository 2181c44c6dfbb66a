"""Give problems their ICD-10 codes: by exact term, then by finding and site, then by the nearest terms."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from anamnex.document import Code
from anamnex.errors import InputError
from anamnex.terms.cache import cached_index
from anamnex.terms.dictionary import read_dictionary
from anamnex.terms.icd10cm import SIDES
from anamnex.terms.index import ABSTAIN, AS_WRITTEN, Index, build_index, category_of
from anamnex.terms.lists import NO_CODE
from anamnex.terms.ranking import rank
from anamnex.terms.sites import load_grammar
from anamnex.terms.spelling import Units, load_spelling, plain
from anamnex.text.language import LANGUAGES

Problem = tuple[str, tuple[str, ...]]
Codes = tuple[Code, ...]

EXACT_SCORE, REWORDED_SCORE, SITE_SCORE, CORE_SCORE = 1.0, 0.97, 0.95, 0.9
MIN_FUZZY_SCORE = 0.8
MAX_TERM_LENGTH = 300
MEMO_SIZE = 200_000


class Coder:
    """Codes the problems of one language. A problem's codes never depend on the others in its batch."""

    def __init__(self, lang: str, index: Index) -> None:
        self._index = index
        self._spelling = load_spelling(lang)
        self._grammar = load_grammar(lang)
        self._memo: dict[Problem, Codes] = {}

    def code(self, problems: Sequence[Problem]) -> list[Codes]:
        """The codes of each (text, linked body sites outside it): one for each site that differs, or none."""
        if len(self._memo) > MEMO_SIZE:
            self._memo = {}
        memo = self._memo  # Another thread may start a new one meanwhile.
        new = list(dict.fromkeys([problem for problem in problems if problem not in memo]))
        readings = [self._read(text, site) for text, sites in new for site in sites or ("",)]
        found = iter(self._guess(readings))
        for problem in new:
            memo[problem] = _distinct([code for _ in problem[1] for code in next(found)]) if problem[1] else next(found)
        return [memo[problem] for problem in problems]

    def candidates(self, terms: Sequence[str], k: int = 5) -> list[Codes]:
        """The `k` best codes of each term, however unlikely."""
        readings = [self._read(term, "") for term in terms]
        results = []
        for (known, units), (neighbours, scores) in zip(readings, self._rank([units for _, units in readings]), strict=True):
            codes = list(known or ())
            ceiling = codes[0].score if codes else None
            for term, score in zip(neighbours, scores, strict=True):
                if term >= 0:
                    score *= ceiling or 1
                    codes += [] if codes else self._supported(term, units, score)
                    codes += self._codes(int(self._index.term_concepts[term]), units, score)
            results.append(_distinct(codes)[:k])
        return results

    def _read(self, text: str, site: str) -> tuple[Codes | None, Units]:
        """The codes that the lists give, or None if they do not know the term; and its units."""
        written = plain(text[:MAX_TERM_LENGTH])
        units = self._spelling.units(written)
        if not site:
            concept = self._index.concepts.get(AS_WRITTEN + written)
            return self._look_up(units) if concept is None else self._codes(concept, units, EXACT_SCORE), units
        site_units = self._spelling.units(plain(site[:MAX_TERM_LENGTH]))
        whole = site_units + units  # type: ignore[operator]
        if (codes := self._look_up(whole, in_part=False)) is not None:
            return codes, whole
        return self._look_up(units, sides=whole), units

    def _look_up(self, units: Units, *, sides: Units | None = None, in_part: bool = True) -> Codes | None:
        concepts, key = self._index.concepts, self._spelling.key
        sides = sides or units
        if (concept := concepts.get(key(units))) is not None:
            return self._codes(concept, sides, EXACT_SCORE)
        bare = self._spelling.without_loose(units)
        if not bare:
            return ()
        if bare != units and (concept := concepts.get(key(bare))) is not None:
            # The site says more than "pain" alone, whose sides were just dropped: "right lower quadrant pain".
            return self._by_site(units) or self._codes(concept, sides, REWORDED_SCORE)
        if (codes := self._by_site(units)) is not None or not in_part:
            return codes
        for core in self._grammar.cores(bare):
            if (concept := concepts.get(key(core))) is not None:
                return self._codes(concept, sides, CORE_SCORE)
        return None

    def _by_site(self, units: Units) -> Codes | None:
        if (found := self._grammar.code(units)) is None:
            return None
        index, (code, name) = self._index, found
        if index.n_user_concepts:
            concept = index.concepts.get(self._spelling.key(self._spelling.units(name)), ABSTAIN)
            if 0 <= concept < index.n_user_concepts:
                return self._codes(concept, units, SITE_SCORE)
        if not index.bundled_system or (code == NO_CODE and index.n_user_concepts):
            return None
        if code == NO_CODE:
            return ()
        if index.sided:
            return self._codes(index.titles[code], units, SITE_SCORE)
        return (Code(index.bundled_system, code, name, SITE_SCORE),)

    def _guess(self, readings: list[tuple[Codes | None, Units]]) -> list[Codes]:
        unknown = list(dict.fromkeys([units for codes, units in readings if codes is None]))
        guesses = {
            units: self._supported(terms[0], units, scores[0])
            for units, (terms, scores) in zip(unknown, self._rank(unknown, 1), strict=True)
            if scores[0] >= MIN_FUZZY_SCORE
        }
        return [guesses.get(units, ()) if codes is None else codes for codes, units in readings]

    def _rank(self, queries: list[Units], k: int | None = None) -> list[tuple[list[int], list[float]]]:
        if not queries:
            return []
        spelling = self._spelling
        ranking = rank(self._index, [spelling.separator.join(spelling.without_loose(units)) for units in queries])
        return list(zip(ranking.terms[:, :k].tolist(), ranking.scores[:, :k].tolist(), strict=True))

    def _supported(self, term: int, units: Units, score: float) -> Codes:
        """A near term's codes if the text has all its words, and otherwise no more than its category."""
        index = self._index
        concept, words = int(index.term_concepts[term]), index.terms[term]
        codes = self._codes(concept, units, score)
        if set(words.split() if self._spelling.separator else words) <= set(units):
            return codes
        if not index.bundled_system:
            return ()
        category = category_of(codes[0].code)
        name = index.names[index.titles[category]] if category in index.titles else None
        return (Code(codes[0].system, category, name, codes[0].score),)

    def _codes(self, concept: int, units: Units, score: float) -> Codes:
        index = self._index
        if concept == ABSTAIN:
            return ()
        if concept < index.n_user_concepts:
            name = index.names[concept]
            return tuple(Code(index.user_system, code, name, round(score, 3)) for code in index.codes[concept].split(","))
        if index.sided and (sides := _SIDES.intersection(units)):
            side = next(iter(sides)) if len(sides) == 1 else "bilateral"
            concept = index.sided.get(f"{index.codes[concept]} {side}", concept)
        return (Code(index.bundled_system, index.codes[concept], index.names[concept], round(score, 3)),)


_SIDES = frozenset(SIDES)


def load_coder(lang: str, dictionary: Path | None = None) -> Coder:
    """The coder of a language, with the terms of a user's dictionary ahead of the bundled ones."""
    if lang not in LANGUAGES:
        raise InputError(f"there are no codes for the language {lang!r}. Use one of {', '.join(LANGUAGES)}.")
    if dictionary is None:
        return _bundled_coder(lang)
    path = Path(dictionary)
    return Coder(lang, cached_index(lang, path, lambda: build_index(lang, read_dictionary(path), path.stem)))


@cache
def _bundled_coder(lang: str) -> Coder:
    return Coder(lang, cached_index(lang, None, lambda: build_index(lang)))


def _distinct(codes: list[Code]) -> Codes:
    first: dict[str, Code] = {}
    for code in codes:
        first.setdefault(code.code, code)
    return tuple(first.values())
