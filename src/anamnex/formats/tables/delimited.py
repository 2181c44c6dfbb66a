"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from anamnex.errors import InputError
from anamnex.formats.decoding import ENCODING_ADVICE, MAX_CHARACTERS, is_undecoded, open_text, read_lines
from anamnex.formats.tables.rows import TableWriter, flat
from anamnex.formats.tables.sheets import Row, Sheet

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 3000, 2_000_000
_FORMULA_STARTS = frozenset("=+-@＝＋－＠\t\r\n ")
_HARMLESS = re.compile(r"[-+][\d.]*|[ \n]+(?![\s=+\-@＝＋－＠]).*", re.S)


@contextmanager
def open_sheets(path: Path, encoding: str | None) -> Iterator[list[Sheet]]:
    with open_text(path, encoding, by_line=True) as file:
        yield [parse(read_lines(file, path), path)]


def parse(lines: Iterator[str], path: Path) -> Sheet:
    csv.field_size_limit(MAX_CHARACTERS)
    sample, length = [], 0
    for line in lines:
        sample.append(line)
        if (length := length + len(line)) > _SAMPLE_CHARACTERS or len(sample) > _SAMPLE_LINES:
            break
    # `csv.Sniffer` is misled by title rows and by the punctuation of notes.
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    delimiter = max(usual + _DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    return Sheet("", _rows(chain(sample, lines), delimiter, path))


def _regularity(sample: list[str], delimiter: str) -> tuple[float, int]:
    """The share of rows that the delimiter cuts into the same number of cells, and that number."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths += map(len, islice(filter(None, csv.reader(sample, delimiter=delimiter)), _SAMPLE_ROWS))
    width, count = max(Counter(w for w in widths if w > 1).items(), key=lambda item: item[::-1], default=(0, 0))
    return (count / len(widths), width) if count > 1 or count == len(widths) > 0 else (0, 0)


def _rows(lines: Iterator[str], delimiter: str, path: Path) -> Iterator[Row | InputError]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
            if any(map(is_undecoded, cells)):
                yield InputError.at(path, f"some bytes do not fit the file's encoding. {ENCODING_ADVICE}", line=line)
            else:
                yield line, cells
        except StopIteration:
            return
        except csv.Error:
            cause = f"a quote is not closed where it should be, so the rows up to line {reader.line_num} were not read."
            yield InputError.at(path, f'{cause} Put the cell in quotes, and write each " in it as "".', line=line)


class CsvWriter(TableWriter):
    delimiter = ","

    def header(self) -> bytes:
        # Without the byte order mark, Excel reads UTF-8 as the local code page.
        return "\ufeff".encode() * self.options.to_file + b"".join(self.render_rows([list(self.columns)], Counter()))

    def render_rows(self, rows: Iterable[Sequence[Any]], losses: Counter[str]) -> list[bytes]:
        lines: list[str] = []
        csv.writer(SimpleNamespace(write=lines.append), delimiter=self.delimiter).writerows(
            [
                cell if cell is None or (type(cell) is str and cell[:1] not in _FORMULA_STARTS) else _inert(cell)
                for cell in row
            ]
            for row in rows
        )
        # Many readers end a cell at NUL.
        return ["".join(lines).replace("\0", " ").encode()]


class TsvWriter(CsvWriter):
    delimiter = "\t"


def _inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, int | float):
        return cell if cell == cell else None
    cell = flat(cell)
    return f"'{cell}" if cell[:1] in _FORMULA_STARTS and not _HARMLESS.fullmatch(cell) else cell
