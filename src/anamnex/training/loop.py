"""Epochs, early stopping, and the checkpoint that an interrupted run goes on from."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from anamnex.nn.network import Network
from anamnex.task.recipe import Training
from anamnex.task.task import Task
from anamnex.training.examples import Examples
from anamnex.training.loss import joint_loss
from anamnex.training.optimizers import Optimizers
from anamnex.training.status import Report, Status

_SILVER_SHARE_OF_EPOCHS = 0.85
_CHECKPOINT_SECONDS = 10


@dataclass
class _Position:
    next_epoch: int = 0
    best_epoch: int = 0
    best_score: float = -1.0


def count_epochs(settings: Training, examples: Sequence[Examples]) -> int:
    n_tokens = sum(part.n_tokens * part.corpus.share for part in examples)
    affordable = round(settings.token_budget / max(n_tokens, 1))
    return settings.n_epochs or min(max(affordable, settings.min_epochs), settings.max_epochs)


def fit(
    network: Network,
    task: Task,
    examples: Sequence[Examples],
    *,
    score_dev: Callable[[], float] | None,
    dev_noise: float,
    seed: int,
    checkpoint: Path,
    report: Report,
) -> None:
    """Train, and leave the network with the weights of its last epoch that is within `dev_noise` of the best on dev."""
    settings = task.recipe.training
    n_epochs = count_epochs(settings, examples)
    optimizers = Optimizers(network, settings)
    trained = {name: parameter.data for name, parameter in network.named_parameters() if parameter.requires_grad}
    best = {name: tensor.clone() for name, tensor in trained.items()}
    position = _resume(checkpoint, trained, best, optimizers) if checkpoint.exists() else _Position()
    saved_at = time.monotonic()
    for epoch in range(position.next_epoch, n_epochs):
        # Seeded by epoch, so that a resumed run ends as an unbroken one would.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        with_silver = epoch < max(int(n_epochs * _SILVER_SHARE_OF_EPOCHS), 1)
        batches = [
            (part, batch) for part in examples if with_silver or not part.corpus.silver for batch in part.batches(rng)
        ]
        network.train()
        if settings.dropout_falls:
            network.set_dropout(settings.dropout_prob * (1 - epoch / max(n_epochs - 1, 1)))
        for step, index in enumerate(rng.permutation(len(batches))):
            part, batch = batches[index]
            progress = (epoch + step / len(batches)) / n_epochs
            joint_loss(network, task, part.example(batch), progress).backward()
            optimizers.step(progress)
            report(Status(progress))

        dev_score = score_dev() if score_dev else None
        if dev_score is None or dev_score >= position.best_score - dev_noise:
            position.best_epoch, position.best_score = epoch, max(dev_score or 0.0, position.best_score)
            for name, tensor in trained.items():
                best[name].copy_(tensor)
        position.next_epoch = epoch + 1
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(checkpoint, {"trained": trained, "best": best, "optimizers": optimizers.state()}, position)
            saved_at = time.monotonic()
        verdict = "" if dev_score is None else f", dev score {dev_score:.1f}"
        report(Status((epoch + 1) / n_epochs, f"epoch {epoch + 1} of {n_epochs}{verdict}"))
        # Scores wander while the learning rate is high, so patience counts from halfway.
        if epoch - max(position.best_epoch, n_epochs // 2) >= settings.patience:
            break
    for name, tensor in trained.items():
        tensor.copy_(best[name])


def _save(path: Path, groups: dict[str, dict[str, Tensor]], position: _Position) -> None:
    tensors = {f"{group}/{name}": tensor.contiguous() for group in groups for name, tensor in groups[group].items()}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, metadata={"position": json.dumps(asdict(position))})
    partial.replace(path)


def _resume(path: Path, trained: dict[str, Tensor], best: dict[str, Tensor], optimizers: Optimizers) -> _Position:
    tensors = load_file(path)
    for name in trained:
        trained[name].copy_(tensors.pop(f"trained/{name}"))
        best[name].copy_(tensors.pop(f"best/{name}"))
    optimizers.restore({name.removeprefix("optimizers/"): tensor for name, tensor in tensors.items()})
    with safe_open(path, "pt") as file:
        return _Position(**json.loads(file.metadata()["position"]))
