"""anamnex convert"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from anamnex.cli.notices import Notices, counted
from anamnex.cli.options import Encoding, InputFormat, Output, output_format
from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotation.unmarked import may_leave_unmarked, with_unmarked_filled
from anamnex.formats.options import ReadOptions
from anamnex.formats.writing import WRITERS, describe_losses, write_documents


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders in any format that can be read.")],
    output: Output = None,
    to: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(WRITERS)}. By default, the ending of -o decides.")
    ] = None,
    label_map: Annotated[
        Path | None, typer.Option(help="A TOML file that renames, merges, drops or reverses labels.")
    ] = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
    text_column: Annotated[str | None, typer.Option(help="The column or JSON key of the notes.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column or JSON key of the notes' ids.")] = None,
) -> None:
    """Convert annotated notes to another format, and say what it cannot hold.

    Example: anamnex convert brat-folder/ -o corpus.jsonl

    Example: anamnex convert corpus.jsonl --to label-studio -o tasks.json
    """
    from anamnex.formats.annotation.label_map import LabelMap
    from anamnex.formats.reading import Inputs

    output = None if output == Path("-") else output
    name = output_format(to, output)
    rename, source = LabelMap(label_map), Inputs(inputs, ReadOptions(encoding, input_format, text_column, id_column))
    with Notices(shows_progress=output is not None) as notices:
        notices.passed_over(source.skipped)
        reading = _Reading(notices, keeps_earlier=output is not None and output.exists())
        documents: Iterable[Document] = reading.documents(source)
        if may_leave_unmarked(source.files):
            documents = with_unmarked_filled(list(documents))
        read_files = [*source.with_companions(), *filter(None, [label_map])]
        losses = write_documents(map(rename, documents), output, name, inputs=read_files)
        for line in [*rename.summary(), *([describe_losses(losses, name)] if losses else [])]:
            notices.say(line)
        if output:
            faults = f" Faults left the rest out: {reading.n_faults:,}." if reading.n_faults else ""
            notices.say(f"Wrote {counted(reading.n_notes, 'note')} to {output}.{faults}")
    if reading.n_faults:
        raise typer.Exit(1)


class _Reading:
    """Reports each fault and goes on. A result with holes in it never takes the place of an earlier output."""

    def __init__(self, notices: Notices, *, keeps_earlier: bool) -> None:
        self._notices, self._keeps_earlier = notices, keeps_earlier
        self.n_notes = self.n_faults = 0

    def documents(self, items: Iterable[Document | InputError]) -> Iterator[Document]:
        for item in items:
            if isinstance(item, InputError):
                self.n_faults += 1
                self._notices.fault(str(item))
                continue
            self._notices.doubts([item])
            self.n_notes += 1
            self._notices.advance(self.n_notes)
            yield item
        if self.n_faults and not self.n_notes:
            raise InputError("no note could be read, so nothing was written.")
        if self.n_faults and self._keeps_earlier:
            raise InputError("the earlier output was left as it was. Mend the faults, or give a new -o for the rest.")
