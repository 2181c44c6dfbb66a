"""A reader's doubts and annotators' comments, which travel in `Document.meta`."""

from collections.abc import Sequence
from typing import Any

from anamnex.document import Document

# Keys of `Document.meta`: a reader's doubts, which quote no text, and annotators' comments by mention id.
WARNINGS, COMMENTS = "warnings", "comments"


def remarks(warnings: Sequence[str] = (), comments: dict[str, str] | None = None) -> dict[str, Any]:
    return {key: value for key, value in {WARNINGS: list(warnings), COMMENTS: comments}.items() if value}


def warnings_of(document: Document) -> list[str]:
    warnings = document.meta.get(WARNINGS)
    return [f"document {document.id}: {warning}." for warning in warnings] if isinstance(warnings, list) else []
