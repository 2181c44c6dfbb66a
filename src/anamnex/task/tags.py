"""The tags of one chain, and which may follow which."""

from collections.abc import Sequence

import numpy as np

from anamnex.task.layout import Slot

OUTSIDE = 0


class TagSet:
    """Tag 0 is O. Then come each slot's B, I, L and U, or its B and I under IOB2."""

    def __init__(self, slots: Sequence[Slot], scheme: str) -> None:
        self.slots = tuple(slots)
        self._slot_letters = "BILU" if scheme == "BILOU" else "BI"
        self.letters = letters = np.array(["O", *self._slot_letters * len(slots)])
        self.slot_of = np.repeat(np.arange(-1, len(slots)), [1] + [len(self._slot_letters)] * len(slots))
        self.continues = np.isin(letters, ["I", "L"])
        is_open = np.isin(letters, ["B", "I"])
        self.can_start = ~self.continues
        self.can_end = ~is_open if scheme == "BILOU" else np.ones(len(letters), bool)
        same_mention = is_open[:, None] & self.continues & (self.slot_of[:, None] == self.slot_of)
        self.can_follow = same_mention | (self.can_end[:, None] & self.can_start)

    def __len__(self) -> int:
        return len(self.letters)

    def spell(self, slot: Slot, n_tokens: int) -> list[int]:
        begin = 1 + self.slots.index(slot) * len(self._slot_letters)
        if len(self._slot_letters) == 2:
            return [begin] + [begin + 1] * (n_tokens - 1)
        return [begin + 3] if n_tokens == 1 else [begin] + [begin + 1] * (n_tokens - 2) + [begin + 2]
