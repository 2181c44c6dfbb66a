"""Everything that a coder looks terms up in, built from the bundled lists and a user's dictionary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anamnex.terms import icd10cm
from anamnex.terms.classifier import CHARACTER_ORDERS, WORD_ORDERS, Classifier, train_classifier
from anamnex.terms.dictionary import Entry, is_icd10
from anamnex.terms.lists import NO_CODE, read_list, split_terms
from anamnex.terms.spelling import load_spelling, plain
from anamnex.terms.typos import index_typos

ABSTAIN = -1
AS_WRITTEN = "="  # starts the key of a term that differs from another only in its spelling


class Index(NamedTuple):
    """A concept is a code under one name. Concepts are numbered, those of the user's dictionary first."""

    codes: list[str]  # by concept; several codes are joined by commas
    names: list[str]  # by concept
    n_user_concepts: int
    user_system: str
    bundled_system: str  # empty if the dictionary has codes of its own, which must not be mixed with ICD-10
    concepts: dict[str, int]  # by the key of a term
    titles: dict[str, int]  # the concept that names a whole code
    sided: dict[str, int]  # by code and side
    typos: dict[str, str]
    terms: list[str]  # for fuzzy matching
    term_concepts: list[int]
    categories: dict[str, int]  # their numbers in the classifier
    classifier: Classifier


def category_of(code: str) -> str:
    return code[:3] if is_icd10(code) else code


def build_index(lang: str, entries: Sequence[Entry] = (), system: str = "", held_out: Iterable[str] = ()) -> Index:
    """Index a user's entries ahead of the bundled terms. Benchmarks leave `held_out` terms out of both."""
    builder = _Builder(lang, held_out)
    uncoded = [entry.term for entry in entries if not entry.code]
    for term, code, name in entries:
        if code:
            builder.add(term, builder.concept(code, name))
    for (code, name), concept in builder.numbers.items():
        if "," not in code:  # A standard name is a term too, unless it stands for a list.
            builder.add(name, concept)
    n_user_concepts = len(builder.numbers)
    with_icd10 = 2 * sum(is_icd10(code) for code, _ in builder.numbers) >= n_user_concepts
    tabular = icd10cm.read_tabular() if lang == "en" and with_icd10 else icd10cm.Tabular({}, [], [], {})
    titles = {code: builder.concept(code, name) for code, name in tabular.names.items()}

    for code, *cells in read_list(lang):
        terms = split_terms("|".join(cells).rstrip("|"))
        # Our synonyms of a term lead to the code that the user's dictionary gives it.
        concept = builder.concepts.get(builder.key(terms[0]), n_user_concepts)
        if code == NO_CODE:
            concept = ABSTAIN
        elif not 0 <= concept < n_user_concepts:
            if not with_icd10:
                continue
            concept = titles[code] if lang == "en" else builder.concept(code, terms[0])
            if lang != "en" and code[3:] in ("", ".9"):
                titles.setdefault(code[:3], concept)
        for term in terms:
            builder.add(term, concept)
    everyday_words = " ".join(builder.terms).split()
    for term, code in tabular.terms:
        builder.add(term, titles[code], by_spelling=False)
    for term in uncoded:
        builder.add(term, ABSTAIN)
    if lang != "en" and with_icd10:
        _add_english(builder)

    codes, names = [code for code, _ in builder.numbers], [name for _, name in builder.numbers]
    categories: dict[str, int] = {}
    labels = [categories.setdefault(category_of(codes[concept]), len(categories)) for concept in builder.terms.values()]
    orders = WORD_ORDERS if lang == "en" else CHARACTER_ORDERS
    return Index(
        codes=codes,
        names=names,
        n_user_concepts=n_user_concepts,
        user_system="ICD-10" if with_icd10 else system,
        bundled_system=("ICD-10-CM" if lang == "en" else "ICD-10") if with_icd10 else "",
        concepts=builder.concepts,
        titles=titles,
        sided={
            f"{base} {side}": titles[code]
            for base, by_side in tabular.sided.items()
            for side, code in zip(icd10cm.SIDES, by_side, strict=True)
        },
        typos=index_typos(everyday_words, " ".join(builder.terms).split()) if lang == "en" else {},
        terms=list(builder.terms),
        term_concepts=list(builder.terms.values()),
        categories=categories,
        classifier=train_classifier(list(builder.terms), np.array(labels, np.int32), orders),
    )


class _Builder:
    def __init__(self, lang: str, held_out: Iterable[str]) -> None:
        self.spelling = load_spelling(lang)
        self.seen = set(map(plain, held_out))
        self.numbers: dict[tuple[str, str], int] = {}
        self.concepts: dict[str, int] = {}
        self.terms: dict[str, int] = {}

    def key(self, term: str) -> str:
        return self.spelling.key(self.spelling.units(plain(term)))

    def concept(self, code: str, name: str) -> int:
        return self.numbers.setdefault((code, name), len(self.numbers))

    def add(self, term: str, concept: int, *, by_spelling: bool = True) -> None:
        """Index a term. One that is already there keeps its concept."""
        written = plain(term)
        if written in self.seen:
            return
        self.seen.add(written)
        units = self.spelling.units(written)
        key = self.spelling.key(units)
        if key and key not in self.concepts:
            self.concepts[key] = concept
            if concept != ABSTAIN:
                self.terms[self.spelling.separator.join(units)] = concept
        elif by_spelling and self.concepts.get(key) != concept:
            self.concepts[AS_WRITTEN + written] = concept


def _add_english(builder: _Builder) -> None:
    """Chinese and Japanese notes borrow English terms. Only the category carries over from ICD-10-CM."""
    categories = {code[:3] for code, _ in builder.numbers}
    for code, cell in read_list("en"):
        terms = split_terms(cell)
        for term in terms if code[:3] in categories else ():
            if (key := builder.key(term)) not in builder.concepts and len(key) > 2:
                builder.concepts[key] = builder.concept(code[:3], terms[0])
