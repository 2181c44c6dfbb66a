"""The words that the papers' linkers read for a pair: those between its ends, or those on its dependency path."""

import numpy as np
from numpy.typing import NDArray

from anamnex.task.batches import Batch
from anamnex.task.features.inputs import Inputs
from anamnex.text.tokens import Indices


def nearest_links(inputs: Inputs, n_relations: int) -> NDArray[np.float32]:
    """Link logits that give each attribute to its nearest legal entity, the earlier one on a tie."""
    firsts, lasts, sources, targets = (inputs[name] for name in ("firsts", "lasts", "sources", "targets"))
    distances = np.maximum(firsts[sources] - lasts[targets], firsts[targets] - lasts[sources])
    order = np.lexsort((targets, distances, sources))
    logits = np.full((len(sources), n_relations), -10, np.float32)
    logits[:, 0] = 0
    logits[order[np.unique(sources[order], return_index=True)[1]], 1:] = 1
    return logits


def between_inputs(inputs: Inputs, batch: Batch) -> Inputs:
    """Walks from the last word of a pair's left mention to the first of its right one, and back.

    Pairs that set out from the same word share one walk, and each reads the state at its own step.
    """
    left, right = np.minimum(inputs["sources"], inputs["targets"]), np.maximum(inputs["sources"], inputs["targets"])
    highs = inputs["firsts"][right]
    lows = np.minimum(inputs["lasts"][left], highs)
    steps = np.arange((highs - lows).max() + 1)
    walks = {}
    for name, origins, direction in (("rightward", lows, 1), ("leftward", highs, -1)):
        origins, walk_of_pair = np.unique(origins, return_inverse=True)
        walks[f"{name}_walks"] = (origins[:, None] + direction * steps).clip(0, len(batch.starts) * batch.width - 1)
        walks[f"{name}_stops"] = walk_of_pair * len(steps) + highs - lows
    return walks


def tree_inputs(inputs: Inputs, batch: Batch) -> Inputs:
    """For each pair, the two arms from its mentions' last words up to their lowest common ancestor, `roots`."""
    cells = np.arange(len(batch.starts) * batch.width)
    parents = cells + inputs["head_steps"].ravel()
    parents = np.where(parents // batch.width == cells // batch.width, parents, cells).tolist()
    ancestors = [_ancestors(cell, parents) for cell in inputs["lasts"].tolist()]
    roots, arms = [], []
    for source, target in zip(inputs["sources"].tolist(), inputs["targets"].tolist(), strict=True):
        # Where the parser saw two sentences, the second's root hangs from the first's.
        root = next((cell for cell in ancestors[source] if cell in ancestors[target]), ancestors[source][-1])
        roots.append(root)
        arms += [path[: path.index(root)] if root in path else path for path in (ancestors[source], ancestors[target])]
    lengths = np.array([len(arm) for arm in arms])
    return {
        "roots": np.array(roots),
        "arm_lengths": lengths,
        "upward_arms": _padded([arm or [0] for arm in arms]),
        "downward_arms": _padded([[roots[index // 2], *arm[::-1]] for index, arm in enumerate(arms)]),
    }


def _ancestors(cell: int, parents: list[int]) -> list[int]:
    path = [cell]
    while parents[path[-1]] not in path:
        path.append(parents[path[-1]])
    return path


def _padded(rows: list[list[int]]) -> Indices:
    width = max(map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows])
