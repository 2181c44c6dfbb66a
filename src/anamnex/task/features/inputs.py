"""What every featurizer gives: a batch's arrays, by name."""

from collections.abc import Callable
from typing import Protocol

from numpy.typing import NDArray

from anamnex.task.batches import Batch
from anamnex.text.tokens import Tokens

Inputs = dict[str, NDArray]


class Featurizer(Protocol):
    def __call__(self, tokens: Tokens) -> Callable[[Batch], Inputs]:
        """Do the work that all batches of these tokens share, and return what gives each batch its inputs."""
