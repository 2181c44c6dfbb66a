"""A schema and its layout as the index tables that training and decoding work with."""

from collections.abc import Sequence

import numpy as np

from anamnex.schema import Schema
from anamnex.task.batches import Batch
from anamnex.task.features.inputs import Inputs
from anamnex.task.layout import Layout, Slot
from anamnex.task.pairs import find_pairs
from anamnex.task.paths import between_inputs, tree_inputs
from anamnex.task.recipe import Recipe
from anamnex.task.tags import TagSet
from anamnex.text.sentences import NEVER, SENTENCE_BREAK, Breaks, cut_passages
from anamnex.text.tokens import BLANK_LINE_GAP, Indices, Tokens, tokenize

NO_LINK = 0
_FRAGMENT_REACH = 6
# The papers judge every pair in a sentence; this many on each side is every pair in practice.
_PAPER_REACH = 64


class Task:
    """A *kind* is the index of a slot in `kinds`: every label whole, then those that also come as fragments.

    Relation 0 is no link. The last one joins a fragment to the next of its mention.
    """

    def __init__(self, schema: Schema, layout: Layout, recipe: Recipe) -> None:
        self.schema, self.layout, self.recipe = schema, layout, recipe
        self.tag_sets = [TagSet(slots, recipe.tagger.scheme) for slots in layout.chains]
        self.tag_offsets = np.cumsum([0, *map(len, self.tag_sets)]).tolist()
        fragments = sorted({slot for slots in layout.chains for slot in slots if slot.fragment})
        self.kinds = [*map(Slot, schema.labels), *fragments]
        self.kind_of = {slot: kind for kind, slot in enumerate(self.kinds)}
        self.chain_kinds = [
            np.array([self.kind_of[Slot(s.label, s.fragment)] for s in slots]) for slots in layout.chains
        ]
        self.relations = ["", *schema.relations, "~"]
        self.join = len(self.relations) - 1

        self.legal = np.zeros((len(self.kinds), len(self.kinds), len(self.relations)), bool)
        for link in schema.links:
            self.legal[self.whole(link.source), self.whole(link.target), self.relations.index(link.label)] = True
        for slot in fragments:
            self.legal[self.kind_of[slot], self.kind_of[slot], self.join] = True
        if not recipe.linker.constraints:
            self.legal[:, :, 1 : self.join] = True
        self.can_link = np.asarray(self.legal.any(axis=2))
        self.legal[:, :, NO_LINK] = True
        self.reach = np.array([_FRAGMENT_REACH if s.fragment else layout.reach.get(s.label, 0) for s in self.kinds])
        if recipe.linker.kind != "pairs":
            self.reach[:] = _PAPER_REACH

        self.value_offsets = np.cumsum([0, *(len(field.values) for field in schema.context.values())]).tolist()
        self.carries = np.array(
            [[not s.fragment and s.label in field.labels for field in schema.context.values()] for s in self.kinds],
            bool,
        )

    def whole(self, label: str) -> int:
        return self.kind_of[Slot(label)]

    def needs_heads(self, inputs: Inputs) -> bool:
        kind = self.recipe.linker.kind
        return len(inputs["firsts" if kind == "pairs" else "sources"]) > 0 and kind not in ("nearest", "none")

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return tokenize(texts, by_character=self.recipe.features.by_character)

    def passages(self, tokens: Tokens, breaks: Breaks, limits: Indices | None = None) -> tuple[Indices, Indices]:
        """Return the start and length of each stretch that the encoder reads whole."""
        encoder, stops = self.recipe.encoder, tokens.token_offsets
        if encoder.reads != "passages":
            opens = breaks.kinds == SENTENCE_BREAK if encoder.reads == "sentences" else tokens.gaps >= BLANK_LINE_GAP
            stops, limits = np.union1d(stops, np.flatnonzero(opens & (breaks.cuts != NEVER))), None
        edges = cut_passages(breaks.cuts, stops, np.array([encoder.max_passage_tokens]) if limits is None else limits)
        return edges[:-1], np.diff(edges)

    def with_mentions(
        self, inputs: Inputs, firsts: Indices, lasts: Indices, kinds: Indices, batch: Batch, breaks: Breaks
    ) -> Inputs:
        """Add what the linker and the context head need for a batch's mentions, which are sorted by first cell."""
        break_kinds = batch.gather(breaks.kinds)
        sources, targets, features = find_pairs(firsts, lasts, kinds, break_kinds, self.can_link, self.reach)
        break_kinds[:, 0] = SENTENCE_BREAK
        sentence_edges = np.append(np.flatnonzero(break_kinds == SENTENCE_BREAK), break_kinds.size)
        next_sentences = sentence_edges.searchsorted(firsts, "right")
        inputs = inputs | {
            "firsts": firsts,
            "lasts": lasts,
            "kinds": kinds,
            "sentence_firsts": sentence_edges[next_sentences - 1],
            "sentence_lasts": sentence_edges[next_sentences] - 1,
            "sources": sources,
            "targets": targets,
            "pair_features": features,
        }
        add_paths = {"between": between_inputs, "tree": tree_inputs}.get(self.recipe.linker.kind)
        return inputs | add_paths(inputs, batch) if add_paths and len(sources) else inputs
