"""How far a run has come, kept in its output's draft folder so that another run can finish it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from anamnex.errors import InputError
from anamnex.formats.output import Position

_NAME = "checkpoint"


class Checkpoint(msgspec.Struct):
    """`n_notes` counts the notes that are done, the `n_failed` that could not be analysed included."""

    fingerprint: str
    n_notes: int = 0
    n_failed: int = 0
    positions: list[Position] = []
    losses: dict[str, int] = {}

    def save(self, folder: Path) -> None:
        draft = folder / f"{_NAME}.new"
        draft.write_bytes(msgspec.json.encode(self))
        draft.replace(folder / _NAME)


def load_checkpoint(folder: Path, fingerprint: str) -> Checkpoint | None:
    """Return the checkpoint, if a whole one is there. That of another job is refused."""
    try:
        checkpoint = msgspec.json.decode((folder / _NAME).read_bytes(), type=Checkpoint)
    except (OSError, msgspec.DecodeError):
        return None
    if checkpoint.fingerprint != fingerprint:
        cause = "the inputs, model or options have changed since this run stopped."
        raise InputError.at(folder, f"{cause} Put them back, or start again without --resume.")
    return checkpoint


def drop_checkpoint(folder: Path) -> None:
    (folder / _NAME).unlink(missing_ok=True)


def job_fingerprint(files: Iterable[Path], settings: object) -> str:
    """A digest of the settings, and of the name, size and time of each file."""
    digest = hashlib.sha256(ascii(settings).encode())
    for file in files:
        status = file.stat() if file.exists() else None
        digest.update(ascii((file.resolve(), status and (status.st_size, status.st_mtime_ns))).encode())
    return digest.hexdigest()
