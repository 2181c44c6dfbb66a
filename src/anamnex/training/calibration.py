"""Fit scores to how often mentions and links of each margin were exactly right on dev (Platt 1999)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from anamnex.document import Document
from anamnex.evaluation.scores import Judge, key_of
from anamnex.runtime.folder import Calibration


def calibrate(gold: Sequence[Document], predicted: Sequence[Document], used: Calibration) -> Calibration:
    """`predicted` was scored under `used`."""
    mentions, links = [], []
    for aligned, document in zip(Judge(gold).align(predicted), predicted, strict=True):
        mentions += [(mention.score, key in aligned.gold) for key, mention in aligned.predicted.items()]
        keys = {mention.id: key_of(mention) for mention in document.mentions}
        for relation in document.relations:
            link = relation.label, keys[relation.source], keys[relation.target]
            if link in aligned.predicted_links:
                links.append((relation.score, link in aligned.gold_links))
    return Calibration(_fit(mentions, used.mentions), _fit(links, used.links))


def _fit(outcomes: list[tuple[float | None, bool]], used: tuple[float, float]) -> tuple[float, float]:
    if not outcomes:
        return used
    scores, is_right = np.array(outcomes, float).T
    margins = (logit(scores.clip(0.004, 0.996)) - used[1]) / used[0]

    def loss(line: np.ndarray) -> float:
        # The pull toward the old line keeps a dev set of a few mentions from giving wild scores.
        odds = margins * line[0] + line[1]
        return -log_expit(np.where(is_right, odds, -odds)).sum() + ((line - used) ** 2).sum()

    slope, intercept = minimize(loss, used, bounds=[(0.01, None), (None, None)]).x
    return round(float(slope), 4), round(float(intercept), 4)
