"""What an output format provides. Subclass one of these three, and add a line to `writing.WRITERS`."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from anamnex.document import Document

_UNSAFE_IN_NAME = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|]|^[.\s]|[.\s]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.I
)
_MAX_NAME_BYTES = 180


class WriteOptions(NamedTuple):
    """`columns` are the keys of `Document.meta` that the first notes have."""

    columns: tuple[str, ...] = ()
    patient_column: str | None = None
    to_file: bool = True


class Writer:
    """A format that is written from front to back.

    `render` runs in worker processes, on batches in any order, so it keeps no state. The rest runs in order.
    """

    # Whether documents that have an `error` are rendered too.
    holds_errors = False

    def __init__(self, options: WriteOptions | None = None) -> None:
        self.options = options or WriteOptions()

    def header(self) -> bytes:
        return b""

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        """Return records, such as one a note or one a row.

        Count what the format cannot hold under a plural noun, as in `losses["relations"] += 2`.
        """
        raise NotImplementedError

    def join(self, records: list[bytes], n_before: int) -> bytes:
        """Join records that follow `n_before` earlier ones: the place for running numbers and separators."""
        return b"".join(records)

    def footer(self) -> bytes:
        return b""


class PackedWriter(Writer):
    """A format that cannot be appended to. Its records wait on disk, and are packed when the last has come."""

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        """Make the file or folder `path`, whose parent is private scratch space. `records` can be read many times."""
        raise NotImplementedError


class FolderWriter(PackedWriter):
    """A format with files for each note. They are named after its id, made safe and unique."""

    def files(self, document: Document, losses: Counter[str]) -> dict[str, bytes]:
        """Return the contents of a note's files by their endings, such as `.txt` and `.ann`."""
        raise NotImplementedError

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        return [msgspec.msgpack.encode((document.id, self.files(document, losses))) for document in documents]

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        path.mkdir()
        n_repeats: Counter[str] = Counter()
        for record in records:
            note_id, files = msgspec.msgpack.decode(record)
            name = stem = file_stem(note_id)
            while any((path / f"{name}{ending}").exists() for ending in files):
                n_repeats[stem] += 1
                name = f"{stem}~{n_repeats[stem] + 1}"
            for ending, content in files.items():
                (path / f"{name}{ending}").write_bytes(content)


def file_stem(note_id: str) -> str:
    """A file name for an id, valid on every system, that cannot lead out of its folder."""
    stem = _UNSAFE_IN_NAME.sub("_", note_id) or "_"
    if len(encoded := stem.encode()) > _MAX_NAME_BYTES:
        return f"{encoded[:_MAX_NAME_BYTES].decode(errors='ignore')}-{hashlib.sha256(encoded).hexdigest()[:8]}"
    return stem
