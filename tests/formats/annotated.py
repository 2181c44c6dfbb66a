"""Annotated notes built by rule, so that tests of writers do not depend on a model."""

from itertools import product

from anamnex import Code, Document, Mention, Relation
from anamnex.labels import ENTITY_LABELS

ASSERTIONS = ("present", "absent", "possible", "conditional", "generic", "allergen")
CONTEXTS = list(product(ENTITY_LABELS, ASSERTIONS, ("patient", "family", "other"), ("current", "past", "resolved")))
ASTHMA = (Code("ICD-10-CM", "J45.909", "Unspecified asthma, uncomplicated", 1.0), Code("ICD-10-CM", "J44.9"))


def note(words, label="problem", *, attributes=(), note_id="1", before="", after=".", **fields):
    """One entity, then its attributes, each given as (label, words) or (label, words, quantity)."""
    context = {"assertion": "present", "subject": "patient", "temporality": "current"}
    text = before + words
    mentions = [Mention("T1", label, ((len(before), len(text)),), **context | fields)]
    for kind, its_words, *quantity in attributes:
        span = (len(text) + 1, len(text := f"{text} {its_words}"))
        mentions.append(Mention(f"T{len(mentions) + 1}", kind, (span,), quantity=next(iter(quantity), None)))
    relations = tuple(Relation("attrOf", mention.id, "T1") for mention in mentions[1:])
    return Document(id=note_id, lang="en", text=text + after, mentions=tuple(mentions), relations=relations).checked()


def every_context():
    return [
        note("asthma", label, note_id=str(number), assertion=assertion, subject=subject, temporality=time, codes=ASTHMA)
        for number, (label, assertion, subject, time) in enumerate(CONTEXTS)
    ]
