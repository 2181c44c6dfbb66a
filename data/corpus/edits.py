"""Change a document's text and keep its labels on their words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import msgspec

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
    mentions = tuple(msgspec.structs.replace(m, spans=tuple(map(moved, m.spans))) for m in document.mentions)
    return document.replace(text=text, mentions=mentions, unlabelled=tuple(map(moved, document.unlabelled)))
