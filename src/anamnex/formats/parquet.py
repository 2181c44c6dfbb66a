"""Parquet, and rows as Arrow tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from anamnex.errors import InputError
from anamnex.formats.rows import TableWriter, flat
from anamnex.formats.tables import Row, Sheet
from anamnex.formats.writer import PackedWriter

ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}

_READ_ROWS, _READ_BYTES = 256, 1 << 20
_GROUP_BYTES = 32 << 20


@contextmanager
def open_sheets(path: Path, encoding: str | None) -> Iterator[list[Sheet]]:
    try:
        # An open file, so that no path is taken for the address of a remote store.
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=_READ_BYTES, pre_buffer=False) as file:
            yield [Sheet("", _rows(file), has_header=True)]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not Parquet"
        raise InputError.at(path, f"cannot be read ({cause}). Check the file, or export it again.") from None


def _rows(file: pq.ParquetFile) -> Iterator[Row]:
    yield 0, file.schema_arrow.names
    batches = file.iter_batches(_READ_ROWS, use_threads=False)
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
