"""Read documents from any supported file or folder.

A format is a line in `READERS` and a module with `read(path, options) -> Iterator[Document | InputError]`.
It yields an error in place of a bad document, and raises one for a bad file. It may leave ids empty.
Where it shares an ending with a format further down the list, it also has `recognises(path) -> bool`.
"""

import os
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotation.companions import TEXT_ENDINGS, beside
from anamnex.formats.annotation.unmarked import may_leave_unmarked, with_unmarked_filled
from anamnex.formats.decoding import STANDARD_INPUT, unreadable, without_surrogates
from anamnex.formats.ids import NoteIds
from anamnex.formats.options import ReadOptions
from anamnex.formats.output import DRAFT_ENDING


class Reader(NamedTuple):
    """A `standoff` format annotates the `.txt` file of the same name. Its `read` is given the annotation file."""

    module: str
    endings: tuple[str, ...]
    standoff: bool = False


READERS = {
    "jsonl": Reader("jsonl", (".jsonl", ".ndjson", ".json")),
    "csv": Reader("tables.notes", (".csv", ".tsv")),
    "xlsx": Reader("tables.notes", (".xlsx", ".xlsm")),
    "parquet": Reader("tables.notes", (".parquet",)),
    "label-studio": Reader("jsonl", (".json", ".jsonl")),
    "doccano": Reader("jsonl", (".jsonl", ".json")),
    "brat": Reader("annotation.brat", (".ann",), standoff=True),
    "semeval": Reader("annotation.semeval", (".pipe",), standoff=True),
    "xml": Reader("annotation.inline_xml", (".xml",)),
    "conll": Reader("annotation.conll", (".conll", ".iob", ".iob2", ".bio", ".bilou", ".bmes", ".txt")),
    "pubtator": Reader("annotation.pubtator", (".pubtator", ".txt")),
    "text": Reader("plain", (".txt", ".text")),
}

_ENDINGS = {ending for reader in READERS.values() for ending in reader.endings}
_STANDOFF_ENDINGS = [ending for reader in READERS.values() if reader.standoff for ending in reader.endings]
_SETTINGS_ENDING = ".conf"


class Inputs:
    """The notes in some files and folders, in order, with an InputError in place of whatever cannot be read.

    `files` holds each file that is read, and `skipped` those in a folder that are of no known format.
    """

    def __init__(self, paths: Sequence[Path], options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        if self.options.format not in (None, *READERS):
            raise InputError(f"'{self.options.format}' is not an input format. Choose among {', '.join(READERS)}.")
        self.skipped: list[Path] = []
        self._faults: list[InputError] = []
        found = [self._to_read(file) for path in paths for file in (self._walk(path) if path.is_dir() else [path])]
        self.files = list({os.path.normpath(file.absolute()): file for file in found}.values())
        self._paths = paths

    def __iter__(self) -> Iterator[Document | InputError]:
        yield from self._faults
        with NoteIds(self._paths, self.files) as ids:
            for file in self.files:
                for number, item in enumerate(self.read(file), 1):
                    yield item if isinstance(item, InputError) else ids.named(item, file, number)

    def read(self, file: Path) -> Iterator[Document | InputError]:
        """Read one of the files, with its ids as the file has them."""
        try:
            for item in self._module(file).read(file, self.options):
                if isinstance(item, Document) and not self.options.annotations:
                    item = item.replace(mentions=(), relations=(), unlabelled=())
                yield item
        except InputError as error:
            yield error

    def with_companions(self) -> list[Path]:
        """The files, and the texts or annotations that lie beside them."""
        endings = [*TEXT_ENDINGS, *_STANDOFF_ENDINGS]
        paired = [file for file in self.files if file.suffix.lower() in endings]
        return [*self.files, *(other for f in paired for end in endings if (other := beside(f, [end])))]

    def _walk(self, folder: Path) -> list[Path]:
        def refuse(error: OSError) -> None:
            self._faults.append(unreadable(error.filename, error))

        files = []
        for parent, folders, names in os.walk(folder, onerror=refuse):
            folders[:] = sorted(
                f for f in folders if not f.startswith((".", "__MACOSX")) and not f.endswith(DRAFT_ENDING)
            )
            # `~$` marks the lock file of an open workbook.
            for file in [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]:
                if self._is_wanted(file.suffix.lower()):
                    files.append(file)
                elif file.suffix != _SETTINGS_ENDING:
                    self.skipped.append(file)
        if not files:
            advice = f"Notes in a folder must end in one of {' '.join(sorted(_ENDINGS))}; or give --input-format."
            self._faults.append(InputError.at(folder, f"the folder holds no notes. {advice}"))
        return files

    def _is_wanted(self, ending: str) -> bool:
        if self.options.format and ending in _ENDINGS:
            return ending in READERS[self.options.format].endings
        return ending in _ENDINGS or (self.options.format is not None and ending != _SETTINGS_ENDING)

    def _to_read(self, file: Path) -> Path:
        """Of a text and its standoff annotations, choose the one file to read."""
        ending = file.suffix.lower()
        if ending in TEXT_ENDINGS and self.options.annotations and not self.options.format:
            return beside(file, _STANDOFF_ENDINGS) or file
        if ending in _STANDOFF_ENDINGS and not self.options.annotations:
            return beside(file, TEXT_ENDINGS) or file
        return file

    def _module(self, file: Path) -> ModuleType:
        if file != STANDARD_INPUT and not file.exists():
            raise InputError.at(without_surrogates(str(file)), "no such file or folder. Check the path.")
        if (chosen := READERS.get(self.options.format or "")) and not (chosen.standoff and file.suffix in TEXT_ENDINGS):
            return import_module(f"anamnex.formats.{chosen.module}")
        for reader in READERS.values():
            if file.suffix.lower() in reader.endings:
                module = import_module(f"anamnex.formats.{reader.module}")
                if not hasattr(module, "recognises") or module.recognises(file):
                    return module
        return import_module("anamnex.formats.plain")


def read_corpus(path: Path, encoding: str | None = None, *, checks_quotes: bool = True) -> list[Document]:
    """Read a whole file or folder, annotated or plain, and refuse it at its first fault."""
    documents, inputs = [], Inputs([path], ReadOptions(encoding, checks_quotes=checks_quotes))
    for item in inputs:
        if isinstance(item, InputError):
            raise item
        documents.append(item)
    return with_unmarked_filled(documents) if may_leave_unmarked(inputs.files) else documents
