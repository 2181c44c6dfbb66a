"""Change a document's text and keep its labels on their words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from anamnex.document import Document, Span


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited_with(document: Document, edits: Sequence[Edit]) -> Document:
    """Apply edits that are in order and apart. A span keeps an edit that it holds, but not an insertion at its edge."""
    ends = [edit.end for edit in edits]
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]

    def moved(span: Span) -> Span:
        n_before_end = bisect_left(ends, span[1])
        if n_before_end < len(edits) and edits[n_before_end].start < edits[n_before_end].end == span[1]:
            n_before_end += 1
        return span[0] + shifts[bisect_right(ends, span[0])], span[1] + shifts[n_before_end]

    kept = zip([0, *ends], edits, strict=False)
    text = (
        "".join(document.text[start : edit.start] + edit.text for start, edit in kept)
        + document.text[max(ends, default=0) :]
    )
    mentions = tuple(replace(m, spans=tuple(map(moved, m.spans))) for m in document.mentions)
    return document.replace(text=text, mentions=mentions, unlabelled=tuple(map(moved, document.unlabelled)))


def cut_out(document: Document, start: int, end: int) -> Document | None:
    """A stretch of a note with its labels, unless a mention or a link reaches out of it."""
    touching = [mention for mention in document.mentions if mention.start < end and start < mention.end]
    ids = {mention.id for mention in touching}
    relations = [relation for relation in document.relations if {relation.source, relation.target} & ids]
    is_cut = any(m.start < start or m.end > end for m in touching) or any({r.source, r.target} - ids for r in relations)
    if is_cut:
        return None
    part = document.replace(mentions=tuple(touching), relations=tuple(relations), unlabelled=())
    return edited_with(part.replace(text=document.text[:end]), [Edit(0, start, "")])


def strung(documents: Sequence[Document], leads: Sequence[str]) -> Document:
    """One note from several, each after its lead."""
    text, mentions, relations, unlabelled = "", [], [], []
    for number, (document, lead) in enumerate(zip(documents, leads, strict=True)):
        moved = edited_with(document, [Edit(0, 0, text + lead)])
        mentions += [replace(mention, id=f"{number}{mention.id}") for mention in moved.mentions]
        relations += [replace(r, source=f"{number}{r.source}", target=f"{number}{r.target}") for r in moved.relations]
        unlabelled += moved.unlabelled
        text = moved.text
    return documents[0].replace(
        text=text, mentions=tuple(mentions), relations=tuple(relations), unlabelled=tuple(unlabelled)
    )
