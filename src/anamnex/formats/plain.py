"""A text file as one note. It, or standard input, may also turn out to hold JSONL or a table."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats import columns, jsonl
from anamnex.formats.decoding import ENCODING_ADVICE, STANDARD_INPUT, is_undecoded, open_text, read_lines, read_rest
from anamnex.formats.options import ReadOptions
from anamnex.formats.tables import delimited, notes

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$')
_MAX_HEADER_LENGTH = 10_000
_NOT_PLAIN = {
    **dict.fromkeys([".doc", ".docx", ".odt", ".pdf", ".rtf", ".htm", ".html"], "Save it as plain text."),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "Save it as .xlsx or .csv."),
    **dict.fromkeys([".zip", ".gz", ".bz2", ".xz", ".7z", ".tar", ".zst"], "Unpack it first."),
}


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    if not options.format and (remedy := _NOT_PLAIN.get(path.suffix.lower())):
        raise InputError.at(path, f"{path.suffix} files cannot be read. {remedy}")
    with open_text(path, options.encoding, by_line=True) as file:
        lines, head = read_lines(file, path), []
        for line in lines:
            head.append(line)
            if line.strip() or len(head) > 100:
                break
        if head and not options.format and _JSON_START.match(head[-1]):
            yield from jsonl.parse(chain(head, lines), path, options)
        elif head and not options.format and _is_header(head[-1], options.text_column):
            yield from notes.sheet_notes([delimited.parse(chain(head, lines), path)], path, options)
        elif path == STANDARD_INPUT and not options.format and (options.text_column or options.id_column):
            raise InputError.at(path, "standard input is taken as one note. For a table, add --input-format csv.")
        else:
            text = "".join(head) + read_rest(file, path)
            if is_undecoded(text):
                raise InputError.at(path, f"the file is not all {file.encoding} text. {ENCODING_ADVICE}")
            yield Document(id="" if path == STANDARD_INPUT else path.stem, text=text)


def _is_header(line: str, wanted: str | None) -> bool:
    """Whether a first line names columns, the notes' among them. Prose has spaces."""
    cells = re.split("[,;\t|]", line[:_MAX_HEADER_LENGTH].strip())
    could_be = bool(wanted) or (len(cells) > 1 and " " not in line)
    return could_be and bool(columns.matching(cells, wanted, columns.TEXT_NAMES[:2]))
