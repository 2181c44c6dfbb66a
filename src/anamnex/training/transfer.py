"""Start a network from a saved model, whatever labels each has."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from anamnex.nn.embedders import TABLE_STEP
from anamnex.nn.network import Network
from anamnex.runtime.folder import TABLE, WEIGHTS, read_manifest
from anamnex.task.task import Task


@torch.no_grad()
def copy_weights(folder: Path, network: Network, task: Task) -> None:
    """Copy what the two share. Rows that stand for a tag, label, relation or value are matched by name."""
    if network.table is not None:
        network.table.copy_(torch.from_numpy(np.load(folder / TABLE)) * TABLE_STEP)
    manifest = read_manifest(folder)
    saved_task = Task(manifest.schema, manifest.layout, manifest.recipe)
    saved = load_file(folder / WEIGHTS)
    saved_names, names = _row_names(saved_task), _row_names(task)
    same_chains = saved_task.layout.chains == task.layout.chains
    for name, parameter in network.named_parameters():
        module = name.rpartition(".")[0]
        if module in names and name in saved:
            saved_rows = {row_name: row for row, row_name in reversed(list(enumerate(saved_names[module])))}
            for row, row_name in enumerate(names[module]):
                if row_name in saved_rows:
                    parameter[row] = saved[name][saved_rows[row_name]]
        elif name in saved and saved[name].shape == parameter.shape and (same_chains or module != "transitions"):
            parameter.copy_(saved[name])


def _row_names(task: Task) -> dict[str, list[object]]:
    return {
        "emissions": [
            name if name != "O" else chain for chain, tags in enumerate(task.tag_sets) for name in tags.names
        ],
        "heads.kinds": list(task.kinds),
        "heads.links": list(task.relations),
        "heads.context": [(name, value) for name, field in task.schema.context.items() for value in field.values],
    }
