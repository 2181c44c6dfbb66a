"""What a note says of an entity, as a value to sort by and in words for a reader."""

import msgspec

from anamnex.document import Document, Entity
from anamnex.schema import CUE_VALUES

TYPE_NAMES = {"labtest": "test"}
ATTRIBUTE_NAMES = {"body": "site", "temporal": "when", "dosage": "dose", "subject": "who", "conditional": "condition"}
_ASSERTIONS = {"conditional": "hypothetical", "generic": "general remark", "allergen": "allergy"}
_SUBJECTS = {"family": "relative", "other": "someone else"}


def with_cued_context(document: Document) -> Document:
    """Fill in the context of entities that have cues but no context fields, as in many annotated corpora."""
    labels = {mention.id: mention.label for mention in document.mentions if mention.label in CUE_VALUES}
    cued: dict[str, dict[str, str]] = {}
    for relation in document.relations:
        if relation.source in labels:
            field, values = CUE_VALUES[labels[relation.source]]
            cued.setdefault(relation.target, {})[field] = values[0]
    mentions = tuple(
        msgspec.structs.replace(mention, **{k: v for k, v in cued[mention.id].items() if not getattr(mention, k)})
        if mention.id in cued and not (mention.assertion and mention.subject)
        else mention
        for mention in document.mentions
    )
    return document.replace(mentions=mentions)


def assertion_of(entity: Entity) -> str:
    """The entity's assertion. A model that knows only P/N gives `negative`, which does not say why."""
    return entity.assertion or ("negative" if entity.modality == "negative" else "present")


def status_words(entity: Entity) -> str:
    """Such as "absent", "past" or "relative: present"."""
    assertion = assertion_of(entity)
    words = [_ASSERTIONS.get(assertion, assertion)]
    if entity.temporality not in (None, "current"):
        words = [*([] if assertion == "present" else words), str(entity.temporality)]
    if entity.subject not in (None, "patient"):
        words[0] = f"{_SUBJECTS.get(str(entity.subject), entity.subject)}: {words[0]}"
    return ", ".join(words)
