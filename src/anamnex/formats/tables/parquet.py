"""Parquet, and rows as Arrow tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from anamnex.errors import InputError
from anamnex.formats.decoding import MAX_CHARACTERS
from anamnex.formats.tables.rows import TableWriter, flat
from anamnex.formats.tables.sheets import MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, Row, Sheet
from anamnex.formats.writer import PackedWriter

ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}

_READ_ROWS, _READ_BYTES = 256, 1 << 20
_BATCH_BYTES = 256 << 20
_GROUP_BYTES = 32 << 20


@contextmanager
def open_sheets(path: Path, encoding: str | None) -> Iterator[list[Sheet]]:
    try:
        # An open file, so that no path is taken for the address of a remote store.
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=_READ_BYTES, pre_buffer=False) as file:
            yield [Sheet("", _rows(file, _batch_sizes(file.metadata, path)), has_header=True)]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not Parquet"
        raise InputError.at(path, f"cannot be read ({cause}). Check the file, or export it again.") from None


def _batch_sizes(metadata: pq.FileMetaData, path: Path) -> list[int]:
    """How many rows of each row group may be unpacked at once. A file is streamed, so its whole size has no limit."""
    sizes, most = [], max(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * path.stat().st_size)
    # Only these are asked about, since Arrow aborts the process if the footer is damaged at the column in question.
    lists = [column for column in range(metadata.num_columns) if metadata.schema.column(column).max_repetition_level]
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        # A run of equal values in a list is stored in a few bytes, and unpacks to a pointer each.
        n_bytes = group.total_byte_size + sum(8 * group.column(column).num_values for column in lists)
        if n_bytes > (limit := min(most, MAX_CHARACTERS * max(1, group.num_rows))):
            remedy = "Split its longest notes, or export it with smaller row groups."
            raise InputError.at(path, f"a row group unpacks to over {limit:,} bytes. {remedy}")
        # A repeated cell is stored once, so every row may be as large as its whole group.
        sizes.append(max(1, min(_READ_ROWS, _BATCH_BYTES // max(1, n_bytes))))
    return sizes


def _rows(file: pq.ParquetFile, batch_sizes: list[int]) -> Iterator[Row]:
    yield 0, file.schema_arrow.names
    batches = (
        batch
        for group, n_rows in enumerate(batch_sizes)
        for batch in file.iter_batches(n_rows, [group], use_threads=False)
    )
    rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
    yield from enumerate(map(list, rows), 1)


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        # Python's times end at microseconds.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()


def to_arrow(rows: Sequence[Sequence[Any]], columns: Mapping[str, type]) -> pa.Table:
    """A column of type `object` takes the type of its values, or is text where they are mixed."""
    cells = zip(*rows, strict=True) if rows else [()] * len(columns)
    return pa.table({name: _array(values, kind) for (name, kind), values in zip(columns.items(), cells, strict=True)})


def _array(values: Sequence[Any], kind: type) -> pa.Array:
    if kind in ARROW_TYPES:
        return pa.array(values, ARROW_TYPES[kind])
    try:
        if not pa.types.is_nested((array := pa.array(values)).type):
            return array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array([None if value is None else flat(value) for value in values], pa.string())


class ParquetWriter(TableWriter, PackedWriter):
    def render_rows(self, rows: Iterable[Sequence[Any]], losses: Counter[str]) -> list[bytes]:
        table, sink = to_arrow(list(rows), self.columns), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        return [sink.getvalue().to_pybytes()]

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        schemas = {to_arrow([], self.columns).schema, *(pa.ipc.open_stream(record).schema for record in records)}
        schema = pa.schema([_common_field([schema.field(name) for schema in schemas]) for name in self.columns])
        with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
            group, n_bytes = [], 0
            for record in records:
                group.append(pa.ipc.open_stream(record).read_all().cast(schema, safe=False))
                if (n_bytes := n_bytes + len(record)) > _GROUP_BYTES:
                    writer.write_table(pa.concat_tables(group))
                    group, n_bytes = [], 0
            if group:
                writer.write_table(pa.concat_tables(group))


def _common_field(fields: list[pa.Field]) -> pa.Field:
    """The field that holds the values of every batch."""
    try:
        return pa.unify_schemas([pa.schema([field]) for field in fields], promote_options="permissive").field(0)
    except pa.ArrowException:
        return fields[0].with_type(pa.string())
