"""Bytes to text, in the encoding that a file was saved in."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from anamnex.errors import InputError

STANDARD_INPUT = Path("-")
# Room for the longest note that the extractor takes, with its escapes and annotations.
MAX_CHARACTERS = 100_000_000

_SAMPLE_BYTES = 200_000
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932", "euc_jis_2004", "gb18030", "big5hkscs",
)  # fmt: skip
_SURROGATE = re.compile("[\ud800-\udfff]")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file, or standard input, with its line ends untouched. Failures while it is read become InputError."""
    is_piped = path == STANDARD_INPUT
    try:
        with io.BufferedReader(
            io.FileIO(sys.stdin.fileno() if is_piped else path, closefd=not is_piped), _SAMPLE_BYTES
        ) as raw:
            encoding = encoding or _detect(raw.peek())
            if encoding is None:
                raise InputError.at(path, "this is not a text file. Save it as text, or give --encoding.")
            yield _decoded(raw, encoding)
    except UnicodeError:
        advice = "Give its encoding with --encoding, or save it as UTF-8."
        raise InputError.at(path, f"the file is not all {encoding}, and was not read to its end. {advice}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return read_rest(file, path)


def read_rest(file: TextIO, path: Path) -> str:
    text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError.at(path, f"the file has over {MAX_CHARACTERS:,} characters. Split it into several.")
    return text


def read_lines(file: TextIO, path: Path) -> Iterator[str]:
    """Yield lines, and refuse an endless one before it fills the memory."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_CHARACTERS:
            cause = f"the line has over {MAX_CHARACTERS:,} characters, and reading stopped there. Split it."
            raise InputError.at(path, cause, line=number)
        yield line


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError.at(path, f"cannot be read ({error.strerror}). Check the path and its permissions.")


def without_surrogates(text: str) -> str:
    """Replace halves of UTF-16 pairs, which no output can hold, and keep every offset."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _detect(sample: bytes) -> str | None:
    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False, no_match_encoding="utf-8")[
        "encoding"
    ]


def _decoded(raw: BinaryIO, encoding: str) -> TextIO:
    try:
        return io.TextIOWrapper(raw, encoding, newline="")
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16, cp1252, cp932 or gb18030.") from None
