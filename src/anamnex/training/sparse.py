"""Train the CRF and SVM baselines, and keep only their weights, keyed by hash."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from anamnex.errors import needs_extra
from anamnex.runtime.folder import SPARSE_WEIGHTS
from anamnex.task.features.windows import N_DECIDED_TAGS, SVM_BITS, quadratic_terms
from anamnex.task.task import Task
from anamnex.training.examples import Examples

Sentence = tuple[NDArray, NDArray]


def fit_sparse(examples: Sequence[Examples], task: Task, folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    sentences = [
        (window[:length], tags[:length])
        for part in examples
        for example in map(part.example, part.batches(rng))
        for window, tags, length in zip(example.inputs["window"], example.inputs["tags"], example.lengths, strict=True)
    ]
    n_tags = len(task.tag_sets[0])
    arrays = _fit_svm(sentences, n_tags, seed) if task.recipe.tagger.kind == "svm" else _fit_crf(sentences, n_tags)
    np.savez(folder / SPARSE_WEIGHTS, **arrays)  # type: ignore[arg-type]


def _fit_crf(sentences: Sequence[Sentence], n_tags: int) -> dict[str, NDArray]:
    with needs_extra("papers"):
        import pycrfsuite

    # As CRF++ by default: L2 with C = 1, and a weight for every feature with every tag.
    settings = {"c2": 0.5, "max_iterations": 100, "feature.possible_states": True, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for window, tags in sentences:
        trainer.append(window.astype(str).tolist(), tags.astype(str).tolist())
    with TemporaryDirectory() as scratch:
        trainer.train(f"{scratch}/crf")
        with pycrfsuite.Tagger().open(f"{scratch}/crf") as tagger:
            learned = tagger.info()
    rows = {key: row for row, key in enumerate(sorted({int(feature) for feature, _ in learned.state_features}))}
    weights, transitions = np.zeros((len(rows), n_tags), np.float32), np.full((n_tags, n_tags), -100, np.float32)
    for (feature, tag), weight in learned.state_features.items():
        weights[rows[int(feature)], int(tag)] = weight
    for (before, after), weight in learned.transitions.items():
        transitions[int(before), int(after)] = weight
    return {
        "keys": np.array(list(rows), np.uint64),
        "weights": weights,
        "bias": np.zeros(n_tags),
        "transitions": transitions,
    }


def _fit_svm(sentences: Sequence[Sentence], n_tags: int, seed: int) -> dict[str, NDArray]:
    """The kernel is written out as features.

    Training takes seconds, and no support vector (a piece of a note) is kept.
    """
    with needs_extra("papers"):
        from scipy.sparse import csr_matrix
        from sklearn.svm import LinearSVC

    blocks = []
    for window, tags in sentences:
        later_tags = np.lib.stride_tricks.sliding_window_view(np.pad(tags[1:], (0, N_DECIDED_TAGS)), N_DECIDED_TAGS)
        columns, values = quadratic_terms(window, later_tags)
        blocks.append(columns)
    columns = np.concatenate(blocks)
    edges = np.arange(len(columns) + 1) * len(values)
    matrix = csr_matrix((np.tile(values, len(columns)), columns.ravel(), edges), (len(columns), 1 << SVM_BITS))
    with warnings.catch_warnings(action="ignore"):
        svm = LinearSVC(loss="hinge", tol=0.1, random_state=seed).fit(
            matrix, np.concatenate([tags for _, tags in sentences])
        )
    # With two classes there is one classifier, which speaks for the second.
    classes = svm.classes_[-len(svm.coef_) :]
    keys = np.flatnonzero(svm.coef_.any(axis=0)).astype(np.int32)
    weights = np.zeros((len(keys), n_tags), np.float32)
    bias = np.where(np.isin(np.arange(n_tags), svm.classes_), 0, -np.inf)
    weights[:, classes], bias[classes] = svm.coef_[:, keys].T, svm.intercept_
    return {"keys": keys, "weights": weights, "bias": bias, "transitions": np.zeros((n_tags, n_tags), np.float32)}
