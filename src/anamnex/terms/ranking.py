"""Say how likely each guessed category is to be right, from the classifier, the nearest term and the rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anamnex.terms.classifier import guess_categories
from anamnex.terms.index import Index

N_GUESSES = 4
MIN_PROBABILITY = 0.03
MIN_TERM_SHARES = (0.45, 0.72)
# For the columns of `weigh_evidence`; fitted by `python -m benchmarks.coding fit`.
WEIGHTS = np.array([0.22, 1.82, 4.85, 1.51, -1.56, -0.05, 1.3, -3.52])


class Ranking(NamedTuple):
    """Lists of shape (queries, guesses), best first. An unused guess has term -1."""

    terms: list[list[int]]  # the nearest term of the category
    hinted: list[list[bool]]
    scores: list[list[float]]


def rank(index: Index, queries: Sequence[str], hints: Sequence[int], k: int | None = None) -> Ranking:
    """Rank at least `k` categories a query; without `k`, give the best alone, and only if it has a chance."""
    terms, evidence = weigh_evidence(index, queries, hints, k)
    odds = np.exp((evidence * WEIGHTS).sum(axis=2)) * (terms >= 0)
    # The guesses compete with each other, and with the chance that none is right.
    scores = odds / (1 + odds.sum(axis=1, keepdims=True))
    if not k:
        scores *= _is_supported(evidence)
    order = np.argsort(-scores, axis=1, kind="stable")[:, : k or 1]
    terms, scores = np.take_along_axis(terms, order, axis=1), np.take_along_axis(scores, order, axis=1)
    return Ranking(terms.tolist(), (order == odds.shape[1] - 1).tolist(), scores.tolist())


def _is_supported(evidence: NDArray[np.float64]) -> NDArray[np.bool_]:
    """A mere piece of a term, such as "prolapse", resembles it closely and still does not say what it says."""
    query_shares, term_shares, hinted = evidence[:, :, 2], evidence[:, :, 3], evidence[:, :, 5]
    return (hinted > 0) | (term_shares >= np.clip(query_shares, *MIN_TERM_SHARES))


def weigh_evidence(
    index: Index, queries: Sequence[str], hints: Sequence[int], k: int | None
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The nearest terms of the guessed categories (queries, guesses), and the evidence for each (.., .., features)."""
    guesses = guess_categories(index.classifier, queries, hints, max(k or 0, N_GUESSES), 0.0 if k else MIN_PROBABILITY)
    hinted = np.zeros(guesses.terms.shape)
    hinted[:, -1] = 1
    columns = [
        np.log(guesses.probabilities + 1e-4),
        guesses.probabilities,
        guesses.query_shares,
        guesses.term_shares,
        guesses.query_shares * guesses.term_shares,
        hinted,
        hinted * bool(index.n_user_concepts),
        np.ones_like(hinted),
    ]
    return guesses.terms, np.stack(columns, axis=2)
