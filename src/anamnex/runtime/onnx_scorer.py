"""An exported network, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from anamnex.runtime.folder import ENCODER, HEADS, TABLE, TRANSITIONS
from anamnex.task.features import Inputs
from anamnex.task.recipe import Recipe

onnxruntime.disable_telemetry_events()

_BATCH_TOKENS = 2048


class OnnxScorer:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        # A pretrained encoder picks its int8 scales from all that it is shown, so it is shown one passage at a time.
        self.batch_tokens = 1 if recipe.features.pretrained else _BATCH_TOKENS
        with np.load(folder / TRANSITIONS) as arrays:
            self.transitions = list(arrays.values())
        self._constants = (
            {} if recipe.features.columns else {"table": np.asarray(np.load(folder / TABLE, mmap_mode="r"))}
        )
        self._encoder = _Graph(folder / ENCODER)
        if (folder / HEADS).exists():
            self._heads = _Graph(folder / HEADS)

    def encode(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        return self._encoder.run(inputs | self._constants)

    def judge(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        return self._heads.run(inputs)


class _Graph:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Whole documents in separate processes use cores far better than threads within a small matrix do.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        # Shapes change with every batch, so planning memory for each is wasted.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._input_names = [node.name for node in self._session.get_inputs()]

    def run(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        first, second = self._session.run(None, {name: inputs[name] for name in self._input_names})
        return first, second
