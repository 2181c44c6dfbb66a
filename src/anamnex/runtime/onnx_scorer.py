"""An exported network, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from anamnex.runtime.folder import ENCODER, HEADS, TABLE, TRANSITIONS
from anamnex.task.features.inputs import Inputs
from anamnex.task.task import Task

onnxruntime.disable_telemetry_events()

_BATCH_TOKENS = 2048


class OnnxScorer:
    def __init__(self, folder: Path, task: Task) -> None:
        recipe = task.recipe
        # A pretrained encoder picks its int8 scales from all that it is shown, so it is shown one passage at a time.
        self.batch_tokens = 1 if recipe.features.pretrained else _BATCH_TOKENS
        with np.load(folder / TRANSITIONS) as arrays:
            self.transitions = list(arrays.values())
        self._constants = (
            {} if recipe.features.columns else {"table": np.asarray(np.load(folder / TABLE, mmap_mode="r"))}
        )
        if any(len(table) != recipe.features.n_rows for table in self._constants.values()):
            raise ValueError("the table has not as many rows as the recipe says")
        self._encoder = _Graph(folder / ENCODER)
        if (folder / HEADS).exists():
            self._heads = _Graph(folder / HEADS)
            if recipe.linker.kind == "pairs":
                self._heads.expect_widths(len(task.relations), max(1, task.value_offsets[-1]))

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

    def expect_widths(self, *widths: int) -> None:
        stated = [node.shape[-1] for node in self._session.get_outputs()]
        if any(isinstance(found, int) and found != width for found, width in zip(stated, widths, strict=True)):
            raise ValueError(f"the graph's outputs are {stated} wide, and the schema needs {widths}")

    def run(self, inputs: Inputs) -> tuple[NDArray, NDArray]:
        first, second = self._session.run(None, {name: inputs[name] for name in self._input_names})
        return first, second
