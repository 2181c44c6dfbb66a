"""Find the text that lies beside a standoff file, or the annotations beside a text."""

from collections.abc import Sequence
from pathlib import Path

from anamnex.errors import InputError

TEXT_ENDINGS = (".txt", ".text")


def beside(path: Path, endings: Sequence[str]) -> Path | None:
    """The first file there is of the same name and one of these endings, in either case."""
    others = (path.with_suffix(spelt) for ending in endings for spelt in (ending, ending.upper()))
    return next(filter(Path.exists, others), None)


def text_beside(path: Path) -> Path:
    """The text that a standoff file annotates."""
    if text := beside(path, TEXT_ENDINGS):
        return text
    raise InputError.at(path, f"its text, {path.stem}.txt, is missing. Put the two files side by side.")
