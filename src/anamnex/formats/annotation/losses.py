"""Count what an annotation format cannot hold, so that no conversion loses it in silence."""

from collections import Counter
from collections.abc import Collection

from anamnex.document import Code, Document, Mention, Relation
from anamnex.formats.annotation.remarks import COMMENTS, WARNINGS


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
