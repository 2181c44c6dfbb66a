"""Read the `.pipe` files of SemEval-2015 Task 14 as the joint paper does.

Each cue becomes an attribute mention linked to its disorder, and a record is split at its blank lines.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from anamnex.document import Code, Document, Mention, Relation
from anamnex.errors import InputError
from anamnex.formats.annotation.companions import text_beside
from anamnex.formats.annotation.offsets import SHIFTED, Spans, counting_by_edges
from anamnex.formats.annotation.remarks import remarks
from anamnex.formats.decoding import numbered_lines, read_text
from anamnex.formats.options import ReadOptions
from anamnex.synonyms import standard_context

# After the file name, spans and CUI come a value and a cue for each of these.
_SLOTS = ("negation", "subject", "uncertain", "change", "severity", "conditional", "generic", "body")
_FLAG_SLOTS = ("negation", "uncertain", "conditional", "generic")
_SUBJECTS = {"patient": "patient", "null": "patient", "family_member": "family"}
_N_FIELDS = 3 + 2 * len(_SLOTS)
_SPANS = re.compile(r"\d{1,12}-\d{1,12}(?:,\d{1,12}-\d{1,12})*")
_BLANK_LINES = re.compile(r"(?>\r\n|\r|\n)(?:[ \t]*(?>\r\n|\r|\n))+")


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    text = read_text(text_beside(path), options.encoding)
    lines = numbered_lines(path, options.encoding)
    rows = {number: [cell.strip().lstrip("*") for cell in line.split("|")] for number, line in lines if line.strip()}
    places = {number: _places(cells, path, number) for number, cells in rows.items()}
    count, warnings = counting_by_edges(text, [span for row in places.values() for spans in row for span in spans])
    if SHIFTED in warnings:
        raise InputError.at(path, f"{SHIFTED}. Restore the text, or mend the offsets.")
    mentions: list[Mention] = []
    cue_ids: dict[tuple[str, Spans], str] = {}
    relations = []
    for number, cells in rows.items():
        disorder, *cues = map(count, places[number])
        if not all(0 <= start < end <= len(text) for spans in (disorder, *cues) for start, end in spans):
            cause = f"offsets are empty or outside the text ({len(text):,} characters). Mend them."
            raise InputError.at(path, cause, line=number)
        values, target = dict(zip(_SLOTS, cells[3::2], strict=False)), f"T{len(mentions) + 1}"
        mentions.append(Mention(target, "problem", disorder, codes=_codes(cells[2])).with_context(_context(values)))
        for label, spans in zip(_SLOTS, cues, strict=True):
            if spans and (label, spans) not in cue_ids:
                cue_ids[label, spans] = f"T{len(mentions) + 1}"
                codes = _codes(values[label]) if label == "body" else ()
                mentions.append(Mention(cue_ids[label, spans], label, spans, codes=codes))
            if spans:
                relations.append(Relation("attrOf", cue_ids[label, spans], target))
    record = Document(text=text, mentions=tuple(mentions), relations=tuple(relations)).checked()
    for number, paragraph in enumerate(_paragraphs(record), 1):
        doubts = remarks(warnings if number == 1 else ())
        yield paragraph.replace(id=f"{path.stem}:{number}", meta={"record": path.stem} | paragraph.meta | doubts)


def _places(cells: list[str], path: Path, number: int) -> list[Spans]:
    """The spans of the disorder, and of each slot's cue."""
    written = [cell.replace(" ", "") for cell in cells[1:2] + cells[4:_N_FIELDS:2]]
    if len(cells) < _N_FIELDS or not _SPANS.fullmatch(written[0]) or not all(map(_is_spans_or_null, written)):
        cause = f"a line needs {_N_FIELDS} fields parted by |, with spans as 12-20 or 12-20,25-31 and null for no cue."
        raise InputError.at(path, f"{cause} Mend or remove it.", line=number)
    return [tuple((int(start), int(end)) for start, end in re.findall(r"(\d+)-(\d+)", cell)) for cell in written]


def _is_spans_or_null(cell: str) -> bool:
    return cell.lower() in ("null", "") or _SPANS.fullmatch(cell) is not None


def _codes(cell: str) -> tuple[Code, ...]:
    return tuple(Code("UMLS", cui) for cui in re.findall(r"C\d{7}", cell))


def _context(values: dict[str, str]) -> dict[str, str]:
    flags = [(name, values[name]) for name in _FLAG_SLOTS if values[name].lower() in ("yes", "true")]
    subject = _SUBJECTS.get(values["subject"].lower(), "other")
    own = {"course": values["change"].lower(), "severity": values["severity"].lower()}
    return {"assertion": "present", "subject": subject} | standard_context(flags) | own


def _paragraphs(record: Document) -> Iterator[Document]:
    """Split at each run of blank lines that no mention or link reaches across."""
    by_id, is_held = {mention.id: mention for mention in record.mentions}, bytearray(len(record.text) + 1)
    for group in [*([m] for m in record.mentions), *([by_id[r.source], by_id[r.target]] for r in record.relations)]:
        start, end = min(mention.start for mention in group), max(mention.end for mention in group)
        is_held[start + 1 : end] = b"\1" * (end - start - 1)
    starts = [0, *(match.end() for match in _BLANK_LINES.finditer(record.text) if not is_held[match.end()])]
    mentions, relations = defaultdict(list), defaultdict(list)
    for mention in record.mentions:
        mentions[bisect_right(starts, mention.start) - 1].append(mention)
    for relation in record.relations:
        relations[bisect_right(starts, by_id[relation.target].start) - 1].append(relation)
    for index, (start, end) in enumerate(pairwise([*starts, len(record.text)])):
        moved = tuple(replace(m, spans=tuple((a - start, b - start) for a, b in m.spans)) for m in mentions[index])
        if (text := record.text[start:end]).strip() or moved:
            yield Document(text=text, mentions=moved, relations=tuple(relations[index]), meta={"offset": start})
