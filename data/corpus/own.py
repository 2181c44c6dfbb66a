"""Our own corpus, split by a hash of each note's id. `python -m data.corpus.own FOLDER` writes it as JSONL."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anamnex.document import Document
from anamnex.formats.writing import write_documents
from anamnex.text.language import LANGUAGES
from data.corpus.markup import parse_note, split_notes
from data.corpus.standoff import restore

DATA = Path(__file__).parents[1]
PARTS = ("train", "dev", "test")


def read_notes(path: Path, lang: str) -> list[Document]:
    notes = split_notes(path.read_text(encoding="utf-8"))
    return [Document.from_dict(parse_note(body) | {"id": note_id, "lang": lang}) for note_id, body in notes]


def written_notes(lang: str, folder: str = "notes") -> list[Document]:
    return [note for path in sorted((DATA / folder / lang).glob("*.txt")) for note in read_notes(path, lang)]


def standoff_records(lang: str) -> Iterator[dict[str, Any]]:
    for path in sorted((DATA / "labels" / lang).glob("*.jsonl")):
        yield from map(json.loads, path.read_text(encoding="utf-8").splitlines())


def part_of(note_id: str) -> str:
    # The id of a public text ends in where our stretch of it starts; stretches of one document stay together.
    return {0: "dev", 1: "test"}.get(zlib.crc32(note_id.rsplit(":", 1)[0].encode()) % 10, "train")


def load(lang: str) -> dict[str, list[Document]]:
    labelled = [Document.from_dict(restore(record) | {"lang": lang}) for record in standoff_records(lang)]
    documents = written_notes(lang) + labelled
    return {part: [document for document in documents if part_of(document.id) == part] for part in PARTS}


if __name__ == "__main__":
    for language in LANGUAGES:
        folder = Path(sys.argv[1]) / language
        folder.mkdir(parents=True, exist_ok=True)
        for name, part in load(language).items():
            write_documents(part, folder / f"{name}.jsonl")
            n_words, n_characters = sum(len(d.text.split()) for d in part), sum(len(d.text) for d in part)
            print(f"{language} {name}: {len(part)} notes, {n_words} words, {n_characters} characters")
