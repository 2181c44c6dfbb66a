import numpy as np
import torch

from anamnex.nn.path_linkers import _BetweenPath
from anamnex.task.batches import Batch
from anamnex.task.paths import between_inputs, nearest_links, tree_inputs
from anamnex.training.loss import to_tensors

BATCH = Batch(np.array([0]), np.array([7]), 8)
MENTIONS = {
    "firsts": np.array([0, 3, 6]),
    "lasts": np.array([1, 3, 6]),
    "sources": np.array([1, 1]),
    "targets": np.array([0, 2]),
}


def test_shared_walks_equal_one_lstm_run_a_pair():
    torch.manual_seed(0)
    path, words = _BetweenPath(4, 3), torch.randn(8, 4)
    shared = path(words, to_tensors(between_inputs(MENTIONS, BATCH), "cpu"))
    for pair, between in enumerate([words[1:4], words[3:7]]):
        ends = path.lstms["rightward"](between)[0][-1], path.lstms["leftward"](between.flip(0))[0][-1]
        torch.testing.assert_close(shared[pair], torch.cat(ends))


def test_dependency_paths_meet_at_the_lowest_common_ancestor():
    heads = np.array([1, 2, 2, 2, 3, 6, 4, 7])
    paths = tree_inputs(MENTIONS | {"head_steps": (heads - np.arange(8))[None]}, BATCH)
    assert paths["roots"].tolist() == [2, 3]
    assert paths["arm_lengths"].tolist() == [1, 1, 0, 2]
    assert paths["upward_arms"][3].tolist() == [6, 4]
    assert paths["downward_arms"][3].tolist() == [3, 4, 6]


def test_the_rule_links_an_attribute_to_its_nearest_entity_only():
    assert nearest_links(MENTIONS, 3).argmax(axis=1).tolist() == [1, 0]
