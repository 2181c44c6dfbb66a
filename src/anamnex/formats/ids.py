"""Ids that tell apart the notes of several files."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from anamnex.document import Document
from anamnex.formats.claims import Claims
from anamnex.formats.decoding import STANDARD_INPUT, without_surrogates


class NoteIds:
    """Names a note after its file or its place there, unless it has an id that no other file has used."""

    def __init__(self, paths: Sequence[Path], files: Sequence[Path]) -> None:
        self._names: dict[Path, str] = {}
        if len(files) > 1 or any(path.is_dir() for path in paths):
            root = os.path.commonpath([(path if path.is_dir() else path.parent).absolute() for path in paths])
            self._names = {f: without_surrogates(Path(os.path.relpath(f, root)).as_posix()) for f in files}
        self._n_namesakes = Counter(name.removesuffix(file.suffix) for file, name in self._names.items())
        self._claims = Claims()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claims.close()

    def named(self, document: Document, file: Path, number: int) -> Document:
        name = self._names.get(file)
        if name is None:
            return document.replace(id=without_surrogates(document.id) or str(number))
        wanted = document.id or f"{name}:{number}"
        if document.id == file.stem and file != STANDARD_INPUT:
            stem = name.removesuffix(file.suffix)
            wanted = stem if self._n_namesakes[stem] == 1 else name
        return document.replace(id=wanted if self._claims.claim(hash(wanted), hash(name)) else f"{name}:{wanted}")
