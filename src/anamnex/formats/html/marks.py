"""A note's text as HTML, with its mentions marked.

Mentions may overlap, so the text is cut at every edge, and each piece names the mentions that cover it.
Tags are drawn by CSS from attributes: the element's text is the note and nothing else.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from html import escape
from itertools import islice, pairwise
from typing import NamedTuple

from anamnex.document import Span

# A piece names only its innermost mentions, so that the output stays linear however deep they lie.
_MAX_DEPTH = 6


class Mark(NamedTuple):
    """`style` is empty for an attribute. `links` are the places of an entity's attributes among the marks."""

    spans: tuple[Span, ...]
    style: str
    tag: str
    card: str
    links: Sequence[int] = ()


def text_html(text: str) -> str:
    # Browsers drop NUL.
    return escape(text).replace("\0", "\ufffd")


def marked_text(text: str, marks: Sequence[Mark]) -> str:
    """Spans may run past the end of the text, which is then the beginning of a longer note."""
    starting, ending = defaultdict(list), defaultdict(list)
    for number, mark in enumerate(marks):
        for start, end in mark.spans:
            if start < min(end, len(text)):
                starting[start].append((number, start, end))
                ending[min(end, len(text))].append((number, start, end))
    entities: OrderedDict[tuple[int, int, int], None] = OrderedDict()
    attributes = entities.copy()
    pieces = []
    for left, right in pairwise(sorted({0, len(text), *starting, *ending})):
        for span in sorted(starting.get(left, ()), key=lambda span: -span[2]):
            (entities if marks[span[0]].style else attributes)[span] = None
        covering = [[span[0] for span in islice(reversed(open_), _MAX_DEPTH)] for open_ in (entities, attributes)]
        pieces.append(_piece(text[left:right], marks, *covering))
        for span in sorted(ending.get(right, ()), key=lambda span: (bool(marks[span[0]].style), -span[1])):
            mark = marks[span[0]]
            (entities if mark.style else attributes).pop(span, None)
            if mark.tag:
                pieces.append(_tag(span[0], mark, is_last=span[1:] == mark.spans[-1]))
    return "".join(pieces)


def _piece(text: str, marks: Sequence[Mark], entities: list[int], attributes: list[int]) -> str:
    if not (numbers := entities + attributes):
        return text_html(text)
    top = marks[numbers[0]]
    classes = [f"entity {top.style}"] * bool(entities) + ["deep"] * (len(entities) > 1) + ["cue"] * bool(attributes)
    return (
        f'<span class="{" ".join(classes)}" data-marks="{" ".join(map(str, numbers))}" '
        f'title="{text_html(top.card)}">{text_html(text)}</span>'
    )


def _tag(number: int, mark: Mark, *, is_last: bool) -> str:
    """The label after a span. The earlier parts of a mention with gaps show only that it goes on."""
    classes = f"tag {mark.style or 'of'}"
    if not is_last:
        short = text_html(mark.tag.partition(" ")[0])
        return f'<span class="{classes}" data-marks="{number}" data-tag="{short}…"></span>'
    focus = f' tabindex="0" data-links="{" ".join(map(str, mark.links))}"' if mark.style else ""
    return (
        f'<span class="{classes}" data-marks="{number}" data-tag="{text_html(mark.tag)}" '
        f'title="{text_html(mark.card)}"{focus}></span>'
    )
