"""The joint loss: alpha times the tagger's, plus the rest of one times the linker's and the context head's."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from anamnex.nn.crf import crf_loss
from anamnex.nn.network import Network
from anamnex.task.features.inputs import Inputs
from anamnex.task.task import Task
from anamnex.training.examples import UNKNOWN, Example

_FORBIDDEN = -1e4


def to_tensors(inputs: Inputs, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.as_tensor(np.ascontiguousarray(array), device=device) for name, array in inputs.items()}


def joint_loss(network: Network, task: Task, example: Example, progress: float) -> Tensor:
    device, settings = network.device, task.recipe.training

    def tensor(array: NDArray) -> Tensor:
        return torch.as_tensor(array, device=device)

    inputs = to_tensors(example.inputs, device)
    inputs["states"], emissions = network(inputs)
    alpha = settings.alpha
    loss = alpha * _tag_loss(network, task, emissions, tensor(example.allowed_tags), tensor(example.lengths))
    if network.heads and task.needs_heads(example.inputs) and progress >= settings.tagger_only_share:
        if task.recipe.linker.kind != "pairs" and task.recipe.linker.shares_encoder:
            inputs["tags"] = _tags_for_linker(emissions, inputs["tags"], progress, settings.scheduled_sampling)
        link_logits, context_logits = network.heads(inputs)
        questions = [(link_logits.masked_fill(~tensor(example.legal_links), _FORBIDDEN), example.links)]
        for (low, high), values in zip(pairwise(task.value_offsets), example.values.T, strict=True):
            questions.append((context_logits[:, low:high], values))
        for logits, answers in questions:
            loss = loss + (1 - alpha) * cross_entropy(logits, tensor(answers), ignore_index=UNKNOWN, reduction="sum")
    # A fixed divisor, so that a token weighs the same in a part-filled batch.
    return loss / settings.batch_tokens


def _tags_for_linker(emissions: Tensor, gold: Tensor, progress: float, scheduled: bool) -> Tensor:
    """Predicted tags. Scheduled sampling (Bengio et al. 2015) mixes in gold ones, fewer along an inverse sigmoid."""
    gold_share = 1 / (1 + np.exp(10 * (progress - 0.5))) if scheduled else 0.0
    return torch.where(torch.rand(gold.shape, device=gold.device) < gold_share, gold, emissions.argmax(dim=2))


def _tag_loss(network: Network, task: Task, emissions: Tensor, allowed: Tensor, lengths: Tensor) -> Tensor:
    loss = emissions.new_zeros(())
    for (low, high), tags, transitions in zip(
        pairwise(task.tag_offsets), task.tag_sets, network.transitions, strict=True
    ):
        scores, wanted = emissions[:, :, low:high], allowed[:, :, low:high]
        if task.recipe.tagger.kind == "crf":
            loss = loss + crf_loss(
                scores, transitions, wanted, lengths, (tags.can_follow, tags.can_start, tags.can_end)
            )
        else:
            per_token = scores.logsumexp(dim=2) - scores.masked_fill(~wanted, _FORBIDDEN).logsumexp(dim=2)
            loss = loss + per_token[torch.arange(scores.shape[1], device=scores.device) < lengths[:, None]].sum()
    return loss
