"""Bytes to text, in the encoding that a file was saved in."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from anamnex.errors import InputError

STANDARD_INPUT = Path("-")
# Room for the longest note that the extractor takes, with its escapes and annotations.
MAX_CHARACTERS = 100_000_000
ENCODING_ADVICE = "Give its encoding with --encoding, or save it as UTF-8 text."

_SAMPLE_BYTES, _LEAD_BYTES = 200_000, 200
_ASCII = bytes(range(128))
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932", "euc_jis_2004", "gb18030", "big5hkscs",
)  # fmt: skip
_SURROGATE = re.compile("[\ud800-\udfff]")


@contextmanager
def open_text(path: Path, encoding: str | None = None, *, by_line: bool = False) -> Iterator[TextIO]:
    """Open a file, or standard input, with its line ends untouched. Failures while it is read become InputError.

    With `by_line`, bytes that fit no character pass through, for the caller to find with `is_undecoded`.
    """
    source = sys.stdin.fileno() if path == STANDARD_INPUT else path
    try:
        with io.BufferedReader(io.FileIO(source, closefd=source is path), _SAMPLE_BYTES) as raw:
            encoding = encoding or _detect(_sample(raw))
            yield _decoded(raw, encoding, "surrogateescape" if by_line else "strict")
    except UnicodeError:
        raise InputError.at(path, f"the file is not all {encoding} text. {ENCODING_ADVICE}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return read_rest(file, path)


def numbered_lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """A whole file's lines, without their ends. `splitlines` would also cut at characters that a token may be."""
    return enumerate(re.split(r"\r\n|\n|\r", read_text(path, encoding)), 1)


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


def is_undecoded(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def _sample(raw: "io.BufferedReader[io.FileIO]") -> bytes:
    """The first stretch that says anything of the encoding. A large export may begin with plain ASCII."""
    sample = raw.peek()
    if len(sample) == _SAMPLE_BYTES and _is_plain(sample) and raw.seekable():
        start = raw.tell()
        blocks = iter(lambda: raw.read(_SAMPLE_BYTES), b"")
        if block := next((block for block in blocks if not block.isascii()), None):
            raw.seek(raw.tell() - len(block.lstrip(_ASCII)) - _LEAD_BYTES)
            sample = raw.read(_SAMPLE_BYTES)
        raw.seek(start)
    return sample


def _is_plain(sample: bytes) -> bool:
    """Whether this is ASCII, allowing for stray NULs but not for the many of UTF-16."""
    return sample.isascii() and sample.count(0) <= len(sample) // 4


def _detect(sample: bytes) -> str:
    if _is_plain(sample):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"


def _decoded(raw: BinaryIO, encoding: str, errors: str) -> TextIO:
    try:
        return io.TextIOWrapper(raw, encoding, errors, newline="")
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16, cp1252, cp932 or gb18030.") from None
