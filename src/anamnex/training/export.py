"""Write a trained network into a model folder: ONNX graphs for extraction, and weights to go on training from."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from safetensors.torch import save
from torch import Tensor, nn

from anamnex.nn.embedders import TABLE_STEP
from anamnex.nn.network import Network
from anamnex.runtime.folder import ENCODER, HEADS, TABLE, TRANSITIONS, WEIGHTS
from anamnex.task.features.inputs import Inputs
from anamnex.task.recipe import Recipe
from anamnex.training.loss import to_tensors

_OPSET = 17
# Seven-bit weights: with eight, CPUs that lack VNNI overflow and would give other results.
_INT8_WEIGHTS = {"weight_type": quantization.QuantType.QInt8, "per_channel": True, "reduce_range": True}


def export(network: Network, recipe: Recipe, samples: Sequence[Inputs], folder: Path) -> None:
    """`samples` are training batches. They are traced, and set the int8 scales once and for all."""
    network = network.cpu().eval()
    if network.table is not None:
        table = (network.table.detach() / TABLE_STEP).round().clamp(-127, 127).to(torch.int8).numpy()
        np.save(folder / TABLE, table)
        samples = [sample | {"table": table} for sample in samples]
    np.savez(folder / TRANSITIONS, *(matrix.detach().numpy() for matrix in network.transitions))
    weights = {name: p.detach().half().contiguous() for name, p in network.named_parameters() if p is not network.table}
    (folder / WEIGHTS).write_bytes(save(weights))

    inputs = to_tensors(max(samples, key=lambda s: (len(s["sources"]) > 1, len(s["tags"]))), torch.device("cpu"))
    with _quiet(), torch.no_grad():
        _write_graph(network, inputs, folder / ENCODER)
        if network.heads and (len(inputs["sources"]) or recipe.linker.kind == "pairs"):
            _write_graph(network.heads, inputs | {"states": network(inputs)[0]}, folder / HEADS)
        if recipe.features.pretrained:
            names = [node.name for node in onnx.load(folder / ENCODER).graph.node if "/pretrained/" in node.name]
            quantization.quantize_dynamic(
                folder / ENCODER, folder / ENCODER, ["MatMul", "Gather"], nodes_to_quantize=names, **_INT8_WEIGHTS
            )
        elif recipe.encoder.dilations:
            _quantize_convolutions(folder / ENCODER, samples)


class _ByPosition(nn.Module):
    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        return self.module(dict(zip(self.names, tensors, strict=True)))


def _write_graph(module: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
    """Inputs that the module does not use drop out of the graph."""
    fixed_last_axis = {"rows", "states", "pair_features", "table"}
    axes = {
        name: {axis: f"{name}{axis}" for axis in range(t.dim() - (name in fixed_last_axis))}
        for name, t in inputs.items()
    }
    torch.onnx.export(
        _ByPosition(module, list(inputs)).eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes=axes,
        opset_version=_OPSET,
        dynamo=False,
    )
    model = onnx.load(path)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.save(model, path)


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Sequence[Inputs], names: Sequence[str]) -> None:
        self._feeds = ({name: sample[name] for name in names} for sample in samples)

    def get_next(self) -> Inputs | None:
        return next(self._feeds, None)


def _quantize_convolutions(path: Path, samples: Sequence[Inputs]) -> None:
    """Fixed scales, unlike dynamic ones, keep a note's result apart from the rest of its batch."""
    graph = onnx.load(path).graph
    quantization.quantize_static(
        path,
        path,
        _Samples(samples, [node.name for node in graph.input]),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "Relu", "Add"],
        nodes_to_exclude=[node.name for node in graph.node if "/encoder/" not in node.name],
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},
        **_INT8_WEIGHTS,
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantizer give advice that is meant for us, not for users."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
