"""Keep built indexes in the user's cache folder, as plain arrays. They hold terms of dictionaries, never of notes."""

import hashlib
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from anamnex.environment import cache_folder
from anamnex.formats.decoding import unreadable
from anamnex.terms.classifier import Classifier
from anamnex.terms.icd10cm import tabular_path
from anamnex.terms.index import Index

MAX_FILES = 12


def cached_index(lang: str, dictionary: Path | None, build: Callable[[], Index]) -> Index:
    """Load the index for these sources, or build it and try to keep it."""
    if (folder := cache_folder()) is None:
        return build()
    path = folder / "terms" / f"{lang}-{_fingerprint(lang, dictionary)}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return _load(path)
    index = build()
    with suppress(OSError):
        _save(index, path)
    return index


def _fingerprint(lang: str, dictionary: Path | None) -> str:
    package = Path(__file__).parent
    digest = hashlib.sha256(tabular_path().name.encode() if lang == "en" else b"")
    for source in sorted([*package.glob("*.py"), *package.glob("lists/*.tsv")]):
        digest.update(source.read_bytes())
    if dictionary:
        try:
            digest.update(os.fsencode(dictionary.name) + dictionary.read_bytes())
        except OSError as error:
            raise unreadable(dictionary, error) from None
    return digest.hexdigest()[:20]


def _load(path: Path) -> Index:
    with np.load(path, allow_pickle=False) as arrays:
        classifier = Classifier(*(arrays[name] for name in Classifier._fields))
        return Index(**msgspec.msgpack.decode(arrays["tables"].data), classifier=classifier)


def _save(index: Index, path: Path) -> None:
    tables = index._asdict()
    arrays: dict[str, Any] = tables.pop("classifier")._asdict()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        np.savez(draft, tables=np.frombuffer(msgspec.msgpack.encode(tables), np.uint8), **arrays)
        draft.replace(path)
    for stale in sorted(path.parent.glob("*.npz"), key=lambda file: file.stat().st_mtime)[:-MAX_FILES]:
        stale.unlink(missing_ok=True)
