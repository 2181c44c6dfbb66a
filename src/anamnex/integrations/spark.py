"""A Spark DataFrame of notes in, a DataFrame of findings out, over Arrow."""

import atexit
import hashlib
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import pyarrow as pa

from anamnex.document import Document
from anamnex.errors import InputError, needs_extra
from anamnex.formats import columns
from anamnex.formats.tables.parquet import ParquetWriter, to_arrow
from anamnex.formats.tables.rows import COLUMNS, carried_names
from anamnex.formats.tables.sheets import cell_text
from anamnex.formats.writer import WriteOptions
from anamnex.integrations.shipping import Shipment, own_files
from anamnex.runtime.extractor import Extractor, chunked
from anamnex.runtime.job import Renderer

with needs_extra("spark"):
    from pyspark.sql import DataFrame, SparkSession, functions
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import CharType, NullType, StringType, StructField, StructType, VarcharType

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 60, 10_000
_TEXT_TYPES = (StringType, CharType, VarcharType, NullType)
# The note's place in its Arrow batch, by which the other columns are put beside its findings.
_ROW = "row"
_NOT_UTF8 = "the note is not UTF-8. Read the files again with their own encoding."


def extract_spark(
    notes: DataFrame,
    text_column: str | None = None,
    *,
    id_column: str | None = None,
    extractor: Extractor | None = None,
) -> DataFrame:
    """Return a lazy DataFrame with one row an entity, and the input's other columns in their own types.

    A note that cannot be analysed has a row whose `error` says why. The model and dictionary of `extractor` are
    shipped to the executors.
    """
    if not isinstance(notes, DataFrame):
        raise InputError(f"a {type(notes).__name__} is not a Spark DataFrame. For pandas or polars, use extract_frame.")
    names, fields = notes.columns, dict(zip(notes.columns, notes.schema.fields, strict=True))
    if len(fields) < len(names):
        raise InputError("two columns of the DataFrame have the same name. Rename or drop one.")
    # Spark reads dots and backticks in a name as syntax, so columns go by their places.
    placed = notes.toDF(*(f"c{place}" for place in range(len(names))))
    column = dict(zip(names, placed.columns, strict=True))
    text, note_id = _chosen_columns(placed, names, text_column, id_column)
    if not isinstance(fields[text].dataType, _TEXT_TYPES):
        raise InputError(f"column '{text}' is {fields[text].dataType.simpleString()}, not text. Decode it to a string.")
    others = [name for name in names if name not in (text, note_id, "lang")]
    carried = [StructField(new, fields[old].dataType) for old, new in zip(others, carried_names(others), strict=True)]
    own = from_arrow_schema(to_arrow([], COLUMNS).schema).fields
    schema = StructType([own[0], *carried, *own[1:]])

    inputs = placed.select(
        # As bytes: Spark lets through strings that are not UTF-8, and one must not fail its whole task.
        placed[column[text]].cast("string").cast("binary").alias("text"),
        (placed[column[note_id]] if note_id else functions.monotonically_increasing_id() + 1).alias("id"),
        (placed[column["lang"]] if "lang" in column else functions.lit(None)).cast("string").alias("lang"),
        *(column[name] for name in others),
    )
    extractor = extractor or Extractor()
    archive = _ship(notes.sparkSession, own_files(extractor))
    return inputs.mapInArrow(partial(_extract_batches, Shipment.of(extractor), archive, schema.names), schema)


def _chosen_columns(
    placed: DataFrame, names: list[str], text_column: str | None, id_column: str | None
) -> tuple[str, str | None]:
    sample: Sequence[Sequence[str]] = ()
    # Looking at rows starts a job, so only where the names do not settle it.
    if not (text_column or columns.matching(names, None, columns.TEXT_NAMES[:2]) or placed.isStreaming):
        cells = (functions.substring(placed[name].cast("string"), 1, _SAMPLE_CHARACTERS) for name in placed.columns)
        sample = [list(map(cell_text, row)) for row in placed.select(*cells).take(_SAMPLE_ROWS)]
    with columns.as_keywords():
        text = columns.text_column(names, text_column, sample)
        return text, columns.chosen(names, id_column, columns.ID_NAMES, "--id-column")


def _ship(session: SparkSession, files: dict[Path, Path]) -> str | None:
    """Send the files as one archive and return its name, which follows its content: Spark never replaces a file."""
    if not files:
        return None
    digest = hashlib.sha256()
    for place, source in files.items():
        with source.open("rb") as file:
            digest.update(bytes(place) + hashlib.file_digest(file, "sha256").digest())
    path = _archive_folder() / f"anamnex-{digest.hexdigest()[:20]}.zip"
    if not path.exists():
        draft = path.with_suffix(".draft")
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for place, source in files.items():
                archive.write(source, place)
        draft.replace(path)
    session.sparkContext.addArchive(str(path))
    return path.name


@cache
def _archive_folder() -> Path:
    """Executors that join later still fetch from here, so it lasts as long as the driver."""
    folder = tempfile.mkdtemp(prefix="anamnex-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@lru_cache(maxsize=4)
def _worker_extractor(shipment: Shipment, archive: str | None) -> Extractor:
    from pyspark import SparkFiles

    return shipment.load(Path(SparkFiles.get(archive)) if archive else Path())


def _extract_batches(
    shipment: Shipment, archive: str | None, names: list[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    writer = ParquetWriter(WriteOptions((_ROW,)))
    render = Renderer(_worker_extractor(shipment, archive), [writer], keep_mentions=False)
    for batch in batches:
        notes = list(_notes(batch))
        if unreadable := [note for note in notes if note.error]:
            yield from _beside(writer.render(unreadable, Counter()), batch, names)
        for chunk in chunked(note for note in notes if not note.error):
            yield from _beside(render(chunk).records[0], batch, names)


def _notes(batch: pa.RecordBatch) -> Iterator[Document]:
    for row, (text, note_id, lang) in enumerate(
        zip(*(column.to_pylist() for column in batch.columns[:3]), strict=True)
    ):
        note = Document(id=cell_text(note_id), lang=lang or None, text="", meta={_ROW: row})
        try:
            yield note.replace(text=(text or b"").decode())
        except UnicodeDecodeError:
            yield note.replace(error=_NOT_UTF8)


def _beside(records: list[bytes], notes: pa.RecordBatch, names: list[str]) -> Iterator[pa.RecordBatch]:
    """Put the notes' other columns into the findings, in place of their row numbers."""
    for record in records:
        for findings in pa.ipc.open_stream(record):
            note_id, rows, *own = findings.columns
            yield pa.record_batch([note_id, *(column.take(rows) for column in notes.columns[3:]), *own], names=names)
