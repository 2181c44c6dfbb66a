"""Read other annotation schemes' names for context as ours, where the meaning is the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from anamnex.document import CONTEXT_FIELDS, NEGATIVE_CONTEXT, Document, derived_modality, has_derived_modality
from anamnex.schema import NEUTRAL_VALUES

# The value of a flag that is set, and of a corpus's own field on a mention that lacks it.
FLAG, UNMARKED = "true", "unmarked"

_NEUTRAL = dict(zip(CONTEXT_FIELDS, NEUTRAL_VALUES, strict=True))
_ASSERTIONS = {
    "present": "present positive pos affirmed",
    "absent": "absent negative neg negated",
    "possible": "possible uncertain suspicious suspected speculated",
    "conditional": "conditional hypothetical",
    "generic": "generic general",
    "allergen": "allergen",
}
_SUBJECTS = {"patient": "patient", "family": "family family_member", "other": "other"}
_TIMES = {"current": "current recent", "past": "past historical history", "resolved": "resolved"}
_SYNONYMS = {
    (name, synonym): (field, value)
    for names, field, values in [
        ("assertion certainty negation", "assertion", _ASSERTIONS),
        ("polarity", "assertion", {"present": "pos", "absent": "neg", "possible": "uncertain maybe_pos maybe_neg"}),
        ("negated negation", "assertion", {"absent": "true yes", "present": "false no"}),
        ("uncertain speculation speculated", "assertion", {"possible": "true yes"}),
        ("hypothetical conditional", "assertion", {"conditional": "true yes"}),
        ("generic", "assertion", {"generic": "true yes"}),
        ("subject experiencer", "subject", _SUBJECTS),
        ("family", "subject", {"family": "true yes"}),
        ("temporality", "temporality", _TIMES),
        ("historical", "temporality", {"past": "true yes"}),
        ("modality", "modality", {"positive": "positive", "negative": "negative"}),
    ]
    for name in names.split()
    for value, synonyms in values.items()
    for synonym in synonyms.split()
}
_MODALITY_TAGS = {"P": "positive", "N": "negative"}
# Of two flags on one mention, the later one here decides: "no sign of a possible stroke" is absent.
_STRENGTHS = {value: rank for rank, value in enumerate(["possible", "generic", "conditional", "absent"], 1)}


def standard_context(marks: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Turn a tool's attribute names and values into context fields. Those that we do not know stay as they are."""
    context: dict[str, str] = {}
    for name, value in marks:
        field, ours = _SYNONYMS.get((name.lower(), value.lower()), (name, value))
        if _STRENGTHS.get(ours, 0) >= _STRENGTHS.get(context.get(field, ""), 0):
            context[field] = ours
        if name == "certainty" and field == "assertion":
            context.setdefault("modality", derived_modality({field: ours}))
    if context.keys() >= NEGATIVE_CONTEXT.keys():
        context.setdefault("modality", derived_modality(context))
    return context


def standard_label(tag: str) -> tuple[str, dict[str, str]]:
    """The label and context of a tag. The Japanese paper's P and N are problems with a modality."""
    return ("problem", {"modality": _MODALITY_TAGS[tag]}) if tag in _MODALITY_TAGS else (tag, {})


def marked(context: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in context.items() if value != UNMARKED}


def editable(context: Mapping[str, str]) -> dict[str, str]:
    """The fields to show an annotator. A modality that follows from the others would go stale as they are corrected."""
    fields = marked(context)
    if has_derived_modality(fields):
        del fields["modality"]
    return fields


def may_leave_unmarked(files: Iterable[Path]) -> bool:
    """Annotation tools leave defaults unmarked. In JSONL, a field that is missing is unknown."""
    return any(file.suffix.lower() not in (".jsonl", ".ndjson", "") for file in files)


def with_unmarked_filled(documents: Sequence[Document]) -> list[Document]:
    """Give a value to mentions that annotators left alone because nothing was special about them.

    In a corpus that only ever marks `absent`, the rest is `present`. Left unknown, it would teach a model that
    everything is absent. A standard field whose neutral value does occur is taken to be unknown where it is missing.
    """
    values: dict[str, Counter[str]] = defaultdict(Counter)
    fields_of = defaultdict(set)
    for mention in (mention for document in documents for mention in document.mentions):
        for name, value in mention.context.items():
            values[name][value] += 1
            fields_of[mention.label].add(name)
    defaults = {
        label: {
            name: _NEUTRAL.get(name, UNMARKED)
            for name in sorted(names)
            if not values[name][_NEUTRAL.get(name, UNMARKED)]
        }
        for label, names in fields_of.items()
    }
    return [
        document.replace(
            mentions=tuple(
                m.with_context(defaults[m.label] | m.context) if defaults.get(m.label) else m for m in document.mentions
            )
        )
        for document in documents
    ]
