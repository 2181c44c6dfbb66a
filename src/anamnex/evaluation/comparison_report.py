"""The tables and plot of a comparison, from each recipe's predictions on each fold."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from anamnex.document import Document
from anamnex.errors import needs_extra
from anamnex.evaluation.scores import Tally, score
from anamnex.evaluation.significance import bootstrap_wilcoxon, sentence_tallies, welch

Folds = Sequence[Sequence[Document]]
_MEASURES = ("modality/positive", "modality/negative", "mentions", "relations")


class ComparisonReport:
    """With several folds a figure is the mean over folds, as in the Japanese paper."""

    def __init__(self, gold: Folds, predicted: Mapping[str, Folds]) -> None:
        self._gold, self._predicted = gold, predicted
        self._scores = {name: list(map(score, gold, folds)) for name, folds in predicted.items()}
        self._measures = [
            m for m in _MEASURES if any(t.predicted for name in predicted for t in self._tallies(name, m))
        ]

    def markdown(self) -> str:
        header = ["Recipe", *(f"{measure} P / R / F1" for measure in self._measures)]
        sections = [
            "## Scores",
            table(header, ([name, *(self._cell(name, m) for m in self._measures)] for name in self._scores)),
        ]
        if len(self._scores) > 1:
            test = (
                "Welch's t-test on the folds" if len(self._gold) > 1 else "Wilcoxon on 100 resamples of 1,000 sentences"
            )
            for measure in self._measures:
                sections += [f"## p-values for {measure} F1 ({test})", self._significance(measure)]
        keys = {key for folds in self._scores.values() for fold in folds for key in fold}
        names = sorted(key for key in keys if key.startswith(("mentions/", "relations/")))
        rows = ([key.removeprefix("mentions/"), *(self._cell(name, key) for name in self._scores)] for key in names)
        return "\n\n".join([*sections, "## By label, P / R / F1", table(["Label", *self._scores], rows)]) + "\n"

    def plot(self, path: Path) -> None:
        with needs_extra("papers"):
            from matplotlib.figure import Figure

        figure = Figure(figsize=(3 + 2.6 * len(self._measures), 1 + 0.35 * len(self._scores)), layout="constrained")
        panels = figure.subplots(1, len(self._measures) or 1, sharey=True, squeeze=False)[0]
        for panel, measure in zip(panels, self._measures, strict=False):
            f1s = np.array([self._f1s(name, measure) for name in self._scores])
            panel.bar_label(
                panel.barh(list(self._scores), f1s.mean(axis=1), xerr=f1s.std(axis=1)), fmt="%.1f", padding=3
            )
            panel.set(title=f"{measure} F1", xlim=(0, 110))
        panels[0].invert_yaxis()
        figure.savefig(path, dpi=120)

    def _tallies(self, name: str, measure: str) -> list[Tally]:
        return [fold.get(measure, Tally()) for fold in self._scores[name]]

    def _f1s(self, name: str, measure: str) -> list[float]:
        return [tally.f1 for tally in self._tallies(name, measure)]

    def _cell(self, name: str, measure: str) -> str:
        means = np.mean([(t.precision, t.recall, t.f1) for t in self._tallies(name, measure)], axis=0)
        return " / ".join(f"{mean:.1f}" for mean in means)

    def _significance(self, measure: str) -> str:
        names = list(self._scores)
        if len(self._gold) > 1:
            p_values = [
                [welch(self._f1s(a, measure), self._f1s(b, measure)) for b in names[:n]] for n, a in enumerate(names)
            ]
        elif measure in ("mentions", "relations"):
            tallies = [sentence_tallies(self._gold[0], self._predicted[name][0])[measure] for name in names]
            p_values = [[bootstrap_wilcoxon(a, b) for b in tallies[:n]] for n, a in enumerate(tallies)]
        else:
            return "This needs --folds."
        rows = (
            [name, *(f"{p:.2g}" for p in row), *[""] * (len(names) - 1 - len(row))]
            for name, row in zip(names, p_values, strict=True)
        )
        return table(["", *names[:-1]], list(rows)[1:])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in chain([header, ["---"] * len(header)], rows))
