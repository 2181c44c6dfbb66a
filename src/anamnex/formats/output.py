"""Where records go. A file grows in a draft folder beside it, and takes its name only when it is whole."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TextIO

from anamnex.errors import AnamnexError, InputError
from anamnex.formats.decoding import STANDARD_INPUT
from anamnex.formats.writer import FolderWriter, PackedWriter, Writer

DRAFT_ENDING = ".partial"

# Bytes and records written.
Position = tuple[int, int]

_LOCK, _RECORDS = "anamnex.lock", "anamnex.records"
_LENGTH_BYTES = 8
_LOCK_SECONDS = 3


class Output:
    """One writer's records on their way to a file, a folder, a device or (with no `path`) standard output."""

    def __init__(self, writer: Writer, path: Path | None) -> None:
        self.writer, self.path = writer, path
        self._is_packed = isinstance(writer, PackedWriter)
        self._n_records = 0
        self.keep = False
        is_device = path is not None and path.exists() and not (path.is_file() or path.is_dir())
        self._target = None if path is None or is_device else path.resolve()
        self.draft = self._target and self._target.parent / f"{self._target.name}{DRAFT_ENDING}"
        if isinstance(writer, FolderWriter):
            if self._target is None or self._target.is_file():
                raise InputError("this format is a folder of files. Name a folder with -o.")
        elif path and path.is_dir():
            raise InputError.at(path, "this is a folder. Give -o the name of a file.")

    def refuse_overwriting(self, inputs: Iterable[Path]) -> None:
        """Raise if the output is, or holds, one of the inputs, by whatever name."""
        if self.path and not self._target:
            return
        written = _identity(self.path or sys.stdout)
        folders = {folder for folder in (self._target, self.draft) if folder and folder.is_dir()}
        for file in inputs:
            is_piped = file == STANDARD_INPUT
            is_same = written is not None and written == _identity(sys.stdin if is_piped else file)
            if is_same or (folders and not is_piped and folders & {*file.resolve().parents}):
                cause = f"writing here could overwrite the input {file}. Choose another place."
                raise InputError.at(self.path or "standard output", cause)

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Hold the draft folder, which only its owner can read. It outlives a failure only if it is marked `keep`."""
        if self.draft is None:
            with TemporaryDirectory() as scratch:
                self._folder = Path(scratch)
                yield
            return
        from filelock import FileLock, Timeout

        self._folder = self.draft
        with self.reporting():
            found = {file.name for file in self.draft.iterdir()} if self.draft.exists() else set()
            if found and not found & {_LOCK, _RECORDS}:
                raise InputError.at(self.draft, "this is in the way of the output's draft. Move it, or change -o.")
            self.keep = _RECORDS in found
            self.draft.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                lock = FileLock(self.draft / _LOCK).acquire(timeout=_LOCK_SECONDS)
            except Timeout:
                raise InputError.at(
                    str(self.path), "another run is writing this. Wait for it, or choose another -o."
                ) from None
        try:
            with lock:
                yield
        finally:
            if not self.keep:
                shutil.rmtree(self.draft, ignore_errors=True)

    def holds(self, position: Position) -> bool:
        records = self._folder / _RECORDS
        return records.exists() and records.stat().st_size >= position[0]

    @contextmanager
    def opened(self, position: Position | None = None) -> Iterator[None]:
        """Start writing, afresh or from a position that an earlier run reached."""
        with self.reporting():
            self._file = (
                (self._folder / _RECORDS).open("r+b" if position else "wb")
                if self.draft or self._is_packed
                else self._stream()
            )
            if position:
                self._file.truncate(position[0])
                self._file.seek(position[0])
            self._n_records = position[1] if position else 0
            self._header = b"" if position else self.writer.header()
        try:
            yield
        finally:
            # After a failed write, closing would only fail again.
            with suppress(OSError):
                self._file.close()

    def write(self, records: list[bytes]) -> None:
        if self._is_packed:
            data = b"".join([len(record).to_bytes(_LENGTH_BYTES) + record for record in records])
        else:
            data = self.writer.join(records, self._n_records) if records else b""
        self._append(data)
        self._n_records += len(records)

    def position(self) -> Position:
        with self.reporting():
            os.fsync(self._file.fileno())
            return self._file.tell(), self._n_records

    def finish(self) -> None:
        """Complete the draft. Nothing that was there before is touched yet."""
        self._append(self.writer.footer())
        with self.reporting():
            self._whole = self._folder / _RECORDS
            if isinstance(self.writer, PackedWriter):
                records, self._whole = _Records(self._whole), self._folder / "packed"
                shutil.rmtree(self._whole, ignore_errors=True)
                self._whole.unlink(missing_ok=True)
                self.writer.pack(records, self._whole)
            elif self.draft:
                os.fsync(self._file.fileno())
            self._file.close()

    def publish(self) -> None:
        """Give the finished draft its name."""
        with self.reporting():
            if self._target is None:
                if self._is_packed:
                    with self._whole.open("rb") as whole, self._stream() as stream:
                        shutil.copyfileobj(whole, stream)
            elif self._target.is_dir():
                for file in self._whole.iterdir():
                    file.replace(self._target / file.name)
            else:
                if self._target.exists():
                    shutil.copymode(self._target, self._whole)
                self._whole.replace(self._target)
        self.keep = False

    def _append(self, data: bytes) -> None:
        with self.reporting():
            self._file.write(self._header + data)
            self._file.flush()
        self._header = b""

    def _stream(self) -> BinaryIO:
        return self.path.open("wb") if self.path else os.fdopen(os.dup(sys.stdout.fileno()), "wb")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            place, cause = self.path or "standard output", error.strerror or type(error).__name__
            raise AnamnexError(
                f"{place}: cannot be written ({cause}). Check the path, permissions and free space."
            ) from None


class _Records:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            while length := file.read(_LENGTH_BYTES):
                yield file.read(int.from_bytes(length))


def _identity(file: Path | TextIO) -> tuple[int, int] | None:
    """What a regular file is, whatever names and links lead to it."""
    try:
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
