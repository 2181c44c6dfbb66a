"""Errors that users can act on. A message gives place, cause and remedy, and never quotes a note."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class AnamnexError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(AnamnexError):
    """A file, document or option that cannot be used."""

    @classmethod
    def at(cls, source: str | PathLike[str], cause: str, *, line: int | None = None) -> "InputError":
        return cls(f"{source}: {cause}" if line is None else f"{source}, line {line}: {cause}")


class ModelError(AnamnexError):
    """A model that is missing, damaged or too new."""


class MissingExtraError(AnamnexError, ImportError):
    """An optional dependency that is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the anamnex folder, run: pip install ".[{extra}]"'
        ) from None
