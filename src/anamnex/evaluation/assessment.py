"""Scores with their confidence intervals, and the mistakes behind them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from anamnex.document import Document
from anamnex.evaluation.mistakes import KINDS, find_mistakes
from anamnex.evaluation.scores import Judge, Tally, totals

N_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50
_FIRST = ("mentions", "overlap", "relations")


class Assessment:
    def __init__(self, gold: Sequence[Document], predicted: Iterable[Document]) -> None:
        judge = Judge(gold)
        by_document, self.mistakes = [], []
        for aligned in judge.align(predicted):
            by_document.append(judge.tally(aligned))
            self.mistakes += find_mistakes(aligned)
        self.n_documents = len(gold)
        self.scores = totals(by_document)
        self.intervals = bootstrap_intervals(by_document, list(self.scores))
        counts = Counter(mistake.kind for mistake in self.mistakes)
        self.errors = {name: {k: counts[k] for k in kinds} for name, kinds in KINDS.items() if name in self.scores}

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Percentages by name. `mentions` and `relations` also have their `errors`."""
        rows: dict[str, dict[str, Any]] = {}
        for name, tally in self.scores.items():
            low, high = self.intervals.get(name, (None, None))
            figures = {"p": round(tally.precision, 2), "r": round(tally.recall, 2), "f1": round(tally.f1, 2)}
            rows[name] = figures | {"gold": tally.gold, "predicted": tally.predicted, "f1_low": low, "f1_high": high}
            if name in self.errors:
                rows[name]["errors"] = self.errors[name]
        return rows

    def score_table(self) -> list[list[str]]:
        """A header and a row a score, with each label's overlap F1 beside its strict one."""
        rows = [["", "P", "R", "F1", "95% interval", "Overlap F1", "Gold", "Predicted"]]
        for name in sorted(self.scores, key=lambda name: name.partition("/")[0] not in _FIRST):
            group, slash, label = name.partition("/")
            tally, interval = self.scores[name], self.intervals.get(name)
            if group != "overlap":
                rows.append(
                    [
                        name,
                        *(f"{figure:.1f}" for figure in (tally.precision, tally.recall, tally.f1)),
                        "{:.1f} to {:.1f}".format(*interval) if interval else "",
                        f"{self.scores[f'overlap{slash}{label}'].f1:.1f}" if group == "mentions" else "",
                        f"{tally.gold:,}",
                        f"{tally.predicted:,}",
                    ]
                )
        return rows

    def error_table(self) -> list[list[str]]:
        rows = [["Error", "Count", "Share", "Meaning"]]
        for name, counts in self.errors.items():
            total = max(sum(counts.values()), 1)
            rows += [
                [f"{name}: {k}".replace("_", " "), f"{n:,}", f"{n / total:.0%}", KINDS[name][k]]
                for k, n in counts.items()
            ]
        return rows


def bootstrap_intervals(by_document: Sequence[dict[str, Tally]], names: list[str]) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of F1. Whole documents are resampled, since errors within one go together."""
    n_documents, columns = len(by_document), {name: column for column, name in enumerate(names)}
    if n_documents < 2:
        return {}
    counts = np.zeros((2, n_documents, len(names)))
    for row, tallies in enumerate(by_document):
        for name, tally in tallies.items():
            counts[:, row, columns[name]] = 200 * tally.hits, tally.gold + tally.predicted
    rng, chances = np.random.default_rng(0), np.full(n_documents, 1 / n_documents)
    resamples = (
        rng.multinomial(n_documents, chances, _RESAMPLES_AT_ONCE) for _ in range(N_RESAMPLES // _RESAMPLES_AT_ONCE)
    )
    hits, sizes = np.concatenate([weights.astype(float) @ counts for weights in resamples], axis=1)
    intervals = {}
    for name, column in columns.items():
        # A resample with no case of a rare label says nothing about it.
        if (seen := sizes[:, column] > 0).any():
            low, high = np.percentile(hits[seen, column] / sizes[seen, column], [2.5, 97.5]).round(2).tolist()
            intervals[name] = low, high
    return intervals
