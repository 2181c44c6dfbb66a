"""anamnex extract"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from anamnex.cli.options import Dictionary, Language, Model, Output, output_format
from anamnex.formats.options import ReadOptions
from anamnex.formats.writing import WRITERS

_READING, _TABLES, _LARGE = "Reading", "Tables", "Large jobs"


def extract(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files or folders: text, JSONL, CSV, Excel, Parquet. By default, standard input.", show_default=False
        ),
    ] = None,
    text: Annotated[str | None, typer.Option(help="One note, in place of files.")] = None,
    output: Output = None,
    to: Annotated[
        str | None, typer.Option(help=f"One of table, {', '.join(WRITERS)}. By default, the ending of -o decides.")
    ] = None,
    model: Model = None,
    lang: Language = None,
    keep_mentions: Annotated[
        bool, typer.Option("--keep-mentions", help="Judge the input's own mentions, and find no new entities.")
    ] = False,
    dictionary: Dictionary = None,
    input_format: Annotated[
        str | None,
        typer.Option(help="Such as text, jsonl or csv. By default, the ending decides.", rich_help_panel=_READING),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="By default, detected.", rich_help_panel=_READING)] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of the notes.", rich_help_panel=_TABLES)
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of the notes' ids.", rich_help_panel=_TABLES)
    ] = None,
    patient_column: Annotated[
        str | None, typer.Option(help="Also write one row a patient and problem, beside -o.", rich_help_panel=_TABLES)
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.", rich_help_panel=_TABLES)] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. By default, one a core.", rich_help_panel=_LARGE)
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish a run to -o that was cut short.", rich_help_panel=_LARGE)
    ] = False,
) -> None:
    """Find problems, tests, procedures and medicines in notes, with their context, values and codes.

    Example: anamnex extract --text "No fever. Severe pain in the left knee."

    Example: anamnex extract notes.xlsx -o findings.xlsx --patient-column patient_id
    """
    output = None if output == Path("-") else output
    if text is not None and inputs:
        raise typer.BadParameter("give files or --text, not both.")
    if resume and not (output and inputs and Path("-") not in inputs):
        raise typer.BadParameter("it needs input files and -o.", param_hint="--resume")
    if patient_column and not output:
        raise typer.BadParameter("it writes a second table beside -o, so give -o.", param_hint="--patient-column")
    if text is None and not inputs and sys.stdin.isatty():
        typer.echo("Type or paste a note, then press Ctrl-D on a new line.", err=True)
    is_table = to == "table" or not (to or output or not sys.stdout.isatty())
    name = "table" if is_table else output_format(to, output)
    if name in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise typer.BadParameter(f"{name} is not for a terminal. Name a file with -o.", param_hint="--to")

    # Each process computes on one thread. The idle threads of NumPy's BLAS would spin.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    from anamnex.cli.extraction import run_extraction
    from anamnex.runtime.extractor import Extractor

    options = ReadOptions(encoding, input_format, text_column, id_column, patient_column, sheet, keep_mentions)
    extractor = Extractor(model, lang=lang, dictionary=dictionary)
    source = text if text is not None else inputs or [Path("-")]
    if not run_extraction(extractor, source, options, output, name, n_workers=workers, resume=resume):
        raise typer.Exit(1)
