"""Read a user's table of terms and codes, with or without a header and in any order of columns."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from anamnex.errors import InputError
from anamnex.formats.decoding import open_text, read_lines
from anamnex.formats.tables.sheets import read_rows
from anamnex.synonyms import plain_name
from anamnex.terms.spelling import plain
from anamnex.text.language import detect_language

_N_SAMPLE_ROWS = 300
_ICD10 = re.compile(r"[A-Z]\d[\dAB](?:\.[\dA-Zx]|$|[,+*†])")
# As tables write them: with or without the dot, and perhaps with a suffix of the table's own.
_WRITTEN_ICD10 = re.compile(r"([A-Za-z]\d[\dAB])(?:(\.[\dA-Zx]\S*)|([\dA-Z]{0,4})(?:[a-e]|-\d?|[.+*†])?)")
_LOCAL_CODE = re.compile(r"[!-~]*\d[!-~]*")
_LIST_SEPARATOR = re.compile(r"\s*[,;，、|/]\s*")
_CODE_HEADER = re.compile(r"(?:icd\w*|\w*(?:codes?|コード|编码|代码|編碼|代碼)|(?:concept)?id|cui)")
_NAME_HEADER = re.compile(r"(?:standard|preferred|canonical|official|標準|标准)\w*")
_TERM_HEADERS = (
    re.compile(r"terms?|synonyms?|alias|出現形|用語|术语|同义词"),
    re.compile(r"\w*(?:term|name|description|desc|diagnosis|disease|label|title|display|病名|表記|名称|名稱|诊断)"),
)
_NO_CODE = ("", "-", "-1", "na", "n/a", "nan", "none", "null")


class Entry(NamedTuple):
    term: str
    code: str  # empty for a term that the table marks as having no code; several ICD-10 codes are joined by commas
    name: str


class _Layout(NamedTuple):
    first_row: int
    term: int
    code: int
    name: int
    says_icd10: bool = False


def is_icd10(code: str) -> bool:
    return _ICD10.match(code) is not None


def read_dictionary(path: Path) -> list[Entry]:
    """The entries of a CSV, TSV, Excel or Parquet table, or of a text file of `code term` lines."""
    return _entries(list(_rows(path)), path)


def dictionary_language(path: Path) -> str | None:
    """The language of a dictionary's terms; None for one so short that it may serve any."""
    rows = list(islice(_rows(path), _N_SAMPLE_ROWS))
    terms = [entry.term for entry in _entries(rows, path)]
    return detect_language(" ".join(terms)) if len(rows) == _N_SAMPLE_ROWS else None


def _rows(path: Path) -> Iterator[list[str]]:
    if not path.is_file():
        raise InputError.at(path, "there is no such file. Give --dictionary a table of terms and codes.")
    return _coded_lines(path) if _has_coded_lines(path) else read_rows(path)


def _coded_lines(path: Path) -> Iterator[list[str]]:
    with open_text(path) as file:
        yield from (line.strip().split(maxsplit=1) for line in read_lines(file, path) if line.strip())


def _has_coded_lines(path: Path) -> bool:
    if path.suffix.lower() not in (".txt", ""):
        return False
    lines = list(islice(_coded_lines(path), _N_SAMPLE_ROWS))
    coded = [line for line in lines if len(line) == 2 and _LOCAL_CODE.fullmatch(line[0])]
    return 2 * sum("," not in code and ";" not in code and "\t" not in term for code, term in coded) >= len(lines)


def _entries(rows: list[list[str]], path: Path) -> list[Entry]:
    sample = rows[:_N_SAMPLE_ROWS]
    layout = _layout_by_header(sample) or _layout_by_content(sample)
    if layout is None or layout.first_row == len(rows):
        cause = "no terms and codes were found. Give it a column of each, headed 'term' and 'code'."
        raise InputError.at(path, cause)
    width = max(layout[1:4]) + 1
    header = rows[layout.first_row - 1] if layout.first_row else None  # It comes again on each sheet.
    # A lone cell is a title or a footer.
    rows = [row + [""] * (width - len(row)) for row in rows[layout.first_row :] if row != header and row[1:]]
    read_code = _icd10_codes if layout.says_icd10 or _are_icd10({row[layout.code] for row in rows}) else _local_code
    codes = {cell: read_code(cell) for cell in {row[layout.code] for row in rows}}
    return [
        Entry(term, code, (code and row[layout.name]) or term)
        for row in rows
        for term, code in [(row[layout.term], codes[row[layout.code]])]
        if term
    ]


def _layout_by_header(rows: list[list[str]]) -> _Layout | None:
    for number, row in enumerate(rows[:20]):
        headers = [plain_name(cell[:60]) for cell in row]
        codes = [column for column, header in enumerate(headers) if _CODE_HEADER.fullmatch(header)]
        names = [column for column, header in enumerate(headers) if _NAME_HEADER.fullmatch(header)]
        terms = [
            c for kind in _TERM_HEADERS for c, header in enumerate(headers) if kind.fullmatch(header) and c not in codes
        ]
        if codes and (terms := [column for column in terms if column not in names] or names):
            icd10 = [
                column for column in codes if _are_icd10({row[column] for row in rows[number + 1 :] if row[column:]})
            ]
            code = max(codes, key=lambda c: (c in icd10, "icd10" in headers[c], headers[c] != "id"))
            name = next((column for column in names + terms if column not in (terms[0], code)), terms[0])
            return _Layout(number + 1, terms[0], code, name, "icd10" in headers[code])
    return None


def _layout_by_content(rows: list[list[str]]) -> _Layout | None:
    icd10, coded, worded = Counter[int](), Counter[int](), Counter[int]()
    for row in rows:
        for column, cell in enumerate(row):
            is_code = bool(_LOCAL_CODE.fullmatch(plain(cell)))
            icd10[column] += bool(_icd10_codes(cell))
            coded[column] += is_code
            worded[column] += any(map(str.isalpha, cell)) and not is_code
    codes = [column for column in sorted(coded, key=lambda column: -icd10[column]) if 2 * coded[column] >= len(rows)]
    words = [column for column in worded if 2 * worded[column] > len(rows) and column not in codes[:1]]
    # Without a header or the look of ICD-10, a column of codes cannot be told from one of row numbers or counts.
    if not codes or not words or (len(codes) > 1 and not icd10[codes[0]]):
        return None
    first = next(n for n, row in enumerate(rows) if row[codes[0] :] and _LOCAL_CODE.fullmatch(plain(row[codes[0]])))
    # Many terms share one standard name, so of two columns of words, the more varied holds the terms.
    ordered = sorted(words[:2], key=lambda column: -len({row[column] for row in rows[first:] if row[column:]}))
    return _Layout(first, ordered[0], codes[0], ordered[-1])


def _are_icd10(cells: set[str]) -> bool:
    cells = {cell for cell in cells if _local_code(cell)}
    found = [cell for cell in cells if _icd10_codes(cell)]
    is_serial = len({(cell[0], len(cell), "." in cell) for cell in found}) == 1 and not is_icd10(found[0])  # D001, D002
    return 2 * len(found) > len(cells) and not (is_serial and len(found) > 1)


def _icd10_codes(cell: str) -> str:
    matches = map(_WRITTEN_ICD10.fullmatch, _LIST_SEPARATOR.split(cell if cell.isascii() else plain(cell).upper()))
    return ",".join(match[1].upper() + (match[2] or (match[3] and f".{match[3]}")) for match in matches if match)


def _local_code(cell: str) -> str:
    return "" if cell.lower() in _NO_CODE else cell
