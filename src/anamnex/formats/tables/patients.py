"""Findings rolled up to one row a patient and problem."""

import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from anamnex.document import Document, Entity
from anamnex.formats import columns
from anamnex.formats.output import Output
from anamnex.formats.tables.rows import TableWriter, carried_names
from anamnex.formats.tables.sheets import cell_text
from anamnex.formats.writer import PackedWriter, WriteOptions
from anamnex.formats.writing import WRITERS, batched, make_writer, write_records

STANCES = ("affirmed", "denied", "possible", "others", "hypothetical")
# These follow the patient's own column.
PATIENT_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["problem", "code", "code_name", "status", "temporality"], str),
    **{f"n_{stance}": int for stance in STANCES},
    **dict.fromkeys(["affirmed_in", "denied_in", "notes"], str),
}
_NOT_PROBLEMS = ("labtest", "procedure", "medicine")


class Sighting(NamedTuple):
    """One mention of a problem. An empty `key` stands for a note that has none."""

    patient: str
    key: str
    note_id: str
    words: str | None = None
    code: str | None = None
    code_name: str | None = None
    stance: str | None = None
    temporality: str | None = None


def sightings(document: Document, patient: str) -> list[Sighting]:
    found = []
    for entity in document.entities:
        if entity.label not in _NOT_PROBLEMS:
            sites = [a.text for a in entity.attributes if a.label == "body" and a.text not in entity.text]
            words = " ".join((f"{entity.text} ({', '.join(sites)})" if sites else entity.text).split())
            code, name = (entity.codes[0].code, entity.codes[0].name) if entity.codes else (None, None)
            key = code or unicodedata.normalize("NFKC", words).casefold()
            found.append(Sighting(patient, key, document.id, words, code, name, _stance(entity), entity.temporality))
    return found or [Sighting(patient, "", document.id)]


def patient_rows(ordered: Iterable[Sighting]) -> Iterator[tuple[Any, ...]]:
    """Roll up sightings that are sorted by patient and key. A patient with no problem keeps one row."""
    for patient, theirs in groupby(ordered, attrgetter("patient")):
        problems = {key: list(group) for key, group in groupby(theirs, attrgetter("key"))}
        for key, seen in problems.items():
            if key or len(problems) == 1:
                yield patient, *_problem_cells(seen)


def _stance(entity: Entity) -> str:
    if entity.affirmed:
        return "affirmed"
    if entity.subject not in (None, "patient"):
        return "others"
    return {"absent": "denied", None: "denied", "possible": "possible"}.get(entity.assertion, "hypothetical")


def _problem_cells(seen: list[Sighting]) -> tuple[Any, ...]:
    counts = Counter(sighting.stance for sighting in seen)
    affirming, denying = ([s for s in seen if s.stance == stance] for stance in STANCES[:2])
    status = next((stance for stance in STANCES if counts[stance]), None)
    return (
        Counter(s.words for s in affirming or seen).most_common(1)[0][0],
        seen[0].code,
        seen[0].code_name,
        status,
        _joined(s.temporality for s in affirming),
        *(counts[stance] for stance in STANCES),
        *(_joined(s.note_id for s in some) for some in (affirming, denying, seen)),
    )


def _joined(values: Iterable[str | None]) -> str | None:
    return "; ".join(dict.fromkeys(filter(None, values))) or None


def patient_columns(name: str) -> dict[str, type]:
    return {carried_names([name], PATIENT_COLUMNS)[0]: str} | PATIENT_COLUMNS


class PatientWriter(PackedWriter):
    def __init__(self, options: WriteOptions, table: TableWriter) -> None:
        super().__init__(options)
        self._table = table

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        found = []
        for document in documents:
            names = columns.matching(list(document.meta), self.options.patient_column)
            if names and (patient := cell_text(document.meta[names[0]]).strip()):
                found += sightings(document, patient)
            else:
                losses["notes with no patient, from the table of patients"] += 1
        return [msgspec.msgpack.encode(found)]

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        # Sorted on disk, in the private draft folder: an archive's mentions do not fit in memory.
        scratch = path.with_name("sightings")
        scratch.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(scratch)) as database:
                fields = ", ".join(Sighting._fields)
                database.executescript(
                    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                    f"CREATE TABLE seen ({fields}); CREATE INDEX by_problem ON seen (patient, key)"
                )
                rows = (row for record in records for row in msgspec.msgpack.decode(record))
                database.executemany(f"INSERT INTO seen VALUES ({', '.join('?' * len(Sighting._fields))})", rows)
                ordered = map(Sighting._make, database.execute("SELECT * FROM seen ORDER BY patient, key, rowid"))
                parts = (self._table.render_rows(batch, Counter()) for batch in batched(patient_rows(ordered)))
                write_records(self._table, parts, path)
        except sqlite3.OperationalError as error:
            raise OSError(None, str(error)) from None


def patient_output(path: Path, name: str, options: WriteOptions) -> Output:
    """The table of patients for `findings.xlsx` is `findings.patients.xlsx`. Beside other formats, it is CSV."""
    name = name if name in WRITERS and isinstance(make_writer(name), TableWriter) else "csv"
    wanted = str(options.patient_column)
    table_columns = patient_columns([*columns.matching(options.columns, wanted), wanted][0])
    table = type(make_writer(name))(options, table_columns)  # type: ignore[call-arg]
    assert isinstance(table, TableWriter)
    return Output(PatientWriter(options, table), path.with_name(f"{path.stem}.patients.{name}"))
