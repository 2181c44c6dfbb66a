"""Read brat's standoff format: a `.ann` file beside each `.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from anamnex.document import Code, Document, Mention, Relation, span_text
from anamnex.errors import InputError
from anamnex.formats.annotation.companions import text_beside
from anamnex.formats.annotation.offsets import LINE_BREAK, Quoted, Spans, counting_by_quotes, holds, joined_across
from anamnex.formats.annotation.remarks import remarks
from anamnex.formats.decoding import numbered_lines, read_text
from anamnex.formats.options import ReadOptions
from anamnex.synonyms import FLAG, standard_context

_SPAN = r"\d{1,12} +\d{1,12}"
_ARGUMENT = r"\S+:[^\s:]+"
# By first letter: the part between the id and the free text, and an example for messages.
_RECORDS = {
    "T": (re.compile(rf"\S+ +{_SPAN}(?: *; *{_SPAN})*"), "T1<tab>problem 0 5<tab>fever"),
    "E": (re.compile(rf"{_ARGUMENT}(?: +{_ARGUMENT})*"), "E1<tab>problem:T1 Site:T2"),
    "R": (re.compile(rf"\S+ +{_ARGUMENT} +{_ARGUMENT}"), "R1<tab>attrOf Arg1:T2 Arg2:T1"),
    "A": (re.compile(r"\S+ +\S+(?: +\S.*)?"), "A1<tab>assertion T1 absent"),
    "M": (re.compile(r"\S+ +\S+(?: +\S.*)?"), "M1<tab>Negation E1"),
    "N": (re.compile(r"\S+ +\S+ +[^\s:]+:\S+"), "N1<tab>Reference T1 ICD-10:R50.9<tab>Fever"),
    "*": (re.compile(r"\S+(?: +\S+)+"), "*<tab>Equiv T1 T2"),
    "#": (re.compile(r"\S+ +\S+"), "#1<tab>AnnotatorNotes T1<tab>a comment"),
}


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    text = read_text(text_beside(path), options.encoding)
    yield _Annotations(path, text, numbered_lines(path, options.encoding)).document()


def is_line_wrap(gap: str) -> bool:
    """brat cuts a span into fragments at each line break."""
    return gap.isspace() and LINE_BREAK.search(gap) is not None


class _Annotations:
    def __init__(self, path: Path, text: str, lines: Iterator[tuple[int, str]]) -> None:
        self._path, self._text = path, text
        self._warnings: list[str] = []
        self._lines: dict[str, int] = {}
        self._records: dict[str, list[tuple[str, list[str], str]]] = defaultdict(list)
        for number, line in lines:
            if line.strip():
                self._parse(line, number)
        # An event stands for its trigger.
        self._mention_ids = {name: name for name, _, _ in self._records["T"]}
        for name, (trigger, *_), _ in self._records["E"]:
            self._mention_ids[name] = self._mention(trigger.rpartition(":")[2], name)

    def document(self) -> Document:
        marks, codes = defaultdict(list), defaultdict(list)
        for name, (field, target, *value), _ in self._records["A"] + self._records["M"]:
            if target.startswith("R") and target in self._lines:
                self._warnings.append(f"{name} is an attribute of a relation, and was left out")
            else:
                marks[self._mention(target, name)].append((field, " ".join(value) or FLAG))
        for name, (_, target, reference), term in self._records["N"]:
            system, _, code = reference.partition(":")
            codes[self._mention(target, name)].append(Code(system, code, term or None))
        comments = defaultdict(list)
        for _, (_, target), comment in self._records["#"]:
            comments[self._mention_ids.get(target, target)].append(comment)
        mentions = tuple(
            Mention(name, words[0], spans, codes=tuple(codes[name])).with_context(standard_context(marks[name]))
            for (name, words, _), spans in zip(self._records["T"], self._spans(), strict=True)
        )
        meta = remarks(self._warnings, {target: " ".join(parts) for target, parts in comments.items()})
        relations = tuple(dict.fromkeys(self._relations()))
        return Document(
            id=self._path.stem, text=self._text, mentions=mentions, relations=relations, meta=meta
        ).checked()

    def _parse(self, line: str, number: int) -> None:
        name, body, rest = [*line.lstrip().split("\t", 2), "", ""][:3]
        kind = name[0]
        if kind not in _RECORDS or not re.fullmatch(r"[\w*#.-]{1,40}", name):
            cause = "this is no brat record. Begin it with an id such as T1 and a tab, and keep it on one line."
            raise InputError.at(self._path, cause, line=number)
        pattern, example = _RECORDS[kind]
        if not pattern.fullmatch(body.strip()):
            raise InputError.at(self._path, f"the record is malformed. Write it as: {example}", line=number)
        if kind == "*":
            name = f"*{number}"
        if name in self._lines and kind in "TE":
            cause = f"the id {name} is also on line {self._lines[name]}. Give each its own."
            raise InputError.at(self._path, cause, line=number)
        self._lines[name] = number
        self._records[kind].append((name, body.split(), rest.strip()))

    def _mention(self, target: str, user: str) -> str:
        if target not in self._mention_ids:
            shown = target if re.fullmatch(r"[A-Z]\d{1,9}", target) else "an id"
            cause = f"it points at {shown}, which is no mention or event in this file. Add it, or remove the line."
            raise InputError.at(self._path, cause, line=self._lines[user])
        return self._mention_ids[target]

    def _relations(self) -> Iterator[Relation]:
        for name, (label, *arguments), _ in self._records["R"]:
            ordered = arguments[::-1] if arguments[1].startswith("Arg1:") else arguments
            source, target = (self._mention(argument.rpartition(":")[2], name) for argument in ordered)
            yield Relation(label, source, target)
        for name, (_, *arguments), _ in self._records["E"]:
            for role, _, filler in (argument.rpartition(":") for argument in arguments):
                # A role that is filled twice is numbered: Theme, Theme2.
                yield Relation(role.rstrip("0123456789") or role, self._mention(filler, name), self._mention_ids[name])
        for name, (label, *members), _ in self._records["*"]:
            yield from (Relation(label, a, b) for a, b in pairwise(self._mention(member, name) for member in members))

    def _spans(self) -> Iterator[Spans]:
        written = [Quoted(_parse_spans(words[1:]), quoted) for _, words, quoted in self._records["T"]]
        count = counting_by_quotes(self._text, [quote for quote in written if quote.text])
        for (name, _, _), (offsets, quoted) in zip(self._records["T"], written, strict=True):
            spans = count(offsets)
            if not all(0 <= start < end <= len(self._text) for start, end in spans):
                cause = f"the offsets of {name} are empty or outside the text ({len(self._text):,} characters)."
                raise self._misfit(name, cause)
            if quoted and not holds(self._text, spans, quoted):
                if not _is_anchored(span_text(self._text, spans), quoted):
                    raise self._misfit(name, f"the offsets of {name} do not match its quoted text.")
                self._warnings.append(
                    f"{name}, on line {self._lines[name]}, matches only part of its quoted text. Its offsets were kept"
                )
            yield joined_across(self._text, spans, is_line_wrap)

    def _misfit(self, name: str, cause: str) -> InputError:
        remedy = "Restore the text that was annotated, mend the offsets, or give --encoding."
        return InputError.at(self._path, f"{cause} {remedy}", line=self._lines[name])


def _parse_spans(words: list[str]) -> Spans:
    numbers = [int(number) for number in " ".join(words).replace(";", " ").split()]
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def _is_anchored(found: str, quoted: str) -> bool:
    """A quote that was cut short or retouched still begins or ends as the span does. A shifted span does neither."""
    ours, theirs = found.split(), quoted.split()
    return min(len(ours), len(theirs)) > 2 and (ours[:2] == theirs[:2] or ours[-2:] == theirs[-2:])
