"""Requests that bring notes as JSON."""

from typing import Any

from fastapi import HTTPException

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.json_values import load_json
from anamnex.formats.jsonl import to_document
from anamnex.formats.options import ReadOptions
from anamnex.runtime.extractor import Extractor

MAX_BATCH_NOTES = 10_000


def extract_note(extractor: Extractor, body: bytes, *, keep_mentions: bool) -> bytes:
    [document] = extractor.pipe([_note(_json(body), keep_mentions)], keep_mentions=keep_mentions, errors="keep")
    if document.error:
        raise InputError(document.error)
    return document.to_json()


def extract_batch(extractor: Extractor, body: bytes, *, keep_mentions: bool) -> bytes:
    batch = _json(body)
    records = batch.get("notes") if isinstance(batch, dict) else batch
    if not isinstance(records, list):
        raise InputError('this is not a batch. Send {"notes": [{"text": "..."}, ...]}.')
    if len(records) > MAX_BATCH_NOTES:
        raise HTTPException(413, f"The batch has over {MAX_BATCH_NOTES:,} notes. Split it.")
    notes = []
    for number, record in enumerate(records, 1):
        try:
            notes.append(_note({"text": record} if isinstance(record, str | None) else record, keep_mentions))
        except InputError as error:
            raise InputError.at(f"note {number}", str(error)) from None
    documents = extractor.pipe(notes, keep_mentions=keep_mentions, errors="keep")
    return b'{"documents":[%b]}' % b",".join(document.to_json() for document in documents)


def _json(body: bytes) -> Any:
    try:
        return load_json(body.decode("utf-8-sig"))
    except UnicodeError:
        raise InputError("the request is not UTF-8. Send JSON as UTF-8, or a file to /extract/file.") from None


def _note(record: Any, keep_mentions: bool) -> Document:
    if not isinstance(record, dict) or "text" not in record:
        raise InputError('"text" is missing. Write each note as {"text": "..."}.')
    return to_document(record, ReadOptions(text_column="text", annotations=keep_mentions))
