"""Rank a query's nearest terms, and say how likely it is that the first has the right category."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anamnex.terms.index import Index
from anamnex.terms.similarity import find_neighbours

QUERY_POWER, TERM_POWER, SHARPNESS = 1.0, 1.0, 4.0
CONFIDENCE = np.array([2.0, 3.0, 3.0, 0.0, -5.0])


class Ranking(NamedTuple):
    """Arrays of shape (queries, neighbours), best first. A missing neighbour is term -1."""

    terms: NDArray[np.int32]
    scores: NDArray[np.float64]
    evidence: NDArray[np.float64]  # (queries, features): what the first score is computed from


def rank(index: Index, queries: Sequence[str]) -> Ranking:
    terms, query_shares, term_shares = find_neighbours(index.grams, queries)
    likeness = (query_shares.astype(np.float64) ** QUERY_POWER * term_shares**TERM_POWER) ** SHARPNESS
    categories = index.term_categories[terms]
    # Each neighbour votes for its category; within a category the closest comes first.
    votes = ((categories[:, :, None] == categories[:, None, :]) * likeness[:, None, :]).sum(axis=2)
    order = np.lexsort((-likeness, -votes, terms < 0), axis=1)
    terms, query_shares, term_shares, likeness, votes = (
        np.take_along_axis(values, order, axis=1) for values in (terms, query_shares, term_shares, likeness, votes)
    )
    agreement = votes[:, 0] / (likeness.sum(axis=1) + 1e-30)
    same_end = [query[-2:] == index.terms[term][-2:] for query, term in zip(queries, terms[:, 0].tolist(), strict=True)]
    evidence = np.column_stack([query_shares[:, 0], term_shares[:, 0], agreement, same_end, np.ones(len(queries))])
    confidence = 1 / (1 + np.exp(-(evidence * CONFIDENCE).sum(axis=1)))
    relative = np.minimum.accumulate(likeness / (likeness[:, :1] + 1e-30), axis=1) ** (1 / SHARPNESS)
    return Ranking(terms, confidence[:, None] * relative, evidence)
