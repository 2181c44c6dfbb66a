"""Each error by its kind, as in the joint paper's error analysis."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from anamnex.document import Document
from anamnex.evaluation.scores import Aligned, MentionKey, overlapping_pairs

KINDS = {
    "mentions": {
        "missed": "a gold mention with no prediction of its own",
        "spurious": "a prediction with no gold mention of its own",
        "wrong_type": "the right words under another label",
        "wrong_boundary": "the right label on overlapping words",
        "wrong_context": "a right mention with a wrong context value",
    },
    "relations": {
        "lost_to_mention": "a gold link, one of whose ends was not found",
        "lost_to_linker": "a gold link not made, though both ends were found",
        "spurious_from_mention": "a predicted link with a wrong mention at an end",
        "spurious_from_linker": "a wrong link between two right mentions",
    },
}


class Mistake(NamedTuple):
    """`gold` and `predicted` are the mentions concerned: for a link, its source and then its target."""

    kind: str
    document: Document
    gold: tuple[MentionKey, ...] = ()
    predicted: tuple[MentionKey, ...] = ()
    detail: str = ""


def find_mistakes(aligned: Aligned) -> list[Mistake]:
    """In the order of the text. A wrong type or boundary is one mistake, not a miss and a spurious mention."""
    found = [*_of_mentions(aligned), *_of_context(aligned), *_of_links(aligned)]
    return sorted(found, key=lambda mistake: min(spans for _, spans in mistake.gold + mistake.predicted))


def _of_mentions(aligned: Aligned) -> Iterator[Mistake]:
    missed, spurious = aligned.gold.keys() - aligned.predicted, aligned.predicted.keys() - aligned.gold
    by_spans = defaultdict(list)
    for key in sorted(spurious):
        by_spans[key[1]].append(key)
    retyped = {key: by_spans[key[1]].pop() for key in sorted(missed) if by_spans[key[1]]}
    missed, spurious = missed - retyped.keys(), spurious - set(retyped.values())
    shifted = overlapping_pairs(missed, spurious)
    for kind, pairs in (("wrong_type", retyped), ("wrong_boundary", shifted)):
        yield from (Mistake(kind, aligned.document, (gold,), (predicted,)) for gold, predicted in pairs.items())
    yield from (Mistake("missed", aligned.document, gold=(key,)) for key in sorted(missed - shifted.keys()))
    for key in sorted(spurious - set(shifted.values())):
        yield Mistake("spurious", aligned.document, predicted=(key,))


def _of_context(aligned: Aligned) -> Iterator[Mistake]:
    for key in sorted(aligned.gold.keys() & aligned.predicted):
        found = aligned.predicted[key].context
        wrong = [
            f"{name} is {value}, predicted {found.get(name, 'nothing')}"
            for name, value in aligned.gold[key].context.items()
            if found.get(name) != value
        ]
        if wrong:
            yield Mistake("wrong_context", aligned.document, gold=(key,), detail="; ".join(wrong))


def _of_links(aligned: Aligned) -> Iterator[Mistake]:
    for label, source, target in sorted(aligned.gold_links - aligned.predicted_links):
        kind = "lost_to_linker" if source in aligned.predicted and target in aligned.predicted else "lost_to_mention"
        yield Mistake(kind, aligned.document, gold=(source, target), detail=label)
    for label, source, target in sorted(aligned.predicted_links - aligned.gold_links):
        kind = "spurious_from_linker" if source in aligned.gold and target in aligned.gold else "spurious_from_mention"
        yield Mistake(kind, aligned.document, predicted=(source, target), detail=label)
