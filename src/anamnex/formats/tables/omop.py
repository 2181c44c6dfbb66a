"""The NOTE_NLP table of OMOP CDM 5.4, as CSV."""

import datetime
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from typing import Any

import msgspec

from anamnex.document import Document
from anamnex.formats.claims import Claims
from anamnex.formats.tables.delimited import CsvWriter
from anamnex.formats.tables.rows import COLUMNS, finding_rows
from anamnex.formats.tables.sheets import cell_text
from anamnex.formats.writer import PackedWriter, WriteOptions

HEADER = (
    "note_nlp_id,note_id,section_concept_id,snippet,offset,lexical_variant,note_nlp_concept_id,"
    "note_nlp_source_concept_id,nlp_system,nlp_date,nlp_datetime,term_exists,term_temporal,term_modifiers"
)
MAX_INTEGER = 2**31 - 1

# Counted in UTF-8 bytes, as some databases do, and one short to leave room for the apostrophe before a formula.
_TEXT_BYTES, _TEMPORAL_BYTES, _MODIFIERS_BYTES = 249, 49, 2000
_VALUE_BYTES = 500
_NO_CONCEPT = 0
_RENUMBERED = "ids that note_id cannot hold (their rows have a negative note_id, and term_modifiers the id)"
_INTEGER = re.compile(r"0*([0-9]{1,10})")
_ESCAPED = re.compile(r"[%;=\x00-\x1f]")
_COLUMNS_OF_THEIR_OWN = {"note_id", "text", "subject", "temporality", "affirmed", "sentence", "start", "error"}
_MODIFIERS = [name for name in COLUMNS if name not in _COLUMNS_OF_THEIR_OWN]


class OmopWriter(PackedWriter):
    """Rows get their numbers when they are packed, since only then is it known which note ids are free."""

    def __init__(self, options: WriteOptions | None = None) -> None:
        super().__init__(options)
        self._csv = CsvWriter()
        now = datetime.datetime.now()
        self._run = (f"anamnex {version('anamnex')}", f"{now:%Y-%m-%d}", f"{now:%Y-%m-%d %H:%M:%S}")

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        records = []
        for document, rows in zip(documents, finding_rows(documents), strict=True):
            findings = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
            cells = [self._cells(document, finding, losses) for finding in findings if finding["label"] is not None]
            if cells and _as_integer(document.id) is None:
                losses[_RENUMBERED] += 1
            records.append(msgspec.msgpack.encode((document.id, b"".join(self._csv.render_rows(cells, losses)))))
        return records

    def pack(self, records: Iterable[bytes], path: Path) -> None:
        with closing(Claims()) as claims, path.open("wb") as file:
            # Plain integers go first, so that "007" cannot take the number of "7".
            for note_id, _ in map(msgspec.msgpack.decode, records):
                if str(_as_integer(note_id)) == note_id:
                    _note_number(note_id, claims)
            file.write(f"{HEADER}\r\n".encode())
            row_numbers = count(1)
            for note_id, rows in map(msgspec.msgpack.decode, records):
                number = _note_number(note_id, claims)
                file.writelines(b"%d,%d,%b\r\n" % (next(row_numbers), number, row) for row in rows.splitlines())

    def _cells(self, document: Document, finding: dict[str, Any], losses: Counter[str]) -> tuple[Any, ...]:
        """The columns after `note_id`. None holds a line break."""
        words = " ".join(finding["text"].split()) or "?"
        if len(words.encode()) > _TEXT_BYTES:
            losses["ends of terms too long for lexical_variant"] += 1
        return (
            _NO_CONCEPT, _snippet(document.text, finding), finding["start"], _clipped(words, _TEXT_BYTES),
            _NO_CONCEPT, _NO_CONCEPT, *self._run, "Y" if finding["affirmed"] else "N",
            _clipped(" ".join((finding["temporality"] or "").split()), _TEMPORAL_BYTES), _modifiers(finding, losses),
        )  # fmt: skip


def _note_number(note_id: str, claims: Claims) -> int:
    """An integer that is this note id's alone."""
    own = _as_integer(note_id)
    return next(n for n in chain([] if own is None else [own], _stand_ins(note_id)) if claims.claim(n, hash(note_id)))


def _as_integer(note_id: str) -> int | None:
    digits = _INTEGER.fullmatch(note_id)
    return int(digits[1]) if digits and int(digits[1]) <= MAX_INTEGER else None


def _stand_ins(note_id: str) -> Iterator[int]:
    """Numbers that depend on the id alone. They are negative, so that none joins to someone else's row of NOTE."""
    digest = note_id.encode()
    while True:
        digest = hashlib.sha256(digest).digest()
        yield -1 - int.from_bytes(digest[:8]) % MAX_INTEGER


def _snippet(text: str, finding: dict[str, Any]) -> str:
    """The sentence or, where that is too long, the words on both sides of the term."""
    if len(finding["sentence"].encode()) <= _TEXT_BYTES:
        return finding["sentence"]
    start, end = finding["start"], finding["end"]
    room = max(0, _TEXT_BYTES - len(text[start : min(end, start + _TEXT_BYTES)].encode())) // 2
    before = _clipped(text[max(0, start - room) : start][::-1], room)[::-1]
    return _clipped(" ".join((before + text[start : start + _TEXT_BYTES]).split()), _TEXT_BYTES)


def _modifiers(finding: dict[str, Any], losses: Counter[str]) -> str:
    assertion = finding["assertion"]
    pairs = {
        "Negation": assertion == "absent",
        "Subject": finding["subject"] or "patient",
        "Conditional": assertion == "conditional",
        "Uncertain": assertion == "possible",
        "Note_id": finding["note_id"],
    } | {name.capitalize(): finding[name] for name in _MODIFIERS if finding[name] is not None}
    kept, room = [], _MODIFIERS_BYTES + 1
    for name, value in pairs.items():
        words = str(value).lower() if isinstance(value, bool) else cell_text(value)
        short = _clipped(words, _VALUE_BYTES)
        pair = f"{name}={_ESCAPED.sub(lambda match: f'%{ord(match[0]):02X}', short)}"
        if fits := (size := len(pair.encode()) + 1) <= room:
            kept.append(pair)
            room -= size
        if short != words or not fits:
            losses["ends of values too long for term_modifiers"] += 1
    return ";".join(kept)


def _clipped(text: str, n_bytes: int) -> str:
    return text if 4 * len(text) <= n_bytes else text[:n_bytes].encode()[:n_bytes].decode(errors="ignore")
