"""Read PubTator, the format of the NCBI disease and BC5CDR corpora: a title, an abstract, and a mention a line."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from anamnex.document import Code, Document, Mention
from anamnex.errors import InputError
from anamnex.formats.annotation.offsets import holds
from anamnex.formats.annotation.remarks import remarks
from anamnex.formats.annotation.sniffing import first_lines
from anamnex.formats.decoding import numbered_lines
from anamnex.formats.options import ReadOptions

_PASSAGE = re.compile(r"([\w.-]+)\|[ta]\|(.*)")
_MENTION = re.compile(r"[\w.-]+\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)(?:\t([^\t]*).*)?")
_CONCEPT_RELATION = re.compile(r"[\w.-]+\t[A-Za-z]\w*\t.+")


def recognises(path: Path) -> bool:
    return path.suffix.lower() != ".txt" or any(re.match(rb"\d+\|t\|", line) for line in first_lines(path)[:1])


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    lines = numbered_lines(path, options.encoding)
    for is_record, record in groupby(lines, lambda line: bool(line[1].strip())):
        try:
            if is_record:
                yield _document(list(record), path)
        except InputError as error:
            yield error


def _document(lines: list[tuple[int, str]], path: Path) -> Document:
    passages = [match for _, line in lines if (match := _PASSAGE.fullmatch(line))]
    if len({passage[1] for passage in passages}) != 1:
        cause = "this is not one article. Begin each with ID|t|title, after a blank line."
        raise InputError.at(path, cause, line=lines[0][0])
    text = " ".join(passage[2] for passage in passages)
    mentions: list[Mention] = []
    warnings = []
    for number, line in lines:
        if match := _MENTION.fullmatch(line):
            start, end, quoted, label, concepts = match.groups("")
            spans = ((int(start), int(end)),)
            # The corpora blank out quotation marks in the quoted text.
            if int(start) >= int(end) or not (
                holds(text, spans, quoted) or holds(text.replace('"', " "), spans, quoted)
            ):
                raise InputError.at(path, "the offsets do not match the quoted text. Mend them.", line=number)
            codes = tuple(_code(concept) for concept in re.findall(r"[^|+\s]+", concepts) if concept != "-1")
            mentions.append(Mention(f"T{len(mentions) + 1}", label, spans, codes=codes))
        elif _CONCEPT_RELATION.fullmatch(line):
            warnings.append(f"line {number} links concepts, not mentions, and was left out")
        elif not _PASSAGE.fullmatch(line):
            cause = "this is no PubTator line. Part a mention's id, start, end, text and type with tabs."
            raise InputError.at(path, cause, line=number)
    return Document(id=passages[0][1], text=text, mentions=tuple(mentions), meta=remarks(warnings)).checked()


def _code(concept: str) -> Code:
    system, _, code = concept.rpartition(":")
    return Code(system or ("MESH" if re.fullmatch(r"[CD]\d{6,9}", code) else "PubTator"), code)
