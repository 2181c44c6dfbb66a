"""The labels and context fields of the bundled models, and how they bear on each other."""

from collections.abc import Mapping

ENTITY_LABELS = ("problem", "labtest", "procedure", "medicine")
ATTRIBUTE_LABELS = (
    "negation", "uncertain", "conditional", "generic", "subject", "body",
    "severity", "change", "temporal", "value", "dosage", "route",
)  # fmt: skip
CONTEXT_FIELDS = ("assertion", "subject", "temporality", "modality")
NEUTRAL_VALUES = ("present", "patient", "current", "positive")
NEGATIVE_CONTEXT = {
    "assertion": ("absent", "conditional", "generic", "allergen"),
    "subject": ("family", "other"),
    "temporality": ("past", "resolved"),
}
# The values that each of the standard cue labels stands for. The first is what it means on its own.
CUE_VALUES = {
    "negation": ("assertion", ("absent",)),
    "uncertain": ("assertion", ("possible",)),
    "conditional": ("assertion", ("conditional", "allergen")),
    "generic": ("assertion", ("generic",)),
    "subject": ("subject", ("family", "other")),
}


def derived_modality(context: Mapping[str, str]) -> str:
    return "negative" if any(context.get(name) in values for name, values in NEGATIVE_CONTEXT.items()) else "positive"


def has_derived_modality(context: Mapping[str, str]) -> bool:
    """Whether the modality says nothing that the other three fields do not."""
    return context.keys() >= NEGATIVE_CONTEXT.keys() and context.get("modality") == derived_modality(context)
