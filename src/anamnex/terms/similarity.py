"""Find the terms that share the most weighted character n-grams with a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

N_NEIGHBOURS = 12
WORD_ORDERS = (4,)
CHARACTER_ORDERS = (1, 2, 3)
_END = "\x03"


class Grams(NamedTuple):
    """An inverted index. Gram `g` is in the terms `holders[holder_starts[g]:holder_starts[g + 1]]`, and vice versa."""

    orders: NDArray[np.int64]
    hashes: NDArray[np.uint32]  # sorted; a gram's place here is its number
    weights: NDArray[np.float32]  # one more than there are grams: the last is for unknown ones
    holder_starts: NDArray[np.int32]
    holders: NDArray[np.int32]
    gram_starts: NDArray[np.int32]
    grams: NDArray[np.int32]
    totals: NDArray[np.float32]  # the weight of each term


class Neighbours(NamedTuple):
    """Arrays of shape (queries, N_NEIGHBOURS). Where there are fewer, the term is -1 and the shares are 0."""

    terms: NDArray[np.int32]
    query_shares: NDArray[np.float32]  # how much of the query's weight the term has
    term_shares: NDArray[np.float32]  # how much of the term's weight the query has


def index_grams(terms: Sequence[str], groups: NDArray[np.int32], orders: Sequence[int]) -> Grams:
    """Index terms. A gram weighs more the fewer groups (categories of codes) have it."""
    rows, hashed = _hash_grams(terms, orders)
    hashes, grams = np.unique(hashed, return_inverse=True)
    n_groups = np.bincount(_distinct(grams << 32 | groups[rows]) >> 32, minlength=len(hashes))
    weights = (np.log(1 + (groups.max(initial=0) + 1) / np.append(n_groups, 1)) ** POWER).astype(np.float32)
    weights[-1] *= UNKNOWN
    by_gram = np.sort(grams << 32 | rows)
    return Grams(
        orders=np.array(orders, np.int64),
        hashes=hashes,
        weights=weights,
        holder_starts=_starts(by_gram >> 32, len(hashes)),
        holders=by_gram.astype(np.int32),
        gram_starts=_starts(rows, len(terms)),
        grams=grams.astype(np.int32),
        totals=np.bincount(rows, weights[grams], len(terms)).astype(np.float32),
    )

POWER=1.0
UNKNOWN=1.0
BUDGET=1500

def find_neighbours(index: Grams, queries: Sequence[str]) -> Neighbours:
    from anamnex.terms.search import search  # Numba is slow to import, and exact matches do not need it.

    rows, hashed = _hash_grams(queries, index.orders.tolist())
    shape = (len(queries), N_NEIGHBOURS)
    found = Neighbours(np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    search(_starts(rows, len(queries)), hashed, *index[1:], *found, BUDGET)
    return found


def _hash_grams(texts: Sequence[str], orders: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The distinct grams of each text, as the text's number and a hash, in order of the texts."""
    edge = ("", _END) if 1 in orders else (" ", " ")
    points = np.frombuffer("".join([f"{edge[0]}{text}{edge[1]}" for text in texts]).encode("utf-32-le"), np.uint32)
    rows = np.repeat(np.arange(len(texts)), [len(text) + len(edge[0]) + 1 for text in texts])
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


def _starts(sorted_rows: NDArray[np.int64], n_rows: int) -> NDArray[np.int32]:
    return np.searchsorted(sorted_rows, np.arange(n_rows + 1)).astype(np.int32)
