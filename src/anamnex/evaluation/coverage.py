"""How much of a corpus a recipe could not predict, however well it were trained."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from anamnex.document import Document, Mention
from anamnex.schema import infer_schema
from anamnex.task.batches import Batch
from anamnex.task.layout import infer_layout, narrowed, pieces_of, place
from anamnex.task.pairs import find_pairs
from anamnex.task.recipe import Recipe
from anamnex.task.task import Task
from anamnex.text.sentences import find_breaks

# First token, last token and kind.
_Place = tuple[int, int, int]


def inexpressible(documents: Sequence[Document], recipe: Recipe) -> dict[str, Counter[str]]:
    """For mentions, relations and context values, count those out of the recipe's reach by the first reason why."""
    schema = narrowed(infer_schema(documents), recipe)
    task = Task(schema, infer_layout(documents, schema, recipe.tagger), recipe)
    lost: dict[str, Counter[str]] = {"mentions": Counter(), "relations": Counter(), "context values": Counter()}
    for document in documents:
        view = _View(document, task)
        obstacles = {mention.id: view.obstacle(mention) for mention in document.mentions}
        lost["mentions"].update(filter(None, obstacles.values()))
        lost["relations"].update(view.link_obstacles(obstacles))
        for mention in document.mentions:
            for name in mention.context:
                if name not in schema.context:
                    lost["context values"]["the recipe does not predict the field"] += 1
                elif obstacles[mention.id]:
                    lost["context values"]["its mention cannot be expressed"] += 1
    return lost


class _View:
    """A document as a recipe's tokens, tags and passages."""

    def __init__(self, document: Document, task: Task) -> None:
        self._document, self._task = document, task
        self._tokens = task.tokenize([document.text])
        self._breaks = find_breaks(self._tokens)
        self._passage_starts, self._passage_lengths = task.passages(self._tokens, self._breaks)
        self._chains = dict(place(document, task.layout))

    def obstacle(self, mention: Mention) -> str | None:
        for start, end in mention.spans:
            first, last = self._tokens.covering(0, start, end)
            if first > last or (self._tokens.starts[first], self._tokens.ends[last]) != (start, end):
                words = self._document.text[start:end]
                return "begins or ends with white space" if words != words.strip() else "begins or ends inside a token"
        if any(self._chains[piece] is None for piece in pieces_of(mention, self._task.layout.folded_field)):
            return "is discontinuous" if len(mention.spans) > 1 else "overlaps another mention"
        first, last, _ = self._place(mention)
        return "lies across two passages" if self._passage(first) != self._passage(last) else None

    def link_obstacles(self, obstacles: dict[str, str | None]) -> Iterator[str]:
        places = {m.id: self._place(m) for m in self._document.mentions if not obstacles[m.id]}
        candidates = self._candidates(set(places.values())) if self._document.relations else set()
        linked = set()
        for relation in self._document.relations:
            pair = source, target = places.get(relation.source), places.get(relation.target)
            if not self._task.schema.links:
                yield "the recipe has no linker"
            elif source is None or target is None:
                yield "an end cannot be expressed"
            elif self._passage(source[0]) != self._passage(target[0]):
                yield "its ends are in different passages"
            elif pair not in candidates:
                yield "too many possible targets lie between its ends"
            elif pair in linked:
                yield "its ends have another link already"
            linked.add(pair)

    def _place(self, mention: Mention) -> _Place:
        return *self._tokens.covering(0, mention.start, mention.end), self._task.whole(mention.label)

    def _passage(self, token: int) -> int:
        return int(self._passage_starts.searchsorted(token, "right")) - 1

    def _candidates(self, places: set[_Place]) -> set[tuple[_Place, _Place]]:
        """The pairs that the linker would be asked about, with each passage as a row of one batch."""
        ordered = sorted(places, key=lambda place: (place[0], -place[1], place[2]))
        if not ordered:
            return set()
        firsts, lasts, kinds = np.array(ordered, np.int64).T.copy()
        batch = Batch(self._passage_starts, self._passage_lengths, int(self._passage_lengths.max()))
        _, first_cells, last_cells = batch.locate(firsts, lasts)
        breaks, can_link = batch.gather(self._breaks.kinds), self._task.can_link
        sources, targets, _ = find_pairs(first_cells, last_cells, kinds, breaks, can_link, self._task.reach)
        return {(ordered[source], ordered[target]) for source, target in zip(sources, targets, strict=True)}
