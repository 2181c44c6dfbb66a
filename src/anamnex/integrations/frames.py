"""A pandas or polars frame of notes in, a frame of findings out."""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats import columns
from anamnex.formats.decoding import without_surrogates
from anamnex.formats.tables.parquet import to_arrow
from anamnex.formats.tables.patients import patient_columns, patient_rows, sightings
from anamnex.formats.tables.rows import COLUMNS, carried_names, finding_rows
from anamnex.formats.tables.sheets import cell_text
from anamnex.runtime.extractor import Extractor, chunked

_SAMPLE_ROWS = 60


class FrameTables(NamedTuple):
    findings: Any
    patients: Any


def extract_frame(
    frame: Any,
    text_column: str | None = None,
    *,
    id_column: str | None = None,
    patient_column: str | None = None,
    extractor: Extractor | None = None,
    errors: Literal["raise", "keep"] = "raise",
) -> Any:
    """Return a frame of the same kind with one row an entity, and the input's other columns in their own types.

    With `patient_column`, return that frame and a second, with one row a patient and problem. A note that cannot
    be analysed raises InputError, or with `errors="keep"` has a row whose `error` says why.
    """
    kind = _Pandas if type(frame).__module__.startswith("pandas") or hasattr(frame, "iloc") else _Polars
    table = kind(frame)
    with columns.as_keywords():
        sample = list(zip(*(table.texts(name, _SAMPLE_ROWS) for name in table.names), strict=True))
        text = columns.text_column(table.names, text_column, sample)
        note_id = columns.chosen(table.names, id_column, columns.ID_NAMES, "--id-column")
        patient = columns.chosen(table.names, patient_column, (), "--patient-column")
    documents = (extractor or Extractor()).pipe(_notes(table, text, note_id), errors=errors)
    patients = iter(table.texts(patient) if patient else ())
    parts, seen = [to_arrow([], COLUMNS)], []
    n_rows: list[int] = []
    for batch in chunked(documents):
        rows = finding_rows(batch)
        n_rows += map(len, rows)
        parts.append(to_arrow(list(chain.from_iterable(rows)), COLUMNS))
        for document, owner in zip(batch, patients, strict=False):
            seen += sightings(document, owner.strip()) if owner.strip() and not document.error else []

    others = [name for name in table.names if name == patient or name not in (text, note_id, "lang")]
    sources = np.repeat(np.arange(len(n_rows)), n_rows)
    findings = table.beside(pa.concat_tables(parts), dict(zip(others, carried_names(others), strict=True)), sources)
    if patient is None:
        return findings
    rolled_up = list(patient_rows(sorted(seen, key=attrgetter("patient", "key"))))
    return FrameTables(findings, table.convert(to_arrow(rolled_up, patient_columns(patient))))


def _notes(table: "_Pandas | _Polars", text: str, note_id: str | None) -> Iterator[Document]:
    texts = table.texts(text)
    ids, langs = (table.texts(name) if name in table.names else [""] * len(texts) for name in (note_id or "", "lang"))
    return (Document(id=i, lang=lang or None, text=note) for i, lang, note in zip(ids, langs, texts, strict=True))


def _as_texts(cells: list[Any]) -> list[str]:
    return [without_surrogates(cell_text(cell)) for cell in cells]


class _Pandas:
    def __init__(self, frame: Any) -> None:
        frame = frame.to_frame(frame.name or "text") if frame.ndim == 1 else frame
        # A named index is data, such as the notes' ids.
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self._frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
        self.names: list[str] = list(self._frame.columns)
        if len(set(self.names)) < len(self.names):
            raise InputError("two columns of the frame have the same name. Rename one.")

    def texts(self, name: str, n_rows: int | None = None) -> list[str]:
        column = self._frame[name].iloc[:n_rows].astype(object)
        return _as_texts(column.where(column.notna(), None).tolist())

    def convert(self, table: pa.Table) -> Any:
        import pandas as pd

        return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)

    def beside(self, findings: pa.Table, others: dict[str, str], sources: np.ndarray) -> Any:
        result = self.convert(findings)
        for place, (name, new_name) in enumerate(others.items(), 1):
            result.insert(place, new_name, self._frame[name].take(sources).reset_index(drop=True))
        return result


class _Polars:
    def __init__(self, frame: Any) -> None:
        if not type(frame).__module__.startswith("polars"):
            raise InputError(f"a {type(frame).__name__} is not a pandas or polars frame. For a list, use load().pipe.")
        frame = frame.to_frame(frame.name or "text") if hasattr(frame, "to_frame") else frame
        self._frame = frame.lazy().collect()
        self.names: list[str] = self._frame.columns

    def texts(self, name: str, n_rows: int | None = None) -> list[str]:
        return _as_texts(self._frame[name][:n_rows].to_list())

    def convert(self, table: pa.Table) -> Any:
        import polars as pl

        return pl.DataFrame(table)

    def beside(self, findings: pa.Table, others: dict[str, str], sources: np.ndarray) -> Any:
        result = self.convert(findings)
        for place, (name, new_name) in enumerate(others.items(), 1):
            result = result.insert_column(place, self._frame[name].gather(sources).alias(new_name))
        return result
