"""What to know about a corpus before training on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from anamnex.document import Document
from anamnex.evaluation.coverage import inexpressible
from anamnex.task.recipe import Recipe

RARE_COUNT = 10
_MAX_LISTED = 20

Splits = Mapping[str, Sequence[Document]]


class Duplicates(NamedTuple):
    """Texts that two splits share, or that one split has twice, and the ids of some."""

    splits: tuple[str, str]
    n_texts: int
    examples: list[tuple[str, str]]


def survey(splits: Splits, recipe: Recipe) -> dict[str, Any]:
    """Counts and findings, as plain data."""
    documents = [document for part in splits.values() for document in part]
    mentions = [mention for document in documents for mention in document.mentions]
    labels = Counter(mention.label for mention in mentions)
    relations = Counter(relation.label for document in documents for relation in document.relations)
    context = Counter(f"{name}/{value}" for mention in mentions for name, value in mention.context.items())
    lost = inexpressible(documents, recipe) if mentions else {}
    sizes = {"mentions": labels.total(), "relations": relations.total(), "context values": context.total()}
    inconsistent = _inconsistent(documents)
    return {
        "splits": {name: _size(part) for name, part in splits.items()},
        "labels": dict(labels.most_common()),
        "relations": dict(relations.most_common()),
        "context": dict(sorted(context.items())),
        "rare": [name for counts in (labels, relations, context) for name, n in counts.items() if n < RARE_COUNT],
        "duplicates": [found._asdict() for found in _duplicates(splits)],
        "repeated_ids": [name for part in splits.values() for name, n in Counter(d.id for d in part).items() if n > 1],
        "inconsistent": {"n_terms": len(inconsistent), "terms": dict(inconsistent[:_MAX_LISTED])},
        "recipe": recipe.name,
        "inexpressible": {
            name: {"count": reasons.total(), "of": sizes[name], "reasons": dict(reasons.most_common())}
            for name, reasons in lost.items()
            if sizes[name]
        },
    }


def by_subfolder(name: str, documents: Sequence[Document]) -> Splits:
    """A corpus folder's subfolders are its splits. The ids of their documents begin with their names."""
    splits = defaultdict(list)
    for document in documents:
        folder, slash, _ = document.id.partition("/")
        splits[f"{name}/{folder}" if slash else name].append(document)
    return splits


def _size(documents: Sequence[Document]) -> dict[str, int]:
    return {
        "documents": len(documents),
        "without_mentions": sum(not document.mentions for document in documents),
        "characters": sum(len(document.text) for document in documents),
        "mentions": sum(len(document.mentions) for document in documents),
        "relations": sum(len(document.relations) for document in documents),
    }


def _duplicates(splits: Splits) -> Iterator[Duplicates]:
    holders: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, documents in splits.items():
        for document in documents:
            if text := _plain(document.text):
                holders[text][name].append(document.id)
    examples = defaultdict(list)
    for ids in holders.values():
        for first, second in combinations(ids, 2):
            examples[first, second].append((ids[first][0], ids[second][0]))
        for name, same in ids.items():
            if len(same) > 1:
                examples[name, name].append((same[0], same[1]))
    return (Duplicates(pair, len(found), found[:3]) for pair, found in examples.items())


def _inconsistent(documents: Sequence[Document]) -> list[tuple[str, dict[str, int]]]:
    """Terms that are labelled in several ways, those with the most exceptions first."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        # Two labels on the very same words are a scheme's layers, not a disagreement.
        layers = defaultdict(set)
        for mention in document.mentions:
            layers[mention.spans, _plain(mention.text)].add(mention.label)
        for (_, term), labels in layers.items():
            uses[term]["+".join(sorted(labels))] += 1
    mixed = [(term, dict(counts.most_common())) for term, counts in uses.items() if len(counts) > 1]
    return sorted(mixed, key=lambda item: (max(item[1].values()) - sum(item[1].values()), item[0]))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
