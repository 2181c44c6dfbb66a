"""AdamW for the network, and Adagrad by rows for its large hashed table."""

import torch
from torch import Tensor

from anamnex.nn.network import Network
from anamnex.task.recipe import Training

_WARM_UP_SHARE = 0.04
_MAX_GRADIENT_NORM = 2.0
_ADAGRAD_FLOOR = 1e-8


class Optimizers:
    def __init__(self, network: Network, settings: Training) -> None:
        self._table, self._settings = network.table, settings
        named = [(name, p) for name, p in network.named_parameters() if p.requires_grad and p is not network.table]
        self._dense = [parameter for _, parameter in named]
        self._rates = settings.learning_rate, settings.pretrained_learning_rate
        groups = [
            {"params": [p for name, p in named if (".pretrained." in name) == wanted]} for wanted in (False, True)
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True)
        self._row_squares = torch.full(
            (0 if network.table is None else len(network.table),), _ADAGRAD_FLOOR, device=network.device
        )

    def step(self, progress: float) -> None:
        """Apply and clear the gradients. Rates warm up, then fall to nothing as `progress` nears 1."""
        scale = min((progress + 1e-3) / _WARM_UP_SHARE, (1 - progress) / (1 - _WARM_UP_SHARE))
        for group, rate in zip(self._adam.param_groups, self._rates, strict=True):
            group["lr"] = rate * scale
        torch.nn.utils.clip_grad_norm_(self._dense, _MAX_GRADIENT_NORM, foreach=True)
        self._adam.step()
        self._adam.zero_grad()
        self._step_table(self._settings.table_learning_rate * scale)

    @torch.no_grad()
    def _step_table(self, rate: float) -> None:
        """One sum of squares a row, and only the rows that were used.

        Torch's sparse optimizers cost more than the network.
        """
        if self._table is None or self._table.grad is None:
            return
        rows, gradients = self._table.grad._indices()[0], self._table.grad._values()
        self._row_squares.index_add_(0, rows, gradients.square().mean(dim=1))
        self._table.index_add_(0, rows, gradients * (-rate * self._row_squares[rows].rsqrt())[:, None])
        self._table.grad = None

    def state(self) -> dict[str, Tensor]:
        moments = self._adam.state_dict()["state"]
        return {"rows": self._row_squares} | {f"{i}.{name}": t for i in moments for name, t in moments[i].items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._row_squares.copy_(state.pop("rows"))
        moments: dict[int, dict[str, Tensor]] = {}
        for key, tensor in state.items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = tensor
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
