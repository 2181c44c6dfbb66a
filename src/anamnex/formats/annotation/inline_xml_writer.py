"""Write notes as XML with their mentions tagged in the text, and their links and codes as empty elements."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from xml.sax.saxutils import escape, quoteattr

from anamnex.document import Document, Mention
from anamnex.formats.annotation.inline_xml import MEDNER_TAGS, MENTION_TAG, TEXT_TAG
from anamnex.formats.annotation.losses import count_unheld
from anamnex.formats.annotation.unmarked import marked
from anamnex.formats.writer import Writer

_HELD = ("relations", "context values", "codes", "language tags")
_LETTERS = "A-Za-z_\u3041-\u3094\u30a1-\u30fa\u4e00-\u9fa5"
_NAME = re.compile(f"(?!xml)[{_LETTERS}][-.0-9\u30fc{_LETTERS}]*")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RESERVED_TAGS = {*MEDNER_TAGS, "P", "N", MENTION_TAG}


class InlineXmlWriter(Writer):
    def header(self) -> bytes:
        return b'<?xml version="1.0" encoding="utf-8"?>\n<root>\n<articles>\n'

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        records = []
        for document in documents:
            count_unheld(document, losses, held=_HELD)
            # A space keeps every offset.
            article, n_replaced = _FORBIDDEN.subn(" ", "".join(_article(document, losses)))
            losses["control characters"] += n_replaced
            records.append(article.encode())
        return records

    def footer(self) -> bytes:
        return b"</articles>\n</root>\n"


def _article(document: Document, losses: Counter[str]) -> Iterator[str]:
    yield f"<article{_attributes({'id': document.id, 'lang': document.lang})}>"
    yield from _tagged_text(document, losses)
    for relation in document.relations:
        ends = {"source": relation.source, "target": relation.target}
        yield f"<relation{_attributes({'label': relation.label} | ends)}/>"
    for mention in document.mentions:
        for code in mention.codes:
            values = {"mention": mention.id, "system": code.system, "code": code.code, "name": code.name}
            yield f"<code{_attributes(values)}/>"
    yield "</article>\n"


def _tagged_text(document: Document, losses: Counter[str]) -> Iterator[str]:
    """Tags must nest, so a span that outlasts the one around it is closed and opened again under the same id."""
    starting = defaultdict(list)
    for mention in document.mentions:
        tags = _tags(mention, losses)
        for start, end in mention.spans:
            starting[start].append((end, *tags))
    ends = Counter(end for mention in document.mentions for _, end in mention.spans)
    stack: list[tuple[int, str, str]] = []
    position = 0
    for edge in sorted({*starting, *ends, len(document.text)}):
        yield escape(document.text[position:edge], {"\r": "&#13;"})
        position, opening = edge, starting[edge]
        while ends[edge]:
            span = stack.pop()
            yield span[2]
            if span[0] == edge:
                ends[edge] -= 1
            else:
                opening.append(span)
        for span in sorted(opening, key=lambda span: -span[0]):
            stack.append(span)
            yield span[1]


def _tags(mention: Mention, losses: Counter[str]) -> tuple[str, str]:
    is_plain = (
        _NAME.fullmatch(mention.label) and mention.label not in _RESERVED_TAGS and mention.label.lower() != TEXT_TAG
    )
    tag, context = mention.label if is_plain else MENTION_TAG, marked(mention.context)
    fields = {name: v for name, v in context.items() if _NAME.fullmatch(name) and name not in ("id", "label")}
    losses["context values"] += len(context) - len(fields)
    return (
        f"<{tag}{_attributes({'id': mention.id, 'label': None if is_plain else mention.label} | fields)}>",
        f"</{tag}>",
    )


def _attributes(values: Mapping[str, str | None]) -> str:
    return "".join(f" {name}={quoteattr(value)}" for name, value in values.items() if value is not None)
