"""Annotators mark only what is special. Fill in the rest on reading, and leave it out on writing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from anamnex.document import Document, Mention
from anamnex.labels import CONTEXT_FIELDS, NEUTRAL_VALUES, has_derived_modality
from anamnex.synonyms import UNMARKED

_NEUTRAL = dict(zip(CONTEXT_FIELDS, NEUTRAL_VALUES, strict=True))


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


def with_unmarked_filled(documents: Sequence[Document], *, keeps_unknown: bool = False) -> list[Document]:
    """Give a value to mentions that annotators left alone because nothing was special about them.

    In a corpus that only ever marks `absent`, the rest is `present`. Left unknown, it would teach a model that
    everything is absent. A standard field whose neutral value does occur is taken to be unknown where it is missing.
    With `keeps_unknown`, so is a corpus's own field that has several values.
    """
    values: dict[str, Counter[str]] = defaultdict(Counter)
    fields_of = defaultdict(set)
    for mention in (mention for document in documents for mention in document.mentions):
        for name, value in mention.context.items():
            values[name][value] += 1
            fields_of[mention.label].add(name)
    fillers = {
        name: filler
        for name, counts in sorted(values.items())
        if (filler := _NEUTRAL.get(name, UNMARKED)) not in counts
        and not (keeps_unknown and name not in _NEUTRAL and len(counts) > 1)
    }
    if not fillers:
        return list(documents)
    defaults = {label: {name: fillers[name] for name in fillers if name in names} for label, names in fields_of.items()}

    def filled(mention: Mention) -> Mention:
        return mention.with_context(defaults[mention.label] | mention.context) if mention.label in defaults else mention

    return [document.replace(mentions=tuple(map(filled, document.mentions))) for document in documents]
