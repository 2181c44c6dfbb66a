"""The CRF and SVM baselines, from their weights alone."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from anamnex.runtime.folder import SPARSE_WEIGHTS
from anamnex.task.features.inputs import Inputs
from anamnex.task.features.windows import N_DECIDED_TAGS, quadratic_terms
from anamnex.task.task import Task

_DECIDED = 10.0


class SparseScorer:
    batch_tokens = 8192

    def __init__(self, folder: Path, task: Task) -> None:
        with np.load(folder / SPARSE_WEIGHTS) as arrays:
            self._keys, self._weights, self._bias = arrays["keys"], arrays["weights"], arrays["bias"]
            self.transitions = [arrays["transitions"]]
        self._is_svm = task.recipe.tagger.kind == "svm"

    def encode(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        window = inputs["window"]
        emissions = self._decide_backward(window, inputs["mask"]) if self._is_svm else self._look_up(window).sum(axis=2)
        return np.empty(0), emissions.astype(np.float32)

    def judge(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        raise TypeError("a sparse model has no heads")

    def _look_up(self, features: NDArray) -> NDArray:
        places = self._keys.searchsorted(features).clip(max=len(self._keys) - 1)
        return self._weights[places] * (self._keys[places] == features)[..., None]

    def _decide_backward(self, window: NDArray, mask: NDArray) -> NDArray:
        """Tag from the end, each step seeing the tags decided after it. The decoder then mends illegal sequences."""
        n_rows, width, _ = window.shape
        tags = np.zeros((n_rows, width + N_DECIDED_TAGS), np.int64)
        for column in reversed(range(width)):
            columns, values = quadratic_terms(window[:, column], tags[:, column + 1 :][:, :N_DECIDED_TAGS])
            scores = np.einsum("rft,f->rt", self._look_up(columns), values) + self._bias
            tags[:, column] = scores.argmax(axis=1) * mask[:, column]
        return np.eye(len(self._bias))[tags[:, :width]] * _DECIDED
