"""The model folder: a manifest, and the data files that it lists with their checksums. No pickle, no code."""

import hashlib
from pathlib import Path

import msgspec

from anamnex.errors import ModelError
from anamnex.schema import Schema
from anamnex.task.layout import Layout
from anamnex.task.recipe import Recipe
from anamnex.text.language import LANGUAGES

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parents[1] / "models"
MANIFEST = "manifest.json"
TABLE, ENCODER, HEADS, TRANSITIONS = "table.npy", "encoder.onnx", "heads.onnx", "transitions.npz"
WEIGHTS, TOKENIZER, PRETRAINED_CONFIG = "weights.safetensors", "tokenizer.json", "pretrained.json"
LEXICON, SPARSE_WEIGHTS = "lexicon.npy", "sparse.npz"


class Source(msgspec.Struct, frozen=True):
    name: str
    licence: str


class Calibration(msgspec.Struct, frozen=True):
    """The slope and intercept that turn a margin into the log odds of being exactly right."""

    mentions: tuple[float, float] = (0.25, 0.0)
    links: tuple[float, float] = (0.25, 0.0)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    languages: tuple[str, ...]
    schema: Schema
    layout: Layout
    recipe: Recipe
    calibration: Calibration = Calibration()
    sources: tuple[Source, ...] = ()
    checksums: dict[str, str] = {}


class _Version(msgspec.Struct):
    format_version: int


def locate_model(name_or_folder: str | Path) -> Path:
    folder = BUNDLED / name_or_folder if name_or_folder in LANGUAGES else Path(name_or_folder)
    if not (folder / MANIFEST).is_file():
        raise ModelError(
            f"{folder}: no {MANIFEST} there. Give a folder made by `anamnex train`, or one of: {', '.join(LANGUAGES)}."
        )
    return folder


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest, and refuse a folder whose files are not the ones it lists."""
    path = folder / MANIFEST
    try:
        content = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(content, type=_Version).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"{path}: the model has format {version}, newer than {FORMAT_VERSION}. Upgrade anamnex.")
        manifest = msgspec.json.decode(content, type=Manifest)
    except (OSError, UnicodeError, RecursionError, msgspec.MsgspecError) as error:
        raise ModelError(f"{path}: the manifest is damaged ({error}). Copy or train the model again.") from None
    present = set(filter(Path.is_file, folder.iterdir()))
    for name, expected in manifest.checksums.items():
        file = folder / Path(name).name
        if file not in present or checksum(file) != expected:
            raise ModelError(f"{file}: the file is missing or damaged. Copy or train the model again.")
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    checksums = {path.name: checksum(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}
    content = msgspec.json.encode(msgspec.structs.replace(manifest, checksums=checksums))
    (folder / MANIFEST).write_bytes(msgspec.json.format(content, indent=1) + b"\n")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
