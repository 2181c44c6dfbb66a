"""The likelihood of a set of tag sequences under a linear-chain CRF (Lafferty et al. 2001)."""

from typing import Any

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor


def crf_loss(
    emissions: Tensor, transitions: Tensor, allowed: Tensor, lengths: Tensor, legal: tuple[NDArray, ...]
) -> Tensor:
    """Minus the log probability, summed over rows, of the legal paths that use only `allowed` tags.

    With one allowed tag a token this is the usual loss; with more, it sums over what a corpus leaves unlabelled.
    `emissions` and `allowed` are `[row, column, tag]`; `legal` is the masks `can_follow`, `can_start` and `can_end`.
    """
    return _CrfLoss.apply(emissions, transitions, allowed, lengths, legal)


class _CrfLoss(torch.autograd.Function):
    """Forward-backward gives the gradient outright, far more quickly than autograd through a time loop."""

    @staticmethod
    def forward(
        ctx: Any, emissions: Tensor, transitions: Tensor, allowed: Tensor, lengths: Tensor, legal: tuple[NDArray, ...]
    ) -> Tensor:
        can_follow, can_start, can_end = legal
        scores = emissions.double()
        weights = (scores - scores.amax(dim=2, keepdim=True)).clamp(min=-100).exp()
        moves = transitions.double().exp().cpu().numpy() * can_follow
        every, wanted = (
            _forward_backward(w.cpu().contiguous().numpy(), moves, can_start, can_end, lengths.cpu().numpy())
            for w in (weights, weights * allowed)
        )
        loss, *ctx.gradients = (
            torch.as_tensor(a - b, dtype=emissions.dtype, device=emissions.device)
            for a, b in zip(every, wanted, strict=True)
        )
        return loss

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return upstream[0] * ctx.gradients[0], upstream[0] * ctx.gradients[1], None, None, None


@njit(cache=True, fastmath=True)
def _forward_backward(
    weights: NDArray, moves: NDArray, can_start: NDArray, can_end: NDArray, lengths: NDArray
) -> tuple[Any, ...]:
    """Return the log partition, and the expected counts of tags and of transitions. Works on rescaled probabilities."""
    n_rows, width, n_tags = weights.shape
    tag_counts, move_counts = np.zeros(weights.shape), np.zeros(moves.shape)
    forward, scales = np.empty((width, n_tags)), np.empty(width)
    backward, ahead = np.empty(n_tags), np.empty(n_tags)
    log_partition = 0.0
    for row in range(n_rows):
        length = lengths[row]
        for column in range(length):
            here = forward[column]
            for tag in range(n_tags):
                here[tag] = can_start[tag] if column == 0 else 0.0
            for previous in range(n_tags if column else 0):
                mass = forward[column - 1, previous]
                if mass > 0:
                    for tag in range(n_tags):
                        here[tag] += mass * moves[previous, tag]
            for tag in range(n_tags):
                here[tag] *= weights[row, column, tag] * (column < length - 1 or can_end[tag])
            scales[column] = here.sum()
            here /= scales[column]
            log_partition += np.log(scales[column])
        for tag in range(n_tags):
            backward[tag] = can_end[tag]
        for column in range(length - 1, -1, -1):
            for tag in range(n_tags):
                tag_counts[row, column, tag] = forward[column, tag] * backward[tag]
                ahead[tag] = weights[row, column, tag] * backward[tag] / scales[column]
            for previous in range(n_tags if column else 0):
                mass, total = forward[column - 1, previous], 0.0
                if mass > 0:
                    for tag in range(n_tags):
                        total += moves[previous, tag] * ahead[tag]
                        move_counts[previous, tag] += mass * ahead[tag]
                backward[previous] = total
    return log_partition, tag_counts, move_counts * moves
