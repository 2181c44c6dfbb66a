"""Requests that bring a file. It goes through the readers, job and writers of `anamnex extract`."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.html.view import PREVIEW_CHARACTERS, preview_html
from anamnex.formats.options import ReadOptions
from anamnex.formats.output import Output
from anamnex.formats.reading import Inputs
from anamnex.formats.writer import FolderWriter, WriteOptions, file_stem
from anamnex.formats.writing import NOTES_FOR_COLUMNS, choose_format, describe_losses, make_writer, meta_columns
from anamnex.runtime.extractor import Extractor
from anamnex.runtime.job import Job

PREVIEW_NOTES = 50

_SHOWN_FAULTS, _MAX_ENDING = 20, 12


class Upload(NamedTuple):
    """A file as it was saved or, with no `name`, one note in UTF-8."""

    body: bytes
    name: str | None
    options: ReadOptions


class Converted(NamedTuple):
    content: bytes
    n_faults: int
    losses: str


class Preview(NamedTuple):
    html: str
    n_notes: int
    n_shown: int
    n_faults: int
    faults: list[str]


class _Faults:
    """Counts faults, and keeps the first few without the path of the scratch folder."""

    def __init__(self, folder: Path) -> None:
        self._prefix = f"{folder}{os.sep}"
        self.count = 0
        self.first: list[str] = []

    def add(self, message: str) -> None:
        self.count += 1
        if self.count <= _SHOWN_FAULTS:
            self.first.append(message.replace(self._prefix, ""))

    def as_error(self) -> InputError:
        more = [f"{self.count - len(self.first):,} more faults follow."] * (self.count > len(self.first))
        return InputError("\n".join(self.first + more) or "the file holds no notes. Choose another.")


def convert(extractor: Extractor, upload: Upload, to: str, *, partial: bool) -> Converted:
    """Unless `partial`, a file with any fault is refused, so that no caller loses notes unawares."""
    name = choose_format(to, None)
    with _saved(upload) as (inputs, faults), TemporaryDirectory() as scratch:
        head = (item for item in islice(inputs, NOTES_FOR_COLUMNS) if isinstance(item, Document))
        writer = make_writer(name, WriteOptions(meta_columns(head)))
        if isinstance(writer, FolderWriter):
            raise InputError(f"{name} is a folder of files, and cannot be downloaded. Use `anamnex extract`.")
        result = Path(scratch, "result")
        job = Job(extractor, [Output(writer, result)], report=faults.add, advance=lambda n_notes: None)
        job.run(inputs, None)
        if not job.is_written or (faults.count and not partial):
            raise faults.as_error()
        losses = describe_losses(Counter(job.state.losses), name) if job.state.losses else ""
        return Converted(result.read_bytes(), faults.count, losses)


def preview(extractor: Extractor, upload: Upload) -> Preview:
    """Read the whole file, to count its notes and faults, and analyse only the first notes."""
    shown: list[Document] = []
    n_notes = n_characters = 0
    with _saved(upload) as (inputs, faults):
        for item in inputs:
            if isinstance(item, InputError):
                faults.add(str(item))
                continue
            if n_notes < PREVIEW_NOTES and n_characters < PREVIEW_CHARACTERS:
                shown.append(item)
            n_notes, n_characters = n_notes + 1, n_characters + len(item.text)
    if not shown:
        raise faults.as_error()
    return Preview(preview_html(extractor.annotate(shown)), n_notes, len(shown), faults.count, faults.first)


@contextmanager
def _saved(upload: Upload) -> Iterator[tuple[Inputs, _Faults]]:
    """Readers need a path, so the file lies in a private folder until its request is answered."""
    # A pasted note is named as `anamnex extract --text` names it.
    given = PureWindowsPath(upload.name or "1.txt")
    options = upload.options if upload.name else ReadOptions("utf-8", "text", annotations=False)
    with TemporaryDirectory() as folder:
        path = Path(folder, file_stem(given.stem) + (given.suffix and f".{file_stem(given.suffix[1:_MAX_ENDING])}"))
        path.write_bytes(upload.body)
        yield Inputs([path], options), _Faults(path.parent)
