"""Read documents from any supported file or folder."""

from pathlib import Path

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats import jsonl


def read_corpus(path: Path, encoding: str | None = None) -> list[Document]:
    """Read a whole annotated corpus, and refuse it at its first fault."""
    documents = []
    for item in jsonl.read(path, encoding):
        if isinstance(item, InputError):
            raise item
        documents.append(item)
    return documents
