"""Messages and progress on standard error: one line that renews itself on a terminal, and plain lines in a log."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from anamnex.document import Document
from anamnex.formats.annotation.remarks import warnings_of

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_CLEAR_LINE = "\r\x1b[K"
_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 30


def printable(text: str) -> str:
    """The text on one line, without the characters that would command a terminal."""
    return _CONTROLS.sub(" ", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Notices:
    def __init__(self, *, shows_progress: bool = False) -> None:
        self._is_terminal, self._shows_progress = sys.stderr.isatty(), shows_progress
        self._last = time.monotonic()
        self._first: tuple[float, int] | None = None
        self._is_showing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write("")

    def say(self, message: str) -> None:
        self._write(f"{printable(message)}\n")

    def fault(self, message: str) -> None:
        self.say(f"anamnex: {message}")

    def passed_over(self, files: Sequence[Path]) -> None:
        if files:
            self.say(f"Passed over {counted(len(files), 'file')} of no known format, such as {files[0]}.")

    def doubts(self, documents: Iterable[Document]) -> None:
        """Pass on the reservations with which these were read."""
        for document in documents:
            for warning in warnings_of(document):
                self.say(warning)

    def advance(self, n_notes: int) -> None:
        now = time.monotonic()
        since, n_before = self._first = self._first or (now, n_notes)
        if (
            self._shows_progress
            and now > since
            and now - self._last >= (_TERMINAL_SECONDS if self._is_terminal else _LOG_SECONDS)
        ):
            line = f"{n_notes:,} notes done, {(n_notes - n_before) / (now - since):,.0f} a second"
            self._write(line if self._is_terminal else f"{line}\n")
            self._last, self._is_showing = now, self._is_terminal

    def _write(self, text: str) -> None:
        print(_CLEAR_LINE * self._is_showing + text, end="", file=sys.stderr, flush=True)
        self._is_showing = False
