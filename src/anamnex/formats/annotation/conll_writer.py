"""Write one token and its IOB2 tag a line, with a blank line after each sentence."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from anamnex.document import Document, Mention
from anamnex.formats.annotation.conll import DOCUMENT_START
from anamnex.formats.annotation.losses import count_unheld
from anamnex.formats.writer import Writer
from anamnex.labels import ATTRIBUTE_LABELS
from anamnex.text.sentences import SENTENCE_BREAK, find_breaks
from anamnex.text.tokens import tokenize


class ConllWriter(Writer):
    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        for document in documents:
            count_unheld(document, losses, held=())
        losses["notes' ids and spacing"] += len(documents)
        return ["".join(_lines(document, losses)).encode() for document in documents]


def _lines(document: Document, losses: Counter[str]) -> Iterator[str]:
    mentions = _flat(document, losses)
    starts = [mention.start for mention in mentions]
    edges = sorted({edge for mention in mentions for edge in mention.spans[0]})
    tokens = tokenize([document.text])
    opens_sentence = find_breaks(tokens).kinds == SENTENCE_BREAK
    written, previous = set(), None
    yield f"{DOCUMENT_START}\tO\n"
    for first, last, opens in zip(tokens.starts.tolist(), tokens.ends.tolist(), opens_sentence.tolist(), strict=True):
        # A mention that begins or ends inside a word cuts it.
        cuts = edges[bisect_right(edges, first) : bisect_right(edges, last - 1)]
        for start, end in pairwise([first, *cuts, last]):
            index = bisect_right(starts, start) - 1
            mention = mentions[index] if index >= 0 and start < mentions[index].end else None
            continues = mention is not None and mention is previous
            tag = "O"
            if mention:
                tag = ("I-" if continues else "B-") + re.sub(r"\s", "_", mention.label)
                written.add(index)
            yield "\n" * (opens and start == first and not continues) + f"{document.text[start:end]}\t{tag}\n"
            previous = mention
    losses["mentions of white space alone"] += len(mentions) - len(written)
    yield "\n"


def _flat(document: Document, losses: Counter[str]) -> list[Mention]:
    """The mentions that one row of tags can hold, in order. Entities choose first, and then the longer."""
    taken, kept = bytearray(len(document.text)), []
    for mention in sorted(document.mentions, key=lambda m: (m.label in ATTRIBUTE_LABELS, m.start - m.end)):
        if len(mention.spans) > 1:
            losses["discontinuous mentions"] += 1
        elif any(taken[mention.start : mention.end]):
            losses["overlapping mentions"] += 1
        else:
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)
