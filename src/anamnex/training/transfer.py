"""Start a network from a saved model, whatever labels each has."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from anamnex.document import Document
from anamnex.evaluation.scores import overlaps
from anamnex.nn.embedders import TABLE_STEP
from anamnex.nn.network import Network
from anamnex.runtime.folder import TABLE, WEIGHTS
from anamnex.runtime.model import Model
from anamnex.task.layout import Slot
from anamnex.task.task import Task

_N_SAMPLE_NOTES = 30
_MIN_COINCIDING_SHARE = 0.4


@torch.no_grad()
def copy_weights(folder: Path, network: Network, task: Task, notes: Sequence[Document] = ()) -> None:
    """Copy what the two share. Rows that stand for a tag, label, relation or value are matched by name.

    A label of a new name takes the rows of the saved label that its mentions in `notes` mostly coincide with.
    """
    model, saved = Model.load(folder), load_file(folder / WEIGHTS)
    if network.table is not None:
        network.table.copy_(torch.from_numpy(np.load(folder / TABLE)) * TABLE_STEP)
    # Tags may come together from different chains, so each is measured against its own chain's O.
    outside_rows = np.repeat(model.task.tag_offsets[:-1], np.diff(model.task.tag_offsets))
    for name in ("emissions.weight", "emissions.bias"):
        saved[name] = saved[name].float() - saved[name][outside_rows].float()

    saved_names, names = _row_names(model.task, {}), _row_names(task, _aliases(model, task, notes))
    same_chains = model.task.layout.chains == task.layout.chains
    for name, parameter in network.named_parameters():
        module = name.rpartition(".")[0]
        if module in names and name in saved:
            for row, row_name in enumerate(names[module]):
                if row_name in saved_names[module]:
                    parameter[row] = saved[name][saved_names[module].index(row_name)]
        elif name in saved and saved[name].shape == parameter.shape and (same_chains or module != "transitions"):
            parameter.copy_(saved[name])


def _aliases(model: Model, task: Task, notes: Sequence[Document]) -> dict[str, str]:
    new_labels = set(task.schema.labels) - set(model.task.schema.labels)
    aliases: dict[str, str] = {}
    for label in new_labels:
        sample = [note for note in notes if any(m.label == label for m in note.mentions)][:_N_SAMPLE_NOTES]
        votes: Counter[str | None] = Counter()
        for note, found in zip(sample, model.annotate(sample), strict=True):
            for mention in (mention for mention in note.mentions if mention.label == label):
                touching = [other for other in found.mentions if overlaps(other.spans, mention.spans)]
                closest = min(
                    touching, key=lambda m: abs(m.start - mention.start) + abs(m.end - mention.end), default=None
                )
                votes[closest.label if closest else None] += 1
        for other, count in votes.most_common(2):
            if other and count >= _MIN_COINCIDING_SHARE * votes.total():
                aliases.setdefault(label, other)
    return aliases


def _row_names(task: Task, aliases: Mapping[str, str]) -> dict[str, list[object]]:
    def renamed(slot: Slot) -> Slot:
        return Slot(aliases.get(slot.label, slot.label), slot.fragment, slot.value)

    return {
        "emissions": [
            (letter, renamed(tags.slots[slot]) if slot >= 0 else None)
            for tags in task.tag_sets
            for letter, slot in zip(tags.letters, tags.slot_of, strict=True)
        ],
        "heads.kinds": [renamed(slot) for slot in task.kinds],
        "heads.links": list(task.relations),
        "heads.context": [(name, value) for name, field in task.schema.context.items() for value in field.values],
    }
