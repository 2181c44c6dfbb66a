"""The two papers' tests of whether one system beats another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from anamnex.document import Document
from anamnex.errors import needs_extra
from anamnex.evaluation.scores import Judge
from anamnex.text.sentences import sentence_spans

N_SAMPLES, SAMPLE_SENTENCES = 100, 1000


def sentence_tallies(gold: Sequence[Document], predicted: Sequence[Document]) -> dict[str, NDArray[np.int64]]:
    """Hits, gold and predicted `[sentence, 3]` for mentions and for relations.

    A link counts where its entity starts.
    """
    rows: dict[str, list[NDArray]] = {"mentions": [], "relations": []}
    for aligned in Judge(gold).align(predicted):
        starts = np.array([0, *(start for start, _ in sentence_spans(aligned.document.text)[1:])])
        mentions = ({(key, key) for key in side} for side in (aligned.gold, aligned.predicted))
        links = ({(link, link[2]) for link in side} for side in (aligned.gold_links, aligned.predicted_links))
        for name, (wanted, found) in (("mentions", mentions), ("relations", links)):
            offsets = ([spans[0][0] for _, (_, spans) in items] for items in (wanted & found, wanted, found))
            counts = [np.bincount(starts.searchsorted(o, "right") - 1, minlength=len(starts)) for o in offsets]
            rows[name].append(np.stack(counts, axis=1))
    return {name: np.concatenate(parts) for name, parts in rows.items()}


def bootstrap_wilcoxon(first: NDArray[np.int64], second: NDArray[np.int64]) -> float:
    """The joint paper's p-value: Wilcoxon's signed-rank test on F1 over the same resamples of sentences."""
    with needs_extra("train"):
        from scipy.stats import wilcoxon

    samples = np.random.default_rng(0).integers(len(first), size=(N_SAMPLES, SAMPLE_SENTENCES))
    totals = [tallies[samples].sum(axis=1) for tallies in (first, second)]
    first_f1, second_f1 = (2 * total[:, 0] / np.maximum(total[:, 1:].sum(axis=1), 1) for total in totals)
    return float(wilcoxon(first_f1, second_f1).pvalue) if (first_f1 != second_f1).any() else 1.0


def welch(first: Sequence[float], second: Sequence[float]) -> float:
    """The Japanese paper's p-value: Welch's t-test on the folds' scores."""
    with needs_extra("train"):
        from scipy.stats import ttest_ind

    if np.ptp(first) == np.ptp(second) == 0:
        return float(first[0] == second[0])
    return float(ttest_ind(first, second, equal_var=False).pvalue)
