"""The inner loop of `similarity.find_neighbours`."""

from typing import Any

import numba
import numpy as np

Array = np.ndarray[Any, Any]


@numba.njit(cache=True, nogil=True)
def search(
    query_starts: Array, query_hashes: Array,
    hashes: Array, weights: Array, holder_starts: Array, holders: Array, gram_starts: Array, grams: Array, totals: Array,
    terms: Array, query_shares: Array, term_shares: Array, budget: int,
) -> None:  # fmt: skip
    """Fill the last three arrays. Rare grams choose the terms, and then all grams measure them."""
    shared = np.zeros(len(totals), np.float32)
    in_query = np.zeros(len(weights), np.float32)
    touched = np.zeros(len(totals) + 1, np.int32)
    known = np.zeros(len(query_hashes), np.int32)
    scores = np.zeros(terms.shape[1], np.float32)
    for query in range(len(terms)):
        total, n_known = 0.0, 0
        for position in range(query_starts[query], query_starts[query + 1]):
            gram, beyond = 0, len(hashes)
            while beyond > 1:
                half = beyond // 2
                gram += half * (hashes[gram + half] <= query_hashes[position])
                beyond -= half
            if beyond == 0 or hashes[gram] != query_hashes[position]:
                total += weights[-1]
                continue
            total += weights[gram]
            in_query[gram] = weights[gram]
            size, slot = holder_starts[gram + 1] - holder_starts[gram], n_known
            while slot and holder_starts[known[slot - 1] + 1] - holder_starts[known[slot - 1]] > size:
                known[slot] = known[slot - 1]
                slot -= 1
            known[slot] = gram
            n_known += 1

        n_touched, spent = 0, 0
        for gram in known[:n_known]:
            spent += holder_starts[gram + 1] - holder_starts[gram]
            if spent > budget and n_touched >= len(scores):
                break
            for term in holders[holder_starts[gram] : holder_starts[gram + 1]]:
                touched[n_touched] = term
                n_touched += shared[term] == 0
                shared[term] += weights[gram]

        best = terms[query]
        for slot in range(len(scores)):
            scores[slot] = 0
        for term in touched[:n_touched]:
            score, slot = shared[term] / (total + totals[term]), len(scores) - 1
            shared[term] = 0
            if score > scores[slot]:
                while slot and scores[slot - 1] < score:
                    scores[slot], best[slot] = scores[slot - 1], best[slot - 1]
                    slot -= 1
                scores[slot], best[slot] = score, term

        for slot, term in enumerate(best):
            if term >= 0:
                common = 0.0
                for gram in grams[gram_starts[term] : gram_starts[term + 1]]:
                    common += in_query[gram]
                query_shares[query, slot], term_shares[query, slot] = common / total, common / totals[term]
        for gram in known[:n_known]:
            in_query[gram] = 0
