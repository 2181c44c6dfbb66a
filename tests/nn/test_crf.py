"""The CRF's loss and Viterbi, against listing every sequence."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from anamnex.nn.crf import crf_loss
from anamnex.task.layout import Slot
from anamnex.task.tags import TagSet
from anamnex.task.viterbi import IMPOSSIBLE, best_paths

LENGTHS = [4, 1, 3]


def legal_paths(tags, length):
    for path in product(range(len(tags)), repeat=length):
        if tags.can_start[path[0]] and tags.can_end[path[-1]] and all(tags.can_follow[pair] for pair in pairwise(path)):
            yield path


def path_score(emissions, transitions, path):
    return sum(emissions[step] for step in enumerate(path)) + sum(transitions[pair] for pair in pairwise(path))


def problem(scheme, seed):
    torch.manual_seed(seed)
    tags = TagSet([Slot("a"), Slot("b")], scheme)
    emissions = 2 * torch.randn(len(LENGTHS), max(LENGTHS), len(tags))
    return tags, emissions.requires_grad_(), torch.randn(len(tags), len(tags), requires_grad=True)


@pytest.mark.parametrize("scheme", ["BILOU", "IOB2"])
def test_loss_and_gradients_with_partial_labels(scheme):
    tags, emissions, transitions = problem(scheme, 0)
    allowed = torch.rand(emissions.shape) < 0.6
    allowed[:, :, 0] = True
    expected = 0
    for row, length in enumerate(LENGTHS):
        paths = list(legal_paths(tags, length))
        scores = torch.stack([path_score(emissions[row], transitions, path) for path in paths])
        is_allowed = torch.tensor([all(allowed[row][step] for step in enumerate(path)) for path in paths])
        expected = expected + scores.logsumexp(0) - scores[is_allowed].logsumexp(0)

    loss = crf_loss(
        emissions, transitions, allowed, torch.tensor(LENGTHS), (tags.can_follow, tags.can_start, tags.can_end)
    )

    torch.testing.assert_close(loss, expected)
    leaves = [emissions, transitions]
    torch.testing.assert_close(torch.autograd.grad(loss, leaves), torch.autograd.grad(expected, leaves))


@pytest.mark.parametrize("scheme", ["BILOU", "IOB2"])
@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_legal_path_and_a_narrow_beam_a_legal_one(scheme, seed):
    tags, *tensors = problem(scheme, seed)
    emissions, transitions = (tensor.detach().numpy() for tensor in tensors)
    arguments = (
        emissions,
        0,
        np.array(LENGTHS),
        np.where(tags.can_follow, transitions, IMPOSSIBLE),
        tags.can_start,
        tags.can_end,
    )
    exact, narrow = best_paths(*arguments, 1e6), best_paths(*arguments, 0.1)
    for row, length in enumerate(LENGTHS):
        scores = {path: path_score(emissions[row], transitions, path) for path in legal_paths(tags, length)}
        assert tuple(exact[row, :length]) == max(scores, key=scores.get)
        assert tuple(narrow[row, :length]) in scores
