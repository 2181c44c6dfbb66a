"""Make new notes from the clauses of written ones, so that a cue learns to stop at its own clause or list item."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from anamnex.document import Document
from anamnex.labels import CUE_VALUES
from data.corpus.edits import cut_out, strung

_BREAK = re.compile(r"(?<!\d)[,;.] |[，；。．]|[.。．]?(?:\n|$)|(?<=[ぁ-ん])、")
_MARKER = re.compile(r"\s*(?:[-*•・#]|\d+[.)、])?\s*")
# A header or a form's field governs what follows it, and an open bracket belongs to more than its clause.
_NOT_ALONE = re.compile(r"[:：?？()（）\[\]【】\"“”「」]|^(?:and|or|nor|which|who)\b", re.IGNORECASE)
_MAX_CHARACTERS = {"en": 70, "zh": 24, "ja": 28}
_BULLETS = ["{}. ", "{}. ", "{}) ", "- ", "* ", "# ", "#{} ", "・", "({}) "]
_COMMAS = {"en": [", ", ", ", "; "], "zh": ["，", "，", "；", ","], "ja": ["、", "，", "。", " "]}


def clauses_in(documents: Sequence[Document]) -> list[Document]:
    """The clauses that have an entity, and that hold all its attributes and whatever sets its context."""
    return [clause for document in documents for clause in _clauses(document) if _stands_alone(clause)]


def item_list(clauses: Sequence[Document], rng: random.Random) -> Document:
    """Unrelated items, as in a list of diagnoses."""
    items, bullet = rng.sample(clauses, rng.randint(2, 7)), rng.choice(_BULLETS)
    gap = rng.choice(["\n", "\n", "\n", "\n\n", " "] if "{}" in bullet else ["\n"])
    ending = rng.choice(["", "." if items[0].lang == "en" else "。"])
    return strung(items, [(ending + gap) * bool(n) + bullet.format(n + 1) for n in range(len(items))])


def run_on(clauses: Sequence[Document], rng: random.Random) -> Document:
    """Findings parted by commas, as in an examination. Only pairs that a reader could not take for one list."""
    items: list[Document] = []
    for clause in rng.sample(clauses, 12):
        if _is_finding(clause) and not (items and _could_be_one_list(items[-1], clause)):
            items.append(clause)
    items = items[: rng.randint(2, 5)] or [clauses[0]]
    return strung(items, ["", *[rng.choice(_COMMAS[str(items[0].lang)])] * (len(items) - 1)])


def _clauses(document: Document) -> Iterator[Document]:
    edges = [(0, 0), *(match.span() for match in _BREAK.finditer(document.text))]
    for (_, start), (end, _) in pairwise(edges):
        start = _MARKER.match(document.text, start).end()
        if 0 < end - start <= _MAX_CHARACTERS[str(document.lang)] and (clause := cut_out(document, start, end)):
            yield clause


def _stands_alone(clause: Document) -> bool:
    entities = [entity for entity in clause.entities if entity.assertion]
    for entity in entities:
        labels = {attribute.label for attribute in entity.attributes}
        has_its_cues = (
            (entity.assertion == "present" or labels & (CUE_VALUES.keys() - {"subject"}))
            and (entity.subject == "patient" or "subject" in labels)
            and (entity.temporality == "current" or labels & {"temporal", "change"})
        )
        if not has_its_cues:
            return False
    return bool(entities) and not _NOT_ALONE.search(clause.text)


def _is_finding(clause: Document) -> bool:
    """A relative, a time or an "if" does carry over a comma."""
    return all(
        entity.assertion in ("present", "absent") and (entity.subject, entity.temporality) == ("patient", "current")
        for entity in clause.entities
    )


def _could_be_one_list(first: Document, second: Document) -> bool:
    def denies(clause: Document) -> bool:
        return any(mention.label == "negation" for mention in clause.mentions)

    opens_bare = any(m.start == 0 and m.label != "negation" for m in second.mentions)
    ends_bare = any(m.end == len(first.text) and m.label not in ("negation", "value") for m in first.mentions)
    if first.lang == "ja":
        return ends_bare and denies(second)
    has_result = any(mention.label == "value" for mention in second.mentions)
    return denies(first) and opens_bare and not (denies(second) or has_result)
