"""Sparse features of a five-character window, for the CRF and SVM baselines. Each is a 64-bit hash."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from anamnex.task.batches import Batch
from anamnex.task.features.columns import character_types, hashes
from anamnex.task.features.grammar import parts_of_speech
from anamnex.task.features.inputs import Inputs
from anamnex.text.tokens import Tokens

Hashes = NDArray[np.uint64]
SVM_BITS = 21
N_DECIDED_TAGS = 2


class WindowFeatures:
    def __init__(self, window: str, lang: str) -> None:
        self._window, self._lang = window, lang

    def __call__(self, tokens: Tokens) -> Callable[[Batch], Inputs]:
        columns = [hashes(tokens.words())]
        if self._window == "full":
            columns += [character_types(tokens), *(hashes(parts_of_speech(tokens, self._lang, rank=r)) for r in (1, 2))]
        per_token = np.stack(columns, axis=1)
        shifts = {"unigram": [0], "bigram": [-1, 0], "full": [-2, -1, 0, 1, 2]}[self._window]

        def inputs(batch: Batch) -> Inputs:
            padded = np.pad(batch.gather(per_token), [(0, 0), (2, 2), (0, 0)])
            window = salted(np.concatenate([padded[:, 2 + shift :][:, : batch.width] for shift in shifts], axis=2), 1)
            if self._window == "bigram":
                window = mixed(window[:, :, :1] + window[:, :, 1:])
            return {"window": window, "mask": batch.mask}

        return inputs


def mixed(values: Hashes) -> Hashes:
    values = (values ^ values >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ values >> np.uint64(29)


def salted(values: NDArray, first_salt: int) -> Hashes:
    """Make the same value a different feature in each place of the last axis."""
    salts = mixed(np.arange(first_salt, first_salt + values.shape[-1], dtype=np.uint64))
    return mixed(values.astype(np.uint64) + salts)


def quadratic_terms(window: Hashes, decided_tags: NDArray) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Columns and values of the space whose dot product is the kernel (x·y + 1)² - 1 on binary features."""
    features = np.concatenate([window, salted(decided_tags, 1000)], axis=-1)
    left, right = np.triu_indices(features.shape[-1])
    columns = mixed(features[..., left] + mixed(features[..., right])) >> np.uint64(64 - SVM_BITS)
    return columns.astype(np.int32), np.sqrt(np.where(left == right, 3.0, 2.0))
