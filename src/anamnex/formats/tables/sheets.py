"""The cells of a CSV, Excel or Parquet file, whatever they hold."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from anamnex.errors import InputError

MAX_UNPACKED_BYTES = 1_000_000_000
# Real tables shrink about tenfold.
MAX_PACKING_RATIO = 200

_MODULES = {"xlsx": "excel", "xlsm": "excel", "parquet": "parquet"}

# A row's line or row number, and its cells.
Row = tuple[int, list[Any]]


class Sheet(NamedTuple):
    """A row that cannot be parsed comes as an InputError. With `has_header`, the first row is surely the header."""

    name: str
    rows: Iterator[Row | InputError]
    has_header: bool = False


def open_sheets(
    path: Path, encoding: str | None = None, kind: str | None = None
) -> AbstractContextManager[list[Sheet]]:
    """Open a table by its `kind` or else its ending. Anything but Excel and Parquet is taken for delimited text."""
    module = _MODULES.get(kind or path.suffix.lower().lstrip("."), "delimited")
    return import_module(f"anamnex.formats.tables.{module}").open_sheets(path, encoding)


def read_rows(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield the rows that are not empty, of every sheet, as text. Titles and headers are among them."""
    with open_sheets(path, encoding) as sheets:
        for sheet in sheets:
            for row in sheet.rows:
                if isinstance(row, InputError):
                    raise row
                if any(cells := [cell_text(cell).strip() for cell in row[1]]):
                    yield cells


def cell_text(cell: Any) -> str:
    """A cell as its owner sees it: empty for a missing value, and with no `.0` after a whole number."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
