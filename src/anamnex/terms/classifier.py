"""Guess the category of an unknown term from its character n-grams, and find the nearest term in that category.

The classifier is a multinomial logistic regression with a weight only where a gram occurs in a category, so it is an
inverted index, and is trained in a second or two when the dictionary is indexed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WORD_ORDERS = (5,)
CHARACTER_ORDERS = (1, 2)
MAX_CATEGORIES_OF_GRAM = 250  # A commoner gram says little and costs most of the time.
N_STEPS = 150_000
LEARNING_RATE = 4.0
_END = "\x03"


class Classifier(NamedTuple):
    """Each `*_starts` array cuts the array after it into rows, as in a CSR matrix."""

    orders: NDArray[np.int64]
    hashes: NDArray[np.uint32]  # sorted; a gram's place here is its number
    rarities: NDArray[np.float32]  # by gram, and one more for unknown grams
    posting_starts: NDArray[np.int32]  # by gram
    posting_categories: NDArray[np.int32]
    posting_weights: NDArray[np.float32]
    member_starts: NDArray[np.int32]  # by category
    members: NDArray[np.int32]  # terms
    gram_starts: NDArray[np.int32]  # by term
    grams: NDArray[np.int32]
    totals: NDArray[np.float32]  # by term: the sum of its grams' rarities


class Guesses(NamedTuple):
    """Arrays of shape (queries, guesses). An unused guess has term -1."""

    categories: NDArray[np.int32]
    probabilities: NDArray[np.float32]
    terms: NDArray[np.int32]  # the nearest in the category
    query_shares: NDArray[np.float32]  # how much of the query that term has
    term_shares: NDArray[np.float32]  # how much of that term the query has


def train_classifier(terms: Sequence[str], categories: NDArray[np.int32], orders: Sequence[int]) -> Classifier:
    from anamnex.terms.kernels import descend  # Numba is slow to import, and exact matches do not need it.

    n_categories = int(categories.max(initial=0)) + 1
    rows, hashed = _hash_grams(terms, orders)
    hashes, grams = np.unique(hashed, return_inverse=True)
    postings = _distinct(grams << 32 | categories[rows])
    spreads = np.bincount(postings >> 32, minlength=len(hashes))
    postings = postings[spreads[postings >> 32] <= MAX_CATEGORIES_OF_GRAM]
    rarities = np.log(1 + n_categories / np.append(spreads, 1)).astype(np.float32)
    members = np.argsort(categories, kind="stable").astype(np.int32)
    model = Classifier(
        orders=np.array(orders, np.int64),
        hashes=hashes,
        rarities=rarities,
        posting_starts=_starts(postings >> 32, len(hashes)),
        posting_categories=postings.astype(np.int32),
        posting_weights=np.zeros(len(postings), np.float32),
        member_starts=_starts(categories[members], n_categories),
        members=members,
        gram_starts=_starts(rows, len(terms)),
        grams=grams.astype(np.int32),
        totals=np.bincount(rows, rarities[grams], len(terms)).astype(np.float32),
    )
    shuffler = np.random.RandomState(0)  # Its stream never changes between versions of NumPy.
    n_epochs = min(max(N_STEPS // (len(terms) + 1), 2), 20)
    descend(
        model, categories, np.concatenate([shuffler.permutation(len(terms)) for _ in range(n_epochs)]), LEARNING_RATE
    )
    return model


def guess_categories(
    model: Classifier, queries: Sequence[str], hints: Sequence[int], n_guesses: int, min_probability: float
) -> Guesses:
    """The likeliest categories of each query. The last guess is the query's hinted category, unless that is -1."""
    from anamnex.terms.kernels import predict

    rows, hashed = _hash_grams(queries, model.orders.tolist())
    shape = (len(queries), n_guesses + 1)
    categories, terms = np.full((2, *shape), -1, np.int32)
    probabilities, query_shares, term_shares = np.zeros((3, *shape), np.float32)
    categories[:, -1] = hints
    guesses = Guesses(categories, probabilities, terms, query_shares, term_shares)
    predict(model, _starts(rows, len(queries)), hashed, min_probability, guesses)
    return guesses


def _hash_grams(texts: Sequence[str], orders: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The distinct grams of each text, as the text's number and a hash, in order of the texts."""
    before, after = ("", _END) if 1 in orders else ("  ", "  ")
    points = np.frombuffer(
        "".join([f"{before}{text}{after}" for text in texts]).encode("utf-32-le", "replace"), np.uint32
    )
    rows = np.repeat(np.arange(len(texts)), [len(text) + len(before) + len(after) for text in texts])
    pairs, hashed = [], np.zeros(len(points) + 1, np.uint32)
    for order in range(1, max(orders) + 1):
        hashed = (hashed[:-1] ^ hashed[:-1] >> 15) * np.uint32(2654435761) + points[order - 1 :]
        if order in orders:
            last = rows[order - 1 :]
            inside = (rows[: len(last)] == last) & (hashed != ord(_END))
            pairs.append((last << 32 | hashed)[inside])
    distinct = _distinct(np.concatenate(pairs))
    return distinct >> 32, distinct.astype(np.uint32)


def _distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    # Several times faster than np.unique, which hashes.
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _starts(sorted_rows: NDArray[np.integer], n_rows: int) -> NDArray[np.int32]:
    return np.searchsorted(sorted_rows, np.arange(n_rows + 1)).astype(np.int32)
