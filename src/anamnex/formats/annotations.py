"""What the readers and writers of annotation formats share."""

import codecs
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from anamnex.document import Code, Document, Mention, Relation
from anamnex.errors import InputError

# Keys of `Document.meta`: a reader's doubts, which quote no text, and annotators' comments by mention id.
WARNINGS, COMMENTS = "warnings", "comments"
TEXT_ENDINGS = (".txt", ".text")

_SNIFFED_BYTES = 1024


def beside(path: Path, endings: Sequence[str]) -> Path | None:
    """The first file there is of the same name and one of these endings, in either case."""
    others = (path.with_suffix(spelt) for ending in endings for spelt in (ending, ending.upper()))
    return next(filter(Path.exists, others), None)


def text_beside(path: Path) -> Path:
    """The text that a standoff file annotates."""
    if text := beside(path, TEXT_ENDINGS):
        return text
    raise InputError.at(path, f"its text, {path.stem}.txt, is missing. Put the two files side by side.")


def first_lines(path: Path) -> list[bytes]:
    """A file's first lines that are not blank, undecoded: enough to tell a corpus from a note, at little cost."""
    try:
        # Whatever is read from a pipe is gone.
        if not path.is_file():
            return []
        with path.open("rb") as file:
            head = file.read(_SNIFFED_BYTES)
    except OSError:
        return []
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "replace").encode()
    lines = [line.strip() for line in head.removeprefix(codecs.BOM_UTF8).splitlines() if line.strip()]
    return lines[:-1] or lines


def remarks(warnings: Sequence[str] = (), comments: dict[str, str] | None = None) -> dict[str, Any]:
    return {key: value for key, value in {WARNINGS: list(warnings), COMMENTS: comments}.items() if value}


def warnings_of(document: Document) -> list[str]:
    warnings = document.meta.get(WARNINGS)
    return [f"document {document.id}: {warning}." for warning in warnings] if isinstance(warnings, list) else []


def count_unheld(document: Document, losses: Counter[str], *, held: Collection[str]) -> None:
    """Count the parts of a document that are not among those that a format holds."""
    mentions, comments = document.mentions, document.meta.get(COMMENTS)
    has_comments = isinstance(comments, dict)
    codes = [code for mention in mentions for code in mention.codes]
    scored: list[Mention | Relation | Code] = [*mentions, *document.relations, *codes]
    parts = {
        "relations": len(document.relations),
        "context values": sum(len(mention.context) for mention in mentions),
        "codes": len(codes),
        "quantities": sum(mention.quantity is not None for mention in mentions),
        "scores": sum(part.score is not None for part in scored),
        "unlabelled ranges": len(document.unlabelled),
        "language tags": int(document.lang is not None),
        "comments": len(comments) if isinstance(comments, dict) else 0,
        "other fields of notes": len(document.meta.keys() - {WARNINGS}) - has_comments,
    }
    losses.update({part: n for part, n in parts.items() if n and part not in held})
