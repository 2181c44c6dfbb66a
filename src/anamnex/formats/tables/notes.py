"""Notes from a table, one a row. The other columns become each note's `meta`."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import Any, NamedTuple

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats import columns
from anamnex.formats.options import ReadOptions
from anamnex.formats.tables.sheets import Row, Sheet, cell_text, open_sheets

_SAMPLE_ROWS = 60


class _Table(NamedTuple):
    sheet: str
    names: list[str]
    unnamed: frozenset[str]
    header: list[Any]
    text: str
    id: str | None
    rows: Iterator[Row | InputError]
    keeps_empty_rows: bool


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    with open_sheets(path, options.encoding, options.format) as sheets:
        yield from sheet_notes(sheets, path, options)


def sheet_notes(sheets: list[Sheet], path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    table = _choose_table(sheets, path, options)
    is_patient = table.id in columns.matching(table.names, options.patient_column)
    for row in table.rows:
        if isinstance(row, InputError):
            yield row
        elif row[1] != table.header and (_n_filled(row[1]) or (table.keeps_empty_rows and row[1])):
            yield _document(table, *row, path, keeps_id=is_patient)


def _choose_table(sheets: list[Sheet], path: Path, options: ReadOptions) -> _Table:
    if options.sheet and any(sheet.name for sheet in sheets):
        names = [sheet.name for sheet in sheets]
        if not (wanted := columns.matching(names, options.sheet)):
            raise InputError.at(path, f"no sheet is named '{options.sheet}'. Give --sheet one of: {', '.join(names)}.")
        sheets = [sheets[names.index(wanted[0])]]
    tables, faults = [], []
    for sheet in sheets:
        rows = sheet.rows if sheet.has_header else _from_first_filled(sheet.rows)
        if sample := list(islice(rows, _SAMPLE_ROWS)):
            try:
                tables.append(_table(sheet, sample, options))
            except InputError as error:
                broken = next((row for row in sample if isinstance(row, InputError)), None)
                faults.append(
                    broken or InputError.at(f"{path}, sheet {sheet.name}" if len(sheets) > 1 else path, str(error))
                )
    # A sheet of remarks about the data may have long cells too.
    tables = [table for table in tables if columns.matching([table.text], None, columns.TEXT_NAMES)] or tables
    if len(tables) > 1:
        raise InputError.at(
            path, f"several sheets hold notes. Give --sheet one of: {', '.join(t.sheet for t in tables)}."
        )
    if not tables:
        raise faults[0] if faults else InputError.at(path, "the table is empty. It needs a header row and notes.")
    return tables[0]


def _from_first_filled(rows: Iterator[Row | InputError]) -> Iterator[Row | InputError]:
    first = next((row for row in rows if isinstance(row, InputError) or _n_filled(row[1])), None)
    return rows if first is None else chain([first], rows)


def _table(sheet: Sheet, sample: list[Row | InputError], options: ReadOptions) -> _Table:
    texts = [[] if isinstance(row, InputError) else [cell_text(cell).strip() for cell in row[1]] for row in sample]
    place = 0 if sheet.has_header else _header_place(texts, options.text_column)
    header = sample[place]
    if isinstance(header, InputError):
        raise header
    names = _unique_names(texts[place])
    text = columns.text_column(texts[place], options.text_column, texts[place + 1 :])
    columns.chosen(names, options.patient_column, (), "--patient-column")
    note_id = columns.chosen(names, options.id_column, columns.ID_NAMES, "--id-column")
    faults = [row for row in sample[:place] if isinstance(row, InputError)]
    rows = chain(faults, sample[place + 1 :], sheet.rows)
    unnamed = frozenset(name for name, cell in zip(names, texts[place], strict=True) if not cell)
    return _Table(sheet.name, names, unnamed, header[1], text, note_id, rows, sheet.has_header or len(header[1]) == 1)


def _header_place(rows: list[list[str]], wanted: str | None) -> int:
    """Find the header below any titles, which are narrower than the table."""
    counts = [sum(map(bool, row)) for row in rows]
    width = median_high([count for count in counts if count] or [0])
    wide = [place for place, count in enumerate(counts) if 2 * count > width]
    first_full = next((place for place in wide if counts[place] >= width), 0)
    for place in wide:
        # Below a full row, "Progress note" is more likely a value than a name.
        could_be = place <= first_full or all(
            columns.looks_like_name(cell) and not cell.isdigit() for cell in rows[place]
        )
        if could_be and columns.matching(rows[place], wanted, columns.TEXT_NAMES):
            return place
    return first_full


def _unique_names(cells: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _document(table: _Table, number: int, cells: list[Any], path: Path, *, keeps_id: bool) -> Document | InputError:
    record = dict(zip(table.names, cells, strict=False))
    n_columns = len(table.names)
    if table.sheet:
        record = dict.fromkeys(table.names) | record
        record |= {f"column_{n}": cell for n, cell in enumerate(cells[n_columns:], n_columns + 1) if cell is not None}
    elif _n_filled(cells[n_columns:]) or table.text not in record:
        cause = f"the row has {len(cells)} cells and the header has {n_columns}."
        return InputError.at(
            path, f"{cause} Put quotes around cells that hold a separator or a line break.", line=number
        )
    text = record.pop(table.text)
    if isinstance(text, bytes):
        return InputError.at(f"{path}, row {number}", "the note is bytes, not text. Export the column as a string.")
    note_id = cell_text(record.get(table.id or "") if keeps_id else record.pop(table.id or "", None)).strip()
    lang = cell_text(record.pop("lang", None)).strip() or None
    meta = {name: None if isinstance(cell, str) and not cell else cell for name, cell in record.items()}
    # A separator at the end of each line makes a column with no name and no cells.
    meta = {name: cell for name, cell in meta.items() if cell is not None or name not in table.unnamed}
    return Document(id=note_id, lang=lang, text=cell_text(text), meta=meta)


def _n_filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and bool(not isinstance(cell, str) or cell.strip()) for cell in cells)
