"""What a model knows: its labels, the legal links between them, and the context fields."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from anamnex.document import Document
from anamnex.labels import ATTRIBUTE_LABELS, NEUTRAL_VALUES, has_derived_modality

_DERIVED_SHARE = 0.8


class Link(msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True):
    label: str
    source: str
    target: str


class Field(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A context field: its values, and the labels that carry it."""

    values: tuple[str, ...]
    labels: tuple[str, ...]


class Schema(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    entities: tuple[str, ...]
    attributes: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    context: dict[str, Field] = {}

    def __post_init__(self) -> None:
        used = {label for link in self.links for label in (link.source, link.target)}
        used.update(label for field in self.context.values() for label in field.labels)
        if unknown := used - set(self.labels):
            raise ValueError(f"'{min(unknown)}' is used but is not among the entities or attributes")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.entities + self.attributes

    @property
    def relations(self) -> tuple[str, ...]:
        return tuple(sorted({link.label for link in self.links}))


def infer_schema(documents: Iterable[Document]) -> Schema:
    labels: Counter[str] = Counter()
    links: set[Link] = set()
    values: dict[str, Counter[str]] = defaultdict(Counter)
    carriers: dict[str, set[str]] = defaultdict(set)
    n_derivable = 0
    for document in documents:
        label_of = {mention.id: mention.label for mention in document.mentions}
        labels.update(label_of.values())
        links.update(Link(r.label, label_of[r.source], label_of[r.target]) for r in document.relations)
        for mention in document.mentions:
            n_derivable += has_derived_modality(mention.context)
            for name, value in mention.context.items():
                values[name][value] += 1
                carriers[name].add(mention.label)
    # Corrected pre-annotations still carry our own modality, stale in places. Learning it would let it
    # contradict the rest.
    if n_derivable >= _DERIVED_SHARE * values["modality"].total():
        del values["modality"]
    targets = {link.target for link in links}
    attributes = ({link.source for link in links} - targets) | (labels.keys() & set(ATTRIBUTE_LABELS))
    return Schema(
        entities=tuple(label for label, _ in labels.most_common() if label not in attributes),
        attributes=tuple(sorted(attributes)),
        links=tuple(sorted(links)),
        context={name: Field(_neutral_first(values[name]), tuple(sorted(carriers[name]))) for name in sorted(values)},
    )


def _neutral_first(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(values, key=lambda value: (value not in NEUTRAL_VALUES, value)))
