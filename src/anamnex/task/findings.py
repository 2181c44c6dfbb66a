"""What a model found, as arrays. Objects are built from them last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anamnex.text.tokens import Indices

NO_VALUE = -1


class Spans(NamedTuple):
    """Mentions by first and last cell or token.

    A discontinuous one has its fragments' ends in `fragments`, else None.
    """

    firsts: Indices
    lasts: Indices
    kinds: Indices
    margins: NDArray[np.float32]
    fragments: NDArray[np.object_]

    @classmethod
    def of(cls, firsts: Indices, lasts: Indices, kinds: Indices, margins: NDArray[np.float32]) -> "Spans":
        return cls(firsts, lasts, kinds, margins, np.empty(len(firsts), object))

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: NDArray) -> "Spans":
        return Spans(*(column[chosen] for column in self))

    def reading_order(self) -> Indices:
        """By start, and the longer first."""
        return np.lexsort((self.kinds, -self.lasts, self.firsts))


class Links(NamedTuple):
    sources: Indices
    targets: Indices
    relations: Indices
    margins: NDArray[np.float32]

    @classmethod
    def joined(cls, parts: Sequence["Links"]) -> "Links":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: NDArray) -> "Links":
        return Links(*(column[chosen] for column in self))


class Findings(NamedTuple):
    """`values[mention, field]` indexes each context field's values, or is NO_VALUE."""

    spans: Spans
    values: Indices
    links: Links

    @classmethod
    def joined(cls, parts: Sequence["Findings"]) -> "Findings":
        offsets = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
        shifts = np.repeat(offsets, [len(part.links.sources) for part in parts])
        links = Links.joined([part.links for part in parts])
        return cls(
            Spans.joined([part.spans for part in parts]),
            np.concatenate([part.values for part in parts]),
            links._replace(sources=links.sources + shifts, targets=links.targets + shifts),
        )

    def take(self, chosen: Indices) -> "Findings":
        """Keep these mentions in this order, and the links between them sorted by target."""
        moved = np.full(len(self.values), -1)
        moved[chosen] = np.arange(len(chosen))
        links = self.links._replace(sources=moved[self.links.sources], targets=moved[self.links.targets])
        links = links.take((links.sources >= 0) & (links.targets >= 0))
        return Findings(
            self.spans.take(chosen), self.values[chosen], links.take(np.lexsort((links.sources, links.targets)))
        )
