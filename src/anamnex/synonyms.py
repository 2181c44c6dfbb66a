"""Read other annotation schemes' names for context as ours, where the meaning is the same."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from anamnex.labels import NEGATIVE_CONTEXT, NEUTRAL_VALUES, derived_modality

# The value of a flag that is set, and of a corpus's own field on a mention that lacks it.
FLAG, UNMARKED = "true", "unmarked"
_ASSERTIONS = {
    "present": "present positive pos affirmed",
    "absent": "absent negative neg negated",
    "possible": "possible uncertain suspicious suspected speculated",
    "conditional": "conditional hypothetical",
    "generic": "generic general",
    "allergen": "allergen",
}
_SUBJECTS = {"patient": "patient", "family": "family family_member familymember", "other": "other"}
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
# A corpus's own field stays its own. These still say plainly how an entity stands.
_STATUS_FIELDS = "status state presence existence polarity factuality 状态 状態".split()
_DENIALS = "negated denied ruledout isnegated 否定 否认 否認".split()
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


def implied_context(context: Mapping[str, str]) -> dict[str, str]:
    """What a corpus's own fields and spellings, such as `Status=Denied`, say of assertion, subject and temporality.

    A value that it gives for one of those three is kept, since it may draw a finer line than ours, unless it
    is ours in another spelling or says that nothing is special.
    """
    marks, given = [], {}
    for written_name, written_value in context.items():
        name, value = plain_name(written_name), plain_name(written_value)
        if written_name in NEGATIVE_CONTEXT:
            _, ours = _SYNONYMS.get((name, value), (name, written_value))
            given[name] = ours if ours in (value, *NEUTRAL_VALUES) else written_value
        elif value in _DENIALS or (name in (*_DENIALS, "neg", "absent") and value in (FLAG, "yes")):
            marks.append(("assertion", "absent"))
        elif name in _STATUS_FIELDS:
            marks += [_SYNONYMS[field, value] for field in NEGATIVE_CONTEXT if (field, value) in _SYNONYMS]
        elif (name, value) in _SYNONYMS:
            marks.append(_SYNONYMS[name, value])
    return {name: value for name, value in standard_context(marks).items() if name in NEGATIVE_CONTEXT} | given


def standard_label(tag: str) -> tuple[str, dict[str, str]]:
    """The label and context of a tag. The Japanese paper's P and N are problems with a modality."""
    return ("problem", {"modality": _MODALITY_TAGS[tag]}) if tag in _MODALITY_TAGS else (tag, {})


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """The name without regard to case, width, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
