"""What a note says of an entity, as a value to sort by and in words for a reader."""

from anamnex.document import Entity

TYPE_NAMES = {"labtest": "test"}
ATTRIBUTE_NAMES = {"body": "site", "temporal": "when", "dosage": "dose", "subject": "who", "conditional": "condition"}
_ASSERTIONS = {"conditional": "hypothetical", "generic": "general remark", "allergen": "allergy"}
_SUBJECTS = {"family": "relative", "other": "someone else"}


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
