"""One JSON document a line. A file that is one JSON object, or one list of them, is read too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats import columns
from anamnex.formats.annotation import doccano, label_studio
from anamnex.formats.annotation.offsets import refuse_misquoted
from anamnex.formats.decoding import MAX_CHARACTERS, open_text, read_lines
from anamnex.formats.json_values import load_json, refuse_too_deep
from anamnex.formats.options import ReadOptions
from anamnex.formats.writer import Writer

_ANNOTATIONS = ("mentions", "relations", "unlabelled")
_WHOLE_FILE_START = re.compile(r"\s*(\[\s*(\{|\]\s*$|$)|\{\s*$)")


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    with open_text(path, options.encoding, by_line=True) as file:
        yield from parse(read_lines(file, path), path, options)


def parse(lines: Iterator[str], path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    """Yield each line's document, or the error that stands in its place."""
    is_first = True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if is_first and _WHOLE_FILE_START.match(line):
            yield from _parse_whole(chain(["\n" * (number - 1), line], lines), path, options)
            return
        is_first = False
        try:
            # Files that were joined keep the byte order mark of each.
            yield to_document(load_json(line.lstrip("\ufeff").rstrip()), options)
        except InputError as error:
            yield InputError.at(path, str(error), line=number)


def to_document(record: Any, options: ReadOptions) -> Document:
    if not isinstance(record, dict):
        raise InputError('this is not a JSON object. Write each note as {"text": "..."}.')
    if label_studio.recognises_record(record):
        refuse_too_deep(record)
        return label_studio.to_document(record, options.text_column, annotations=options.annotations)
    if options.annotations and doccano.recognises_record(record):
        record = doccano.as_our_record(record)
    text_key, id_key = _keys(tuple(record), options.text_column, options.id_column)
    text, note_id = record.pop(text_key), record.pop(id_key, None)
    if isinstance(note_id, float):
        note_id = None if note_id != note_id else str(note_id).removesuffix(".0")
    # Where another key was chosen, the keys that bear our names are only more columns.
    displaced = {f"input_{key}": record.pop(key) for key in ("text", "id") if key in record}
    for key in () if options.annotations else _ANNOTATIONS:
        record.pop(key, None)
    record.pop("error", None)
    document = Document.from_dict(
        record | displaced | {"id": note_id, "text": "" if text is None or text != text else text}
    )
    if options.checks_quotes and document.mentions:
        refuse_misquoted(document, [mention.get("text") for mention in record["mentions"]])
    refuse_too_deep(document.meta)
    if options.patient_column:
        columns.chosen([*document.meta, *filter(None, [id_key])], options.patient_column, (), "--patient-column")
    return document


class JsonlWriter(Writer):
    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        return [document.to_json() + b"\n" for document in documents]


def _parse_whole(lines: Iterable[str], path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    pieces, length = [], 0
    for line in lines:
        pieces.append(line)
        if (length := length + len(line)) > MAX_CHARACTERS:
            raise InputError.at(path, f"the JSON has over {MAX_CHARACTERS:,} characters. Save it as one note a line.")
    try:
        value = load_json("".join(pieces))
    except InputError as error:
        raise InputError.at(path, str(error)) from None
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield to_document(record, options)
        except InputError as error:
            yield InputError.at(f"{path}, record {number}", str(error))


@lru_cache(maxsize=64)
def _keys(keys: tuple[str, ...], text_key: str | None, id_key: str | None) -> tuple[str, str | None]:
    if not id_key and "id" in keys:
        id_key = "id"
    return columns.text_column(keys, text_key), columns.chosen(keys, id_key, columns.ID_NAMES, "--id-column")
