"""Read CoNLL columns: a token first and its tag last on each line, in IOB1, IOB2, BILOU, IOBES or BMES."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from anamnex.document import Document, Mention
from anamnex.errors import InputError
from anamnex.formats.annotation.sniffing import first_lines
from anamnex.formats.decoding import numbered_lines
from anamnex.formats.options import ReadOptions
from anamnex.synonyms import standard_label

DOCUMENT_START = "-DOCSTART-"

_TAG = re.compile(r"O|[BIMLEUS](?:[-_].+)?")
_PLAINLY_TAGGED = re.compile(rb"\S+(?:[ \t]+\S+){0,4}[ \t]+(?:O|[BIMLEUS]-\S+)")
_UNNAMED_LABEL = "entity"

# A line's number, token and tag.
_Row = tuple[int, str, str]


def recognises(path: Path) -> bool:
    """CoNLL is often saved as `.txt`."""
    if path.suffix.lower() != ".txt":
        return True
    lines = first_lines(path)
    return len(lines) > 8 and all(map(_PLAINLY_TAGGED.fullmatch, lines))


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    """Each `-DOCSTART-` opens a note. In a file that has none, each sentence is a note."""
    lines = numbered_lines(path, options.encoding)
    rows = [_row(number, line) for number, line in lines if not _is_comment(line)]
    has_starts = any(token == DOCUMENT_START for _, token, _ in rows)
    for is_start, group in groupby(rows, lambda row: row[1] == DOCUMENT_START):
        sentences = [list(part) for is_token, part in groupby(group, lambda row: bool(row[1] or row[2])) if is_token]
        if is_start or not sentences:
            continue
        for note in [sentences] if has_starts else [[sentence] for sentence in sentences]:
            try:
                yield _document(note, path)
            except InputError as error:
                yield error


def _is_comment(line: str) -> bool:
    return line.startswith("# ") and not _TAG.fullmatch(line.split()[-1])


def _row(number: int, line: str) -> _Row:
    # Only ASCII space parts columns: an ideographic space can be a token.
    cells = re.split(r"\t+" if "\t" in line.strip(" \t") else r"[ \t]+", line.strip(" \t"))
    if len(cells) == 1:
        is_tagged_space = line[:1] in (" ", "\t") and cells[0]
        return (number, " ", cells[0]) if is_tagged_space else (number, cells[0], "")
    return number, cells[0], cells[-1].strip()


def _document(sentences: list[list[_Row]], path: Path) -> Document:
    pieces: list[str] = []
    found: list[tuple[str, int, int]] = []
    length = 0
    for sentence in sentences:
        tokens = [token for _, token, _ in sentence]
        by_character = all(len(token) == 1 for token in tokens) and any(map(_is_wide, tokens))
        open_label = None
        for index, (number, token, tag) in enumerate(sentence):
            if not _TAG.fullmatch(tag):
                cause = "the last column is no tag. Write a token and then a tag such as O, B-problem or I-problem."
                raise InputError.at(path, cause, line=number)
            is_tight = by_character or _is_wide(tokens[index - 1][-1]) or _is_wide(token[0])
            gap = "\n" * bool(pieces) if index == 0 else "" if is_tight else " "
            pieces += [gap, token]
            start, length = length + len(gap), length + len(gap) + len(token)
            label = tag[2:] or _UNNAMED_LABEL
            if tag != "O":
                continues = tag[0] in "IMLE" and label == open_label
                found.append((label, found.pop()[1] if continues else start, length))
            open_label = label if tag[0] in "BIM" else None
    mentions = tuple(
        Mention(f"T{number}", label, ((start, end),)).with_context(context)
        for number, (tag, start, end) in enumerate(found, 1)
        for label, context in [standard_label(tag)]
    )
    return Document(text="".join(pieces), mentions=mentions).checked()


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")
