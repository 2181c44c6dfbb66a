"""Problems, tests, procedures and medicines, with their context, from clinical text."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anamnex.document import Code, Document, Entity, Mention, Quantity, Relation
from anamnex.environment import prepare_libraries
from anamnex.errors import AnamnexError, InputError, ModelError

if TYPE_CHECKING:
    from anamnex.runtime.extractor import Extractor, Note

__all__ = [
    "AnamnexError",
    "Code",
    "Document",
    "Entity",
    "InputError",
    "Mention",
    "ModelError",
    "Quantity",
    "Relation",
    "extract",
    "extract_frame",
    "load",
]

prepare_libraries()


def load(
    model: str | Path | None = None, *, lang: str | None = None, dictionary: str | Path | None = None
) -> "Extractor":
    """Return an extractor: the bundled models by default, or the one with this name (`en`, `zh`, `ja`) or folder.

    Without `lang`, each note's language is detected. `dictionary` is a table of terms and ICD-10 codes.
    """
    # Imported here so that `anamnex --help` and the formats do not wait for Numba and ONNX Runtime.
    from anamnex.runtime.extractor import Extractor

    return Extractor(model, lang=lang, dictionary=dictionary)


def extract(note: "Note", *, lang: str | None = None, keep_mentions: bool = False) -> Document:
    """Analyse one note with the bundled models. For many, `load().pipe(notes)` is faster."""
    return _default_extractor(lang)(note, keep_mentions=keep_mentions)


def extract_frame(frame: Any, text_column: str | None = None, **options: Any) -> Any:
    """Turn a pandas or polars frame of notes into one of findings. `integrations.frames` describes the options."""
    from anamnex.integrations.frames import extract_frame

    return extract_frame(frame, text_column, **options)


@cache
def _default_extractor(lang: str | None) -> "Extractor":
    return load(lang=lang)
