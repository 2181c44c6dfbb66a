"""What long work tells whoever shows its progress."""

from collections.abc import Callable
from typing import NamedTuple


class Status(NamedTuple):
    """`progress` runs from 0 to 1. `message` is set when there is something to keep, such as an epoch's dev score."""

    progress: float
    message: str = ""


Report = Callable[[Status], None]
