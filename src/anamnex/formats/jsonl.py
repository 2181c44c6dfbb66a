"""One JSON document a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.decoding import open_text


def read(path: Path, encoding: str | None = None) -> Iterator[Document | InputError]:
    """Yield each line's document, or the error that stands in its place."""
    with open_text(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    document = Document.from_dict(msgspec.json.decode(line, type=dict))
                    yield document if document.id else document.replace(id=str(number))
                except msgspec.DecodeError as error:
                    yield InputError.at(path, f"{error}. Each line must be one JSON object.", line=number)
                except InputError as error:
                    yield InputError.at(path, str(error), line=number)


def render(documents: Iterable[Document]) -> bytes:
    return b"".join([document.to_json() + b"\n" for document in documents])
