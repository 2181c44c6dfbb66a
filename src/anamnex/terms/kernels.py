"""The inner loops of `classifier.py`. A `model` is its Classifier, and `guesses` its Guesses."""

import math
from typing import Any

import numba
import numpy as np

Array = np.ndarray[Any, Any]
compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@compiled
def _softmax(model: Any, grams: Array, scale: float, scores: Array, touched: Array) -> int:
    """Write the probabilities of the categories that have any of the grams, and list them. `scores` starts as zeros."""
    starts, categories, weights = model.posting_starts, model.posting_categories, model.posting_weights
    n_touched = 0
    for gram in grams:
        for posting in range(starts[gram], starts[gram + 1]):
            category = categories[posting]
            touched[n_touched] = category
            n_touched += scores[category] == 0
            # An offset tells a touched category from an untouched one.
            scores[category] += weights[posting] + 1024.0 * (scores[category] == 0)
    total = float(len(scores) - n_touched)
    for category in touched[:n_touched]:
        scores[category] = math.exp(np.float32(min((scores[category] - 1024.0) * scale, 80.0)))
        total += scores[category]
    for category in touched[:n_touched]:
        scores[category] /= total
    return n_touched


@compiled
def descend(model: Any, categories: Array, order: Array, learning_rate: float) -> None:
    """Train the weights in place by stochastic gradient descent over the terms in `order`."""
    errors = np.zeros(len(model.member_starts) - 1)
    touched = np.zeros(len(errors) + 1, np.int32)
    starts, posted, weights = model.posting_starts, model.posting_categories, model.posting_weights
    for term in order:
        grams = model.grams[model.gram_starts[term] : model.gram_starts[term + 1]]
        scale = 1 / math.sqrt(len(grams))
        n_touched = _softmax(model, grams, scale, errors, touched)
        errors[categories[term]] -= 1
        for gram in grams:
            for posting in range(starts[gram], starts[gram + 1]):
                weights[posting] -= learning_rate * scale * errors[posted[posting]]
        errors[categories[term]] = 0
        for category in touched[:n_touched]:
            errors[category] = 0


@compiled
def predict(model: Any, query_starts: Array, query_hashes: Array, min_probability: float, guesses: Any) -> None:
    scores = np.zeros(len(model.member_starts) - 1)
    touched = np.zeros(len(scores) + 1, np.int32)
    known = np.zeros(len(query_hashes), np.int32)
    in_query = np.zeros(len(model.rarities), np.float32)
    hashes, gram_starts, term_grams = model.hashes, model.gram_starts, model.grams
    for query in range(len(query_starts) - 1):
        total, n_known = 0.0, 0
        for hashed in query_hashes[query_starts[query] : query_starts[query + 1]]:
            gram, span = 0, len(hashes)
            while span > 1:
                gram += span // 2 * (hashes[gram + span // 2] <= hashed)
                span -= span // 2
            if span and hashes[gram] == hashed:
                in_query[gram], known[n_known] = model.rarities[gram], gram
                n_known += 1
            else:
                gram = len(hashes)
            total += model.rarities[gram]

        n_touched = _softmax(model, known[:n_known], 1 / math.sqrt(n_known + 1e-9), scores, touched)
        categories, probabilities = guesses.categories[query], guesses.probabilities[query]
        probabilities[-1] = scores[categories[-1]] if categories[-1] >= 0 else 0
        for category in touched[:n_touched]:
            probability, slot = scores[category], len(categories) - 2
            scores[category] = 0
            if probability > probabilities[slot] and probability >= min_probability and category != categories[-1]:
                while slot and probabilities[slot - 1] < probability:
                    probabilities[slot], categories[slot] = probabilities[slot - 1], categories[slot - 1]
                    slot -= 1
                probabilities[slot], categories[slot] = probability, category

        for slot in range(len(categories)):
            if categories[slot] < 0:
                continue
            best = -1.0
            for term in model.members[
                model.member_starts[categories[slot]] : model.member_starts[categories[slot] + 1]
            ]:
                common = np.float32(0)
                for position in range(gram_starts[term], gram_starts[term + 1]):
                    common += in_query[term_grams[position]]
                share = common / model.totals[term]
                if common * share > best:
                    best = common * share
                    guesses.terms[query, slot] = term
                    guesses.query_shares[query, slot], guesses.term_shares[query, slot] = common / total, share
        for gram in known[:n_known]:
            in_query[gram] = 0
