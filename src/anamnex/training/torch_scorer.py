"""A torch network behind the interface of an exported one, so that dev runs use the real decoder."""

import torch
from numpy.typing import NDArray

from anamnex.nn.network import Network
from anamnex.task.features.inputs import Inputs
from anamnex.training.loss import to_tensors


class TorchScorer:
    batch_tokens = 2048

    def __init__(self, network: Network) -> None:
        self._network = network.eval()
        self.transitions = [matrix.detach().cpu().numpy() for matrix in network.transitions]

    def encode(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        return self._run(self._network, inputs)

    def judge(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        assert self._network.heads
        return self._run(self._network.heads, inputs)

    @torch.no_grad()
    def _run(self, module: torch.nn.Module, inputs: Inputs) -> tuple[NDArray, NDArray]:
        first, second = module(to_tensors(inputs, self._network.device))
        return first.cpu().contiguous().numpy(), second.cpu().contiguous().numpy()
