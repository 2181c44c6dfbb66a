"""anamnex convert"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from anamnex.cli.notices import Notices
from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotations import warnings_of
from anamnex.formats.conventions import may_leave_unmarked, with_unmarked_filled
from anamnex.formats.options import ReadOptions
from anamnex.formats.writing import WRITERS, choose_format, describe_losses, write_documents


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders in any format that can be read.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, standard output.")] = None,
    to: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(WRITERS)}. By default, the ending of -o decides.")
    ] = None,
    label_map: Annotated[
        Path | None, typer.Option(help="A TOML file that renames, merges, drops or reverses labels.")
    ] = None,
    input_format: Annotated[str | None, typer.Option(help="By default, the ending and the contents decide.")] = None,
    encoding: Annotated[str | None, typer.Option(help="By default, detected.")] = None,
    text_column: Annotated[str | None, typer.Option(help="The column or JSON key of the notes.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column or JSON key of the notes' ids.")] = None,
) -> None:
    """Convert annotated notes to another format, and say what it cannot hold.

    Example: anamnex convert brat-folder/ -o corpus.jsonl

    Example: anamnex convert corpus.jsonl --to label-studio -o tasks.json
    """
    from anamnex.formats.label_map import LabelMap
    from anamnex.formats.reading import Inputs

    output = None if output == Path("-") else output
    try:
        name = choose_format(to, output)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
    rename, source = LabelMap(label_map), Inputs(inputs, ReadOptions(encoding, input_format, text_column, id_column))
    with Notices(shows_progress=output is not None) as notices:
        if source.skipped:
            notices.say(f"Passed over files of no known format ({len(source.skipped):,}), such as {source.skipped[0]}.")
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
            notices.say(f"Wrote {reading.n_notes:,} note{'s' * (reading.n_notes != 1)} to {output}.{faults}")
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
            for warning in warnings_of(item):
                self._notices.say(warning)
            self.n_notes += 1
            self._notices.advance(self.n_notes)
            yield item
        if self.n_faults and not self.n_notes:
            raise InputError("no note could be read, so nothing was written.")
        if self.n_faults and self._keeps_earlier:
            raise InputError("the earlier output was left as it was. Mend the faults, or give a new -o for the rest.")
