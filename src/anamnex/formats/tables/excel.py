"""Excel workbooks."""

import datetime
import math
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from anamnex.errors import InputError
from anamnex.formats.decoding import unreadable, without_surrogates
from anamnex.formats.tables.rows import TableWriter, flat
from anamnex.formats.tables.sheets import MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, Row, Sheet
from anamnex.formats.writer import PackedWriter

SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767

_ALWAYS_ALLOWED_BYTES = 100_000_000
_EXACT_DIGITS = 15
_ZERO_PADDED = re.compile("00+")
_WIDTHS = {"sentence": 80, "text": 30, "problem": 30, "code_name": 36}


@contextmanager
def open_sheets(path: Path, encoding: str | None) -> Iterator[list[Sheet]]:
    import openpyxl

    # Its warnings are about styles and the like, and some quote cells.
    warnings.filterwarnings("ignore", module="openpyxl")
    with _refusing(path), path.open("rb") as file:
        limit = min(MAX_UNPACKED_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_PACKING_RATIO * path.stat().st_size))
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise InputError.at(path, f"the workbook unpacks to over {limit:,} bytes. Save it as CSV.")
        # With defusedxml installed, openpyxl refuses XML entities.
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            yield [
                Sheet(sheet.title, _rows(sheet, path)) for sheet in book.worksheets if sheet.sheet_state == "visible"
            ]


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets out whatever its parsers raise
        if isinstance(error, OSError) and error.strerror:
            raise unreadable(path, error) from None
        cause = "this is not a sound .xlsx workbook; it may be damaged, or have a password."
        raise InputError.at(path, f"{cause} Save it again from Excel, or as CSV.") from None


def _rows(sheet: Any, path: Path) -> Iterator[Row]:
    # Some programs state a wrong size, which would cut the rows short.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > SHEET_ROWS:
            raise InputError.at(
                path, f"a sheet has over {SHEET_ROWS:,} rows, which Excel does not allow. Save it as CSV."
            )
        cells = [_value(cell) for cell in row]
        # Colouring a whole row fills it with empty cells.
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return without_surrogates(unescape(value))
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    return value


class ExcelWriter(TableWriter, PackedWriter):
    def render_rows(self, rows: Iterable[Sequence[Any]], losses: Counter[str]) -> list[bytes]:
        return [msgspec.msgpack.encode([_cell(cell, losses) for cell in row]) for row in rows]

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        import xlsxwriter

        settings = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
        rows = map(msgspec.msgpack.decode, records)
        try:
            with xlsxwriter.Workbook(path, settings) as book:
                self._add_sheet(book, islice(rows, SHEET_ROWS - 1))
                for first in rows:
                    self._add_sheet(book, chain([first], islice(rows, SHEET_ROWS - 2)))
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None

    def _add_sheet(self, book: Any, rows: Iterable[list[Any]]) -> None:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        dates, times = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(self.columns):
            sheet.set_column(column, column, _WIDTHS.get(name, max(12, len(name) + 4)))
            sheet.write_string(0, column, _literal(name), bold)
        number = 0
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(number, column, _literal(cell))
                elif isinstance(cell, list):
                    moment = datetime.datetime.fromisoformat(cell[0])
                    sheet.write_datetime(number, column, moment, times if "T" in cell[0] else dates)
                elif cell is not None:
                    sheet.write(number, column, cell)
        sheet.autofilter(0, 0, number, len(self.columns) - 1)


def _cell(cell: Any, losses: Counter[str]) -> Any:
    """A value that Excel holds exactly. A date travels as a list of its ISO form."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 10**_EXACT_DIGITS):
        return cell
    if isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        return [cell.isoformat()]
    text = flat(cell)
    if len(text) >= CELL_CHARACTERS:
        losses[f"ends of cells over {CELL_CHARACTERS - 1:,} characters"] += 1
    return text[: CELL_CHARACTERS - 1] or None


def _literal(text: str) -> str:
    """XlsxWriter takes text within <r> and </r> for its own markup, and would not escape it."""
    return f"{text} " if text.startswith("<r>") else text
