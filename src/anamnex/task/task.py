"""A schema and its layout as the index tables that training and decoding work with."""

import numpy as np
from numpy.typing import NDArray

from anamnex.schema import Schema
from anamnex.task.batches import Batch
from anamnex.task.features import Inputs
from anamnex.task.layout import Layout, Slot
from anamnex.task.pairs import find_pairs
from anamnex.task.recipe import Recipe
from anamnex.task.tags import TagSet
from anamnex.text.tokens import Indices

NO_LINK = 0
_FRAGMENT_REACH = 6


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
        self.chain_kinds = [np.array([self.kind_of[slot] for slot in slots]) for slots in layout.chains]
        self.relations = ["", *schema.relations, "~"]
        self.join = len(self.relations) - 1

        self.legal = np.zeros((len(self.kinds), len(self.kinds), len(self.relations)), bool)
        for link in schema.links:
            self.legal[self.whole(link.source), self.whole(link.target), self.relations.index(link.label)] = True
        for slot in fragments:
            self.legal[self.kind_of[slot], self.kind_of[slot], self.join] = True
        self.can_link = self.legal.any(axis=2)
        self.legal[:, :, NO_LINK] = True
        self.reach = np.array([_FRAGMENT_REACH if s.fragment else layout.reach.get(s.label, 0) for s in self.kinds])

        self.value_offsets = np.cumsum([0, *(len(field.values) for field in schema.context.values())]).tolist()
        self.carries = np.array(
            [[not s.fragment and s.label in field.labels for field in schema.context.values()] for s in self.kinds], bool
        )

    def whole(self, label: str) -> int:
        return self.kind_of[Slot(label)]

    def head_inputs(self, firsts: Indices, lasts: Indices, kinds: Indices, batch: Batch, breaks: NDArray) -> Inputs:
        """What the linker and the context head need for the mentions of a batch, which are sorted by first cell."""
        sources, targets, features = find_pairs(firsts, lasts, kinds, batch.gather(breaks), self.can_link, self.reach)
        return {"firsts": firsts, "lasts": lasts, "kinds": kinds, "sources": sources, "targets": targets, "pair_features": features}
