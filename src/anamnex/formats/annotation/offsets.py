"""Turn the offsets that other tools write into code points. Tools differ in how they count three things."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from anamnex.document import Document, Span, span_text
from anamnex.errors import InputError

Spans = tuple[Span, ...]

LINE_BREAK = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
SHIFTED = "most of its spans cut words in two, as if the text had changed after it was annotated"

_ASTRAL = "[\U00010000-\U0010ffff]"
# What a tool may count otherwise, the width that it then gives it, and how to say so.
_LINE_ENDS = (("\r\n", 1, "CRLF as one character"), ("(?<!\r)\n", 2, "line breaks as two characters"))
_UNITS = ((_ASTRAL, 2, "UTF-16 units"),)
_MARKS = ((r"\A", 1, "a byte order mark"),)


class Counting:
    """One way of counting through a text. The plain one has no `name`."""

    def __init__(self, text: str, rules: Sequence[tuple[str, int, str]] = ()) -> None:
        self.name = " and ".join(name for _, _, name in rules)
        self._ends: list[int] = []
        self._shifts = [0]
        for (start, end), width in sorted((m.span(), w) for rule, w, _ in rules for m in re.finditer(rule, text)):
            self._shifts.append(self._shifts[-1] + width - (end - start))
            self._ends.append(end + self._shifts[-1])

    def __call__(self, spans: Spans) -> Spans:
        return tuple((self._code_point(start), self._code_point(end)) for start, end in spans)

    def _code_point(self, offset: int) -> int:
        return offset - self._shifts[bisect_right(self._ends, offset)]


class Quoted(NamedTuple):
    spans: Spans
    text: str


def counting_by_quotes(text: str, quotes: Sequence[Quoted]) -> Counting:
    """The counting under which most spans hold the text that the file quotes for them."""
    return _best(_countings(text, _MARKS), lambda count: sum(not holds(text, count(s), q) for s, q in quotes))


def counting_by_edges(text: str, spans: Sequence[Span]) -> tuple[Counting, list[str]]:
    """Where no text is quoted: the counting that cuts the fewest words, and a warning if that is open to doubt."""

    def n_misfits(count: Counting) -> int:
        return sum(_n_bad_edges(text, *span) for span in count(tuple(spans)))

    best = _best(_countings(text, ()), n_misfits)
    if len(spans) > 1 and n_misfits(best) > len(spans):
        return best, [SHIFTED]
    if best.name:
        return best, [f"its offsets fit the words best when read as counting {best.name}, and were read so"]
    units = Counting(text, _UNITS)
    if units(tuple(spans)) != tuple(spans) and n_misfits(units) == n_misfits(best):
        return best, ["its offsets may count code points or UTF-16 units, and were read as code points"]
    return best, []


def holds(text: str, spans: Spans, quoted: str) -> bool:
    """Tools quote white space in their own ways, so it is not compared."""
    return all(end <= len(text) for _, end in spans) and _solid(span_text(text, spans)) == _solid(quoted)


def refuse_misquoted(document: Document, quotes: Sequence[str | None]) -> None:
    """`quotes` are the texts that a file gives for its mentions. Tools join fragments in many ways, so those pass."""
    for mention, quoted in zip(document.mentions, quotes, strict=True):
        if quoted and len(mention.spans) == 1 and _solid(mention.text.casefold()) != _solid(quoted.casefold()):
            raise InputError(
                f"the offsets of mention {mention.id} do not match its text. "
                "Count code points from 0, the end excluded, and CRLF as two."
            )


def joined_across(text: str, spans: Spans, is_no_gap: Callable[[str], bool]) -> Spans:
    """Join the fragments that a format had to cut a span into."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and joined[-1][1] <= start and is_no_gap(text[joined[-1][1] : start]):
            start = joined.pop()[0]
        joined.append((start, end))
    return tuple(joined)


def _countings(text: str, marks: Sequence[tuple[str, int, str]]) -> Iterator[Counting]:
    yield Counting(text)
    options = [[None, *(rule for rule in rules if re.search(rule[0], text))] for rules in (marks, _UNITS, _LINE_ENDS)]
    for choice in product(*options):
        if any(choice):
            yield Counting(text, [rule for rule in choice if rule])


def _best(countings: Iterator[Counting], n_misfits: Callable[[Counting], int]) -> Counting:
    tried = []
    for counting in countings:
        if not (n := n_misfits(counting)):
            return counting
        tried.append((n, counting))
    return min(tried, key=lambda pair: pair[0])[1]


def _n_bad_edges(text: str, start: int, end: int) -> int:
    if not 0 <= start < end <= len(text):
        return 4
    cuts = (text[edge - 1 : edge + 1] for edge in (start, end) if 0 < edge < len(text))
    return sum(pair.isascii() and pair.isalnum() for pair in cuts) + text[start].isspace() + text[end - 1].isspace()


def _solid(text: str) -> str:
    return "".join(text.split())
