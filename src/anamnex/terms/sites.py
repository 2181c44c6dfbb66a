"""Code a finding by its body site: "swelling of the left calf", 右肺上叶结节, お腹が痛い."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from anamnex.terms.lists import NO_CODE, read_list, split_terms
from anamnex.terms.spelling import Units, load_spelling, plain
from anamnex.text.language import LANGUAGES

_LATIN_PAIR = re.compile("[a-z]{2}")  # A word is not cut within.


class Site(NamedTuple):
    name: str
    lineage: tuple[str, ...]  # its own id, then those of the sites that it is part of
    is_one_character: bool = False


class Finding(NamedTuple):
    name: str
    codes: dict[str, str]  # by site id


class SiteGrammar:
    """Reads a term as sites, one finding and modifiers, from `lists/sites.tsv` and `lists/findings.tsv`."""

    def __init__(self, lang: str) -> None:
        spelling, column = load_spelling(lang), LANGUAGES.index(lang)
        self._separator = spelling.separator
        words: list[tuple[list[str], Site | Finding | None]] = [(spelling.modifiers, None)]
        rows = read_list("sites")
        parents = {row[0]: row[1].split() for row in rows}
        for site_id, _, *cells in rows:
            names, lineage = split_terms(cells[column]), _lineage(site_id, parents)
            words += [([name], Site(names[0], lineage, len(name) == 1)) for name in names]
        for *cells, table in read_list("findings"):
            names = split_terms(cells[column])
            pairs = (cell.split(":") for cell in table.split())
            words.append((names, Finding(names[0], {site: code.split("/")[-(lang == "en")] for site, code in pairs})))
        self._words = {
            units: meaning for names, meaning in words for name in names if (units := spelling.units(plain(name)))
        }
        self._longest = {units[0]: len(units) for units in sorted(self._words, key=len)}

    def code(self, units: Units, linked_site: Units = "") -> tuple[str, str] | None:
        """The code and a name for a term that is wholly a finding, its site and modifiers.

        A linked site is known to be one, so its unknown words are passed over.
        """
        words = self._read(units)
        if not words or words[-1][0] < len(units):
            return None
        site, finding = None, None
        for _, meaning in self._read(linked_site, strictly=False) + words if linked_site else words:
            if isinstance(meaning, Finding):
                if finding is not None and finding is not meaning:
                    return None
                finding = meaning
            elif meaning:
                if finding and not self._separator:  # The finding ends a Chinese or Japanese phrase.
                    return None
                site = _narrowed(site, meaning) if site else meaning
        if not site or not finding:
            return None
        code = next((finding.codes[part] for part in site.lineage if part in finding.codes), NO_CODE)
        return code, f"{site.name}{self._separator}{finding.name}"

    def cores(self, units: Units) -> Iterator[Units]:
        """What is left of a term as sites and modifiers are taken off its ends, longest first."""
        starts = [0]
        for position, meaning in self._read(units):
            if isinstance(meaning, Finding):
                break
            starts.append(position)
        ends = [len(units)]
        for end in range(len(units) - 1, 0, -1):
            if any(self._is_detail(units[end:later]) for later in ends):
                ends.append(end)
            elif ends[-1] - end > 3:
                break
        spans = [(start - end, start, end) for start in starts for end in ends if start < end]
        for _, start, end in sorted(spans)[1:]:
            core = units[start:end]
            if isinstance(units, str) and any(_LATIN_PAIR.match(units, cut - 1) for cut in (start, end) if cut):
                continue
            # A finding means something else at each site, so it may lose modifiers but no site.
            if not (self.depends_on_site(core) and (self.has_site(units[:start]) or self.has_site(units[end:]))):
                yield core

    def is_finding(self, units: Units) -> bool:
        return isinstance(self._words.get(units), Finding)

    def depends_on_site(self, units: Units) -> bool:
        return isinstance(finding := self._words.get(units), Finding) and len(finding.codes) > 1

    def has_site(self, units: Units) -> bool:
        return any(isinstance(meaning, Site) for _, meaning in self._read(units))

    def _is_detail(self, units: Units) -> bool:
        # A site that ends a Chinese or Japanese term is seldom a detail of it.
        return (meaning := self._words.get(units, False)) is None or (
            isinstance(meaning, Site) and bool(self._separator)
        )

    def _read(self, units: Units, *, strictly: bool = True) -> list[tuple[int, Site | Finding | None]]:
        """The end and meaning of each longest known word from the left; if `strictly`, up to the first unknown one."""
        start, size, words, found = 0, len(units), self._words, []
        while start < size:
            end = min(start + self._longest.get(units[start], 0), size)
            while end > start and units[start:end] not in words:
                end -= 1
            if end > start:
                found.append((end, words[units[start:end]]))
            elif strictly:
                break
            start = end if end > start else start + 1
        return found


@cache
def load_grammar(lang: str) -> SiteGrammar:
    return SiteGrammar(lang)


def _lineage(site_id: str, parents: dict[str, list[str]]) -> tuple[str, ...]:
    lineage = [site_id]
    for part in lineage:
        lineage += [parent for parent in parents[part] if parent not in lineage]
    return _broadest_last(lineage)


def _narrowed(earlier: Site, later: Site) -> Site:
    """The later site is the head ("axillary lymph node"), unless it is a whole ("knee joint") or a part (肱骨头)."""
    if later.lineage[0] in earlier.lineage or (later.is_one_character and earlier.lineage[0] not in later.lineage):
        return earlier
    return Site(later.name, _broadest_last([*later.lineage, *earlier.lineage]))


def _broadest_last(lineage: list[str]) -> tuple[str, ...]:
    return tuple(sorted(lineage, key=lambda part: (part == "any", part == "surface")))
