"""Glance at a file, to tell a corpus that was saved as `.txt` from a note."""

import codecs
from pathlib import Path

_SNIFFED_BYTES = 1024


def first_lines(path: Path) -> list[bytes]:
    """A file's first lines that are not blank, undecoded: enough to tell a corpus from a note, at little cost."""
    try:
        # Whatever is read from a pipe is gone.
        if not path.is_file():
            return []
        with path.open("rb") as file:
            head = file.read(_SNIFFED_BYTES)
    except OSError:
        return []
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "replace").encode()
    lines = [line.strip() for line in head.removeprefix(codecs.BOM_UTF8).splitlines() if line.strip()]
    return lines[:-1] or lines
