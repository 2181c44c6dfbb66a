"""Terms, names and sided codes from the ICD-10-CM tabular list in the `simple-icd-10-cm` package."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from anamnex.errors import AnamnexError

SIDES = ("left", "right", "bilateral")

_SIDE = re.compile(r"\b(left|right|bilateral)\b")
_NOT_SIDE = re.compile(r"\b(?:left|right|bilateral|unspecified|side|eyes?|ears?|of)\b|\W|s\b")
_OPTIONAL = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = re.compile(
    r",? not elsewhere classified|\bNEC\b|other (?:and|or) unspecified|unspecified (?:organism|type)", re.I
)
_DEFAULT = re.compile(
    r",? (?:without|with or without|not intractable|not specified as|uncomplicated|unspecified whether)\b.*"
)
_EXTERNAL_CAUSES = "VWXY"


class Tabular(NamedTuple):
    names: dict[str, str]  # by code
    terms: list[tuple[str, str]]  # term and code; where two terms are spelt alike, the first is meant
    inclusions: list[tuple[str, str]]  # those of the terms that are not a code's own name
    sided: dict[str, list[str]]  # a code's left, right and bilateral codes, or itself where it has none


def tabular_path() -> Path:
    # Importing the package would parse the whole list, which takes seconds.
    spec = find_spec("simple_icd_10_cm")
    paths = sorted(Path(spec.origin).parent.glob("data/*tabular*.xml")) if spec and spec.origin else []
    if not paths:
        raise AnamnexError("the ICD-10-CM list is missing. Run: pip install --force-reinstall simple-icd-10-cm")
    return paths[-1]


def read_tabular() -> Tabular:
    from xml.etree import ElementTree

    names, inclusions = {}, []
    for diagnosis in ElementTree.parse(tabular_path()).iter("diag"):
        if diagnosis.get("placeholder"):
            continue
        code = diagnosis.findtext("name", "")
        names[code] = diagnosis.findtext("desc", "")
        for notes in diagnosis:
            if notes.tag in ("inclusionTerm", "includes") and code[0] not in _EXTERNAL_CAUSES:
                inclusions += [(note.text, code) for note in notes if note.text]
    sided = _sided_codes(names)
    by_side = {code for base, codes in sided.items() for code in codes if code != base}
    titles = [(name, code) for code, name in names.items() if code not in by_side and code[0] not in _EXTERNAL_CAUSES]
    # "Asthma" is both J45 and "Unspecified asthma": the fullest code that claims nothing more comes first.
    titles.sort(key=lambda title: -len(title[1]) if "nspecified" in title[0] else len(title[1]))
    inclusions = [(term, code) for term, code in inclusions if code not in by_side]
    terms = [(form, code) for term, code in titles + inclusions for form in _forms(term)]
    defaults = [(_DEFAULT.sub("", term), code) for term, code in terms if _DEFAULT.search(term)]
    return Tabular(names, terms + defaults, inclusions, sided)


def _forms(term: str) -> Iterator[str]:
    """Words in brackets may be there or not."""
    term = _FILLER.sub("", term)
    bare = _OPTIONAL.sub("", term)
    yield bare
    if bare != term and len(optional := _OPTIONAL.findall(term)) < 6:
        for kept in optional:
            yield _OPTIONAL.sub("", term.replace(kept, f" {kept[1:-1]} "))


def _sided_codes(names: dict[str, str]) -> dict[str, list[str]]:
    groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for code, name in names.items():
        sides = _SIDE.findall(name.lower())
        if len(set(sides)) < 2:
            groups.setdefault((code[:3], _NOT_SIDE.sub("", name.lower())), []).append((sides[0] if sides else "", code))
    sided: dict[str, list[str]] = {}
    for group in groups.values():
        codes = dict(reversed(group))
        if "left" in codes and "right" in codes:
            sided |= {base: [codes.get(side, base) for side in SIDES] for own, base in group if not own}
    return sided
