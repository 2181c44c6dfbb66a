"""Make cues and context agree: a linked cue never contradicts its entity, and a value gets the cue that says it."""

import numpy as np

from anamnex.labels import CUE_VALUES
from anamnex.task.findings import NO_VALUE, Findings
from anamnex.task.task import Task

# A pair that the linker doubts is still linked if its entity's value has no other cue.
LOWEST_CUE_MARGIN = -3.0


class CueRules:
    def __init__(self, task: Task) -> None:
        fields = list(task.schema.context.items())
        self._field_of = np.full(len(task.kinds), -1)
        self._allows = np.zeros((len(task.kinds), max((len(f.values) for _, f in fields), default=0) + 1), bool)
        self._allows[:, NO_VALUE] = True
        for index, (name, field) in enumerate(fields):
            for label, (cued_field, values) in CUE_VALUES.items():
                if cued_field == name and label in task.schema.attributes and set(values) & set(field.values):
                    self._field_of[task.whole(label)] = index
                    self._allows[task.whole(label), : len(field.values)] = np.isin(field.values, values)

    def apply(self, findings: Findings) -> Findings:
        """Take findings with every pair above LOWEST_CUE_MARGIN. Return them in reading order, with true links."""
        spans, values, links = findings
        kinds = spans.kinds[links.sources]
        fields = self._field_of[kinds]
        kept = links.margins > 0
        cues = np.flatnonzero(fields >= 0)
        cued_values = values[links.targets[cues], fields[cues]]
        agrees = self._allows[kinds[cues], cued_values]
        kept[cues[~agrees]] = False
        cues = cues[agrees & (cued_values != NO_VALUE)]
        cues = cues[np.argsort(-links.margins[cues], kind="stable")]
        _, best = np.unique(links.targets[cues] * values.shape[1] + fields[cues], return_index=True)
        kept[cues[best]] = True
        links = links.take(kept)

        # A cue that belongs to nothing is no finding.
        is_wanted = self._field_of[spans.kinds] < 0
        is_wanted[links.sources] = is_wanted[links.targets] = True
        order = spans.reading_order()
        return Findings(spans, values, links).take(order[is_wanted[order]])
