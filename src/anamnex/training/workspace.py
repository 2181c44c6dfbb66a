"""Where a model is built until it is whole, so that a failed run never damages an earlier one."""

import hashlib
import shutil
from pathlib import Path

import msgspec

from anamnex.errors import InputError
from anamnex.runtime.folder import MANIFEST, checksum


class Workspace:
    """A folder beside the output. Its checkpoint is named for the job, so only the same job resumes from it."""

    def __init__(self, output: Path, job: str) -> None:
        check_output(output)
        self._output = output.resolve()
        self._root = unfinished_folder(output)
        self.model = self._root / "model"
        self.checkpoint = self._root / f"{job}.safetensors"
        shutil.rmtree(self.model, ignore_errors=True)
        self.model.mkdir(parents=True)

    def publish(self) -> None:
        if self._output.exists():
            shutil.rmtree(self._root / "replaced", ignore_errors=True)
            self._output.rename(self._root / "replaced")
            # Whatever else the user kept beside the old model stays.
            for kept in _files_of_others(self._root / "replaced"):
                if not (self.model / kept.name).exists():
                    kept.rename(self.model / kept.name)
        self.model.rename(self._output)
        shutil.rmtree(self._root)


def unfinished_folder(output: Path) -> Path:
    return output.resolve().with_name(f"{output.resolve().name}.unfinished")


def job_name(*ingredients: object) -> str:
    """A name that changes whenever anything that goes into a run does. A file counts by its content."""
    encoded = msgspec.json.encode(ingredients, enc_hook=_describe, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:16]


def check_output(output: Path) -> None:
    if output.exists() and not (output / MANIFEST).is_file() and (output.is_file() or any(output.iterdir())):
        raise InputError.at(output, "this is neither an empty folder nor a model. Give another folder to -o.")


def _describe(ingredient: object) -> str:
    return checksum(ingredient) if isinstance(ingredient, Path) and ingredient.is_file() else str(ingredient)


def _files_of_others(folder: Path) -> list[Path]:
    listed = (folder / MANIFEST).read_text(encoding="utf-8", errors="replace") if (folder / MANIFEST).exists() else ""
    return [path for path in folder.iterdir() if f'"{path.name}"' not in listed]
