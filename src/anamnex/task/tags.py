"""The tags of one chain, and which may follow which."""

from collections.abc import Sequence

import numpy as np

from anamnex.task.layout import Slot

OUTSIDE = 0


class TagSet:
    """Tag 0 is O. Then come each slot's B, I, L and U, or its B and I under IOB2."""

    def __init__(self, slots: Sequence[Slot], scheme: str) -> None:
        self.slots = tuple(slots)
        self._letters = "BILU" if scheme == "BILOU" else "BI"
        letters = np.array(["O", *self._letters * len(slots)])
        self.slot_of = np.repeat(np.arange(-1, len(slots)), [1] + [len(self._letters)] * len(slots))
        self.continues = np.isin(letters, ["I", "L"])
        is_open = np.isin(letters, ["B", "I"])
        self.can_start = ~self.continues
        self.can_end = ~is_open if scheme == "BILOU" else np.ones(len(letters), bool)
        same_mention = is_open[:, None] & self.continues & (self.slot_of[:, None] == self.slot_of)
        self.can_follow = same_mention | (self.can_end[:, None] & self.can_start)
        self.names = ["O"] + [
            f"{letter}-{s.label}{'~' * s.fragment}{s.value}" for s in slots for letter in self._letters
        ]

    def __len__(self) -> int:
        return len(self.names)

    def spell(self, slot: Slot, n_tokens: int) -> list[int]:
        begin = 1 + self.slots.index(slot) * len(self._letters)
        if len(self._letters) == 2:
            return [begin] + [begin + 1] * (n_tokens - 1)
        return [begin + 3] if n_tokens == 1 else [begin] + [begin + 1] * (n_tokens - 2) + [begin + 2]
