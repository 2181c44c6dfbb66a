"""anamnex check"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from anamnex.cli.notices import Notices
from anamnex.cli.options import Encoding, InputFormat
from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotation.remarks import warnings_of
from anamnex.formats.annotation.unmarked import may_leave_unmarked, with_unmarked_filled
from anamnex.formats.options import ReadOptions


def check(
    corpus: Annotated[
        list[Path], typer.Argument(help="Annotated files or folders. Each is a split, as is a subfolder.")
    ],
    recipe: Annotated[str, typer.Option(help="The recipe that you mean to train: a name or a TOML file.")] = "fast",
    input_format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Count a corpus's labels and find its faults before training: tables on a terminal, JSON in a pipe.

    Example: anamnex check train.jsonl dev.jsonl
    """
    from anamnex.cli.tables import print_json
    from anamnex.evaluation.corpus_check import by_subfolder, survey
    from anamnex.task.recipe_files import load_recipe

    chosen = load_recipe(recipe)
    splits: dict[str, Any] = {}
    faults: list[str] = []
    for path in corpus:
        documents = _read(path, ReadOptions(encoding, input_format), faults)
        splits |= by_subfolder(str(path), documents) if path.is_dir() else {str(path): documents}
    documents = [document for part in splits.values() for document in part]
    if not faults and not any(document.mentions for document in documents):
        faults.append("the corpus has no mentions. Give notes with their annotations.")
    warnings = [warning for document in documents for warning in warnings_of(document)]
    findings = survey(splits, chosen)
    if sys.stdout.isatty():
        _print_tables(findings)
    else:
        print_json(findings | {"warnings": warnings, "faults": faults})
    with Notices() as notices:
        for warning in warnings:
            notices.say(warning)
        for fault in faults:
            notices.fault(fault)
    if faults:
        raise typer.Exit(1)


def _read(path: Path, options: ReadOptions, faults: list[str]) -> list[Document]:
    from anamnex.formats.reading import Inputs

    inputs = Inputs([path], options)
    items = list(inputs)
    faults += [str(item) for item in items if isinstance(item, InputError)]
    documents = [item for item in items if isinstance(item, Document)]
    return with_unmarked_filled(documents) if may_leave_unmarked(inputs.files) else documents


def _print_tables(findings: dict[str, Any]) -> None:
    from anamnex.cli.tables import print_table

    sizes = ([name, *(f"{n:,}" for n in size.values())] for name, size in findings["splits"].items())
    print_table([["Split", "Notes", "Without mentions", "Characters", "Mentions", "Relations"], *sizes])
    for key, heading in (("labels", "Label"), ("relations", "Relation"), ("context", "Context value")):
        rows = ([name, f"{n:,}", "rare" if name in findings["rare"] else ""] for name, n in findings[key].items())
        print_table([[heading, "Count", ""], *rows])
    duplicates = (
        [" and ".join(dict.fromkeys(found["splits"])), f"{found['n_texts']:,}", " = ".join(found["examples"][0])]
        for found in findings["duplicates"]
    )
    print_table([["Duplicate texts in", "Count", "For example"], *duplicates])
    print_table([["Repeated id"], *([name] for name in findings["repeated_ids"][:20])])
    mixed = findings["inconsistent"]
    terms = ([term, ", ".join(f"{label} {n}" for label, n in uses.items())] for term, uses in mixed["terms"].items())
    print_table([[f"Labelled in several ways ({mixed['n_terms']:,} terms)", "Labels"], *terms])
    lost = (
        [f"{name}: {reason}", f"{n:,}", f"{n / part['of']:.1%}"]
        for name, part in findings["inexpressible"].items()
        for reason, n in ({"in all": part["count"]} | part["reasons"]).items()
    )
    print_table([[f"What {findings['recipe']} cannot express", "Count", "Share"], *lost])
