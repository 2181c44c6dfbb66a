"""Findings as a table for a person to read."""

import io
import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from anamnex.cli.notices import printable
from anamnex.document import Document, Entity
from anamnex.formats.status import ATTRIBUTE_NAMES, TYPE_NAMES, assertion_of, status_words
from anamnex.formats.writer import WriteOptions, Writer

_STYLES = {"absent": "red", "possible": "yellow", "allergen": "magenta"}
_FILE_WIDTH = 120


class TerminalWriter(Writer):
    def __init__(self, options: WriteOptions) -> None:
        super().__init__(options)
        is_terminal = not options.to_file and sys.stdout.isatty()
        self._width = shutil.get_terminal_size().columns if is_terminal else _FILE_WIDTH
        self._has_colour = is_terminal and not os.environ.get("NO_COLOR")

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        return [self._note(document).encode() for document in documents]

    def join(self, records: list[bytes], n_before: int) -> bytes:
        return b"\n" * bool(n_before) + b"\n".join(records)

    def _note(self, document: Document) -> str:
        page = io.StringIO()
        console = Console(file=page, width=self._width, color_system="standard" if self._has_colour else None)
        entities = sorted(document.entities, key=lambda entity: entity.spans)
        title = f"Note {printable(document.id)} ({document.lang})"
        console.print(Text(title if entities else f"{title}: nothing found", "bold"))
        if entities:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for name in ("Entity", "Type", "Status", "Details", "ICD-10"):
                table.add_column(name, overflow="fold")
            for entity in entities:
                # Text objects, since Rich would take a note's brackets for markup.
                words = Text(printable(entity.text), "bold")
                kind = Text(printable(TYPE_NAMES.get(entity.label, entity.label)))
                table.add_row(words, kind, _status(entity), _details(entity), _code(entity))
            console.print(table)
        return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def _status(entity: Entity) -> Text:
    style = "green" if entity.affirmed else _STYLES.get(assertion_of(entity), "cyan")
    return Text(printable(status_words(entity)), style)


def _details(entity: Entity) -> Text:
    details: dict[str, list[str]] = {}
    for attribute in sorted(entity.attributes, key=lambda attribute: attribute.spans):
        details.setdefault(ATTRIBUTE_NAMES.get(attribute.label, attribute.label), []).append(attribute.text)
    pairs = [*((name, ", ".join(texts)) for name, texts in details.items()), *(entity.fields or {}).items()]
    return Text("; ").join(Text.assemble((f"{printable(name)}: ", "dim"), printable(words)) for name, words in pairs)


def _code(entity: Entity) -> Text:
    if not entity.codes:
        return Text()
    return Text.assemble(printable(entity.codes[0].code), (printable(f" {entity.codes[0].name or ''}"), "dim"))
