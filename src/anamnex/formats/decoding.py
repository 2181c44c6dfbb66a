"""Bytes to text, in the encoding that a file was saved in."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from anamnex.errors import InputError

STANDARD_INPUT = Path("-")
_SAMPLE_BYTES = 200_000
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp932",
    "euc_jis_2004",
    "gb18030",
    "big5hkscs",
)


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file, or standard input, with its line ends untouched. Failures while it is read become InputError."""
    try:
        with open(
            sys.stdin.fileno() if path == STANDARD_INPUT else path, "rb", _SAMPLE_BYTES, closefd=path != STANDARD_INPUT
        ) as raw:  # noqa: PTH123
            encoding = (
                encoding
                or chardet.detect(
                    raw.peek(), include_encodings=_ENCODINGS, compat_names=False, no_match_encoding="utf-8"
                )["encoding"]
            )  # type: ignore[attr-defined]
            if encoding is None:
                raise InputError.at(
                    path, "this is not a text file. Save it as text, or give its encoding with --encoding."
                )
            yield io.TextIOWrapper(raw, encoding, newline="")
    except UnicodeError:
        raise InputError.at(
            path, f"the file is not all {encoding}. Give its encoding with --encoding, or save it as UTF-8."
        ) from None
    except OSError as error:
        raise InputError.at(path, f"cannot be read ({error.strerror}). Check the path and its permissions.") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return file.read()
