"""Code a term by the lists alone: as it is, without loose words, as a finding at a site, or by its core."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from anamnex.document import Code
from anamnex.terms.icd10cm import SIDES
from anamnex.terms.index import ABSTAIN, AS_WRITTEN, Index, category_of
from anamnex.terms.lists import NO_CODE
from anamnex.terms.sites import load_grammar
from anamnex.terms.spelling import Units, load_spelling, plain
from anamnex.terms.typos import mend

Codes = tuple[Code, ...]

EXACT_SCORE, REWORDED_SCORE, PARTIAL_SCORE = 1.0, 0.97, 0.95
MAX_TERM_LENGTH, MAX_HEAD_LENGTH = 300, 12
_SIDES = frozenset(SIDES)
_REMARK = re.compile(r"\([^()]*\)")
_BREAK = re.compile(r"[,;/(、・]| and | or |および|及び|伴有?(?![うっ])|合并")


class Reading(NamedTuple):
    """Unless `is_settled`, the codes are a hint at most, and the classifier has its say."""

    units: Units
    codes: Codes
    is_settled: bool


class Lookup:
    def __init__(self, lang: str, index: Index) -> None:
        self._index = index
        self._spelling = load_spelling(lang)
        self._grammar = load_grammar(lang)
        self._mend = lru_cache(maxsize=1 << 16)(partial(mend, typos=index.typos))
        self._extra_units = {unit for word in self._spelling.extra_words for unit in self._spelling.units(word)}

    def read(self, text: str, site: str = "") -> Reading:
        written = plain(text[:MAX_TERM_LENGTH])
        reading = self._read(written, site)
        if reading.is_settled or not _BREAK.search(written):
            return reading
        # A span may hold a remark in brackets, or a list; the lists must know every item.
        items = [self._read(item.strip(), site) for item in _BREAK.split(_REMARK.sub(" ", written))]
        codes = rescored(distinct([code for item in items for code in item.codes]), PARTIAL_SCORE)
        return Reading(reading.units, codes, True) if codes and all(item.is_settled for item in items) else reading

    def _read(self, written: str, site: str) -> Reading:
        units = self._spelling.units(written)
        site_units = self._spelling.units(plain(site[:MAX_TERM_LENGTH])) if site and units else units[:0]
        both = site_units + units  # type: ignore[operator]
        if site_units and (concept := self._index.concepts.get(self._spelling.key(both))) is not None:
            return Reading(both, self._codes(concept, both, EXACT_SCORE), True)
        concept = self._index.concepts.get(AS_WRITTEN + written)
        if concept is None:
            alone = self._whole(units, both) or self._mended(units, both)
        else:
            alone = Reading(units, self._codes(concept, both, EXACT_SCORE), True)
        return (site_units and self._at_linked_site(units, site_units, alone)) or alone or self._core(units, both)

    def _at_linked_site(self, units: Units, site: Units, alone: Reading | None) -> Reading | None:
        both = site + units  # type: ignore[operator]
        if alone is None:  # Unknown words may describe the finding: "cavitating mass".
            units = next(
                (units[start:] for start in range(len(units)) if self._grammar.is_finding(units[start:])), units
            )
        reading = self._by_site(units, both, site)
        if reading and alone and alone.codes and self._grammar.has_site(units):
            # A term that has a site of its own can be narrowed by another, but not moved.
            return reading if reading.codes and reading.codes[0].code[:3] == alone.codes[0].code[:3] else None
        return reading

    def questions(self, readings: Sequence[Reading]) -> tuple[list[str], list[int]]:
        """The classifier's queries, and the category that the lists hint at for each."""
        categories, spelling = self._index.categories, self._spelling
        hints = [categories.get(category_of(codes[0].code), -1) if codes else -1 for _, codes, _ in readings]
        return [spelling.separator.join(spelling.without_loose(reading.units)) for reading in readings], hints

    def near_codes(self, term: int, units: Units, score: float) -> Codes:
        return self._codes(self._index.term_concepts[term], units, score)

    def supported_codes(self, term: int, units: Units, score: float) -> Codes:
        """A near term's codes if the text has all its words, and otherwise no more than its category."""
        index, codes = self._index, self.near_codes(term, units, score)
        words = tuple(index.terms[term].split()) if self._spelling.separator else index.terms[term]
        if self._grammar.depends_on_site(words):  # The unknown rest may well be a site, and then the category differs.
            return ()
        if set(units).issuperset(words):
            return codes
        if not index.bundled_system:
            return ()
        category = category_of(codes[0].code)
        name = index.names[index.titles[category]] if category in index.titles else None
        return (Code(codes[0].system, category, name, score),)

    def _whole(self, units: Units, sides: Units) -> Reading | None:
        concepts, key = self._index.concepts, self._spelling.key
        if (concept := concepts.get(key(units))) is not None:
            return Reading(units, self._codes(concept, sides, EXACT_SCORE), True)
        bare = self._spelling.without_loose(units)
        concept = None if len(bare) == len(units) else concepts.get(key(bare)) if bare else ABSTAIN
        # A side may be part of a site, as in "right lower quadrant pain", so then the grammar goes first.
        if (concept is None or not _SIDES.isdisjoint(units)) and (reading := self._by_site(units, sides)):
            return reading
        return None if concept is None else Reading(units, self._codes(concept, sides, REWORDED_SCORE), True)

    def _by_site(self, units: Units, sides: Units, site: Units = "") -> Reading | None:
        index = self._index
        if (found := self._grammar.code(units, site)) is None:
            return None
        code, name = found
        if code == NO_CODE and not site:
            return None
        if code == NO_CODE or not index.bundled_system:
            codes: Codes = ()
        elif index.sided:
            codes = self._codes(index.titles[code], sides, PARTIAL_SCORE)
        else:
            codes = (Code(index.bundled_system, code, name, PARTIAL_SCORE),)
        # A user's dictionary may follow other conventions than our table.
        return Reading(sides if site else units, codes, not index.n_user_concepts)

    def _mended(self, units: Units, sides: Units) -> Reading | None:
        """Read an English term that has a misspelt word, or a space too many: "heart burn"."""
        if not self._index.typos:
            return None
        mended = tuple(map(self._mend, units))
        reading = self._whole(mended, sides) if mended != units else None
        if not reading and len(units) == 2 and min(map(len, units)) > 2:
            reading = self._whole(("".join(units),), sides)
        return reading and reading._replace(codes=rescored(reading.codes, PARTIAL_SCORE))

    def _core(self, units: Units, sides: Units) -> Reading:
        bare = self._spelling.without_loose(units)
        for core in self._grammar.cores(bare):
            if (concept := self._index.concepts.get(self._spelling.key(core))) is not None:
                is_safe = self._extra_units.issuperset(set(bare).difference(core)) and not self._index.n_user_concepts
                return Reading(units, self._codes(concept, sides, PARTIAL_SCORE), is_safe or concept == ABSTAIN)
        return Reading(units, () if self._index.n_user_concepts else self._head_codes(bare, sides), False)

    def _head_codes(self, units: Units, sides: Units) -> Codes:
        """The codes of the longest term that ends this one: "explosive diarrhea" is diarrhea."""
        for start in range(max(len(units) - MAX_HEAD_LENGTH, 1), len(units) - (not self._spelling.separator)):
            head = units[start:]
            if (concept := self._index.concepts.get(self._spelling.key(head))) is not None:
                is_cut_word = isinstance(units, str) and units[start - 1 : start + 1].isascii()
                return (
                    ()
                    if is_cut_word or self._grammar.depends_on_site(head)
                    else self._codes(concept, sides, PARTIAL_SCORE)
                )
        return ()

    def _codes(self, concept: int, units: Units, score: float) -> Codes:
        index = self._index
        if concept == ABSTAIN:
            return ()
        if concept < index.n_user_concepts:
            codes = index.codes[concept].split(",") if index.bundled_system else [index.codes[concept]]
            return tuple(Code(index.user_system, code, index.names[concept], score) for code in codes)
        if index.sided and (sides := _SIDES.intersection(units)):
            side = next(iter(sides)) if len(sides) == 1 else "bilateral"
            concept = index.sided.get(f"{index.codes[concept]} {side}", concept)
        return (Code(index.bundled_system, index.codes[concept], index.names[concept], score),)


def distinct(codes: list[Code]) -> Codes:
    first: dict[str, Code] = {}
    for code in codes:
        first.setdefault(code.code, code)
    return tuple(first.values())


def rescored(codes: Codes, score: float) -> Codes:
    return tuple(Code(code.system, code.code, code.name, score) for code in codes)
