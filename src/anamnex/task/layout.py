"""How a schema's mentions are laid out as tags.

Mentions that overlap go on different *chains*, each a tag sequence of its own. A chain has *slots*: a label that
it can tag, either whole or as a fragment, and perhaps with a context value folded in.
The linker joins fragments into discontinuous mentions.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from anamnex.document import Document, Mention, Span
from anamnex.schema import Schema
from anamnex.task.recipe import Recipe, Tagger

# A spare slot costs time on every token, so a label earns one only if this share of its mentions needs it.
_MIN_SPARE_SHARE, _MIN_SPARE_COUNT = 0.02, 3
_REACH_PERCENTILE = 99.7
_MAX_CHAINS = 4
Reach = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class Slot(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    label: str
    fragment: bool = False
    value: str = ""


class Layout(msgspec.Struct, frozen=True):
    """`reach` is, for each label that links, how many possible targets may lie between it and its own."""

    chains: tuple[tuple[Slot, ...], ...]
    reach: dict[str, Reach]
    folded_field: str | None = None


class Piece(NamedTuple):
    span: Span
    slot: Slot


def pieces_of(mention: Mention, folded_field: str | None = None) -> list[Piece]:
    value = mention.context.get(folded_field, "") if folded_field else ""
    return [Piece(span, Slot(mention.label, len(mention.spans) > 1, value)) for span in mention.spans]


def place(document: Document, layout: Layout) -> Iterator[tuple[Piece, int | None]]:
    """Give each piece the first chain that has its slot and room for it. Whole and longer pieces choose first."""
    chains = layout.chains
    taken = [bytearray(len(document.text)) for _ in chains]
    pieces = {piece for mention in document.mentions for piece in pieces_of(mention, layout.folded_field)}
    for piece in sorted(pieces, key=lambda p: (p.slot.fragment, p.span[0] - p.span[1], p)):
        start, end = piece.span
        free = (n for n, slots in enumerate(chains) if piece.slot in slots and not any(taken[n][start:end]))
        if (chain := next(free, None)) is not None:
            taken[chain][start:end] = b"\1" * (end - start)
        yield piece, chain


def narrowed(schema: Schema, recipe: Recipe) -> Schema:
    """The part of a schema that a recipe has the parts to predict."""
    kind = recipe.linker.kind
    context = {
        name: field for name, field in schema.context.items() if kind == "pairs" or name == recipe.tagger.folded_field
    }
    return msgspec.structs.replace(schema, links=() if kind == "none" else schema.links, context=context)


def infer_layout(documents: Sequence[Document], schema: Schema, tagger: Tagger) -> Layout:
    reach = _infer_reach(documents, schema)
    if (folded := tagger.folded_field) in schema.context:
        slots = {piece.slot for d in documents for mention in d.mentions for piece in pieces_of(mention, folded)}
        return Layout((tuple(sorted(s for s in slots if not s.fragment and s.label in schema.labels)),), reach, folded)
    if not tagger.overlaps:
        return Layout((tuple(map(Slot, schema.labels)),), reach)
    counts = Counter(mention.label for document in documents for mention in document.mentions)
    thresholds = {label: max(_MIN_SPARE_COUNT, _MIN_SPARE_SHARE * counts[label]) for label in schema.labels}

    def crowded_out(chains: list[tuple[Slot, ...]]) -> tuple[Slot, ...]:
        misfits = Counter(
            piece.slot for d in documents for piece, chain in place(d, Layout(tuple(chains), {})) if chain is None
        )
        return tuple(sorted(slot for slot, count in misfits.items() if count >= thresholds.get(slot.label, np.inf)))

    chains = [tuple(map(Slot, schema.labels))]
    if schema.entities and any(not slot.fragment and slot.label in schema.attributes for slot in crowded_out(chains)):
        chains = [tuple(map(Slot, schema.entities)), tuple(map(Slot, schema.attributes))]
    while len(chains) < _MAX_CHAINS and (spare := crowded_out(chains)):
        chains.append(spare)
    return Layout(tuple(chains), reach)


def _infer_reach(documents: Sequence[Document], schema: Schema) -> dict[str, int]:
    legal = defaultdict(set)
    for link in schema.links:
        legal[link.source].add(link.target)
    skipped = defaultdict(list)
    for document in documents:
        by_id = {mention.id: mention for mention in document.mentions}
        starts = {
            source: np.sort([mention.start for mention in document.mentions if mention.label in targets])
            for source, targets in legal.items()
        }
        for relation in document.relations:
            source, target = by_id[relation.source], by_id[relation.target]
            if source.label in legal:
                low, high = starts[source.label].searchsorted(sorted((source.start, target.start)))
                skipped[source.label].append(high - low)
    return {label: int(np.percentile(skipped[label] or [4], _REACH_PERCENTILE)) + 2 for label in sorted(legal)}
