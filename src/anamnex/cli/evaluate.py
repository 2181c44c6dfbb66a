"""anamnex evaluate"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import anamnex
from anamnex.cli.notices import Notices
from anamnex.document import Document
from anamnex.errors import InputError


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The right annotations: a file or folder in any corpus format.")],
    model: Annotated[str | None, typer.Option(help="A model's folder, or en, zh or ja.")] = None,
    predicted: Annotated[Path | None, typer.Option(help="Predictions made before, paired with the gold by id.")] = None,
    keep_mentions: Annotated[
        bool, typer.Option("--keep-mentions", help="Give the model the gold mentions, and judge context and links.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="An HTML file that shows the errors in their sentences.")] = None,
    label_map: Annotated[Path | None, typer.Option(help="A TOML file that renames the gold's labels.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The gold's encoding. By default, detected.")] = None,
) -> None:
    """Score a model or its predictions against gold annotations: a table on a terminal, JSON in a pipe.

    Example: anamnex evaluate test/ --model model --report errors.html
    """
    if (model is None) == (predicted is None):
        raise typer.BadParameter("give either --model or --predicted.")
    from anamnex.cli.tables import print_json, print_table
    from anamnex.evaluation.assessment import Assessment
    from anamnex.evaluation.pairing import check_pairing
    from anamnex.formats.annotation.label_map import LabelMap
    from anamnex.formats.reading import read_corpus

    rename = LabelMap(label_map)
    documents = [rename(document) for document in read_corpus(gold, encoding)]
    if not any(document.mentions for document in documents):
        raise InputError.at(gold, "there are no mentions to score against. Give annotated notes as the gold.")
    with Notices() as notices:
        notices.doubts(documents)
        if predicted:
            predictions = read_corpus(predicted, checks_quotes=False)
            warnings = check_pairing(documents, predictions)
        else:
            documents, warnings = _with_own_ids(documents), []
            predictions = _predict(str(model), documents, keep_mentions, notices)
        for warning in [*rename.summary(), *warnings, *_unshared_labels(documents, predictions)]:
            notices.say(warning)

    assessment = Assessment(documents, predictions)
    if sys.stdout.isatty():
        print_table(assessment.score_table())
        print_table(assessment.error_table())
    else:
        print_json(assessment.to_dict())
    if report:
        from anamnex.evaluation.error_report import render_report

        _save(render_report(assessment), report, [path for path in (gold, predicted, label_map) if path])
    if any(document.error for document in predictions):
        raise typer.Exit(1)


def _with_own_ids(documents: list[Document]) -> list[Document]:
    """A model's predictions come in order, so repeated ids need not stop it."""
    if len({document.id for document in documents}) == len(documents):
        return documents
    return [document.replace(id=f"{document.id} ({number})") for number, document in enumerate(documents, 1)]


def _predict(model: str, documents: list[Document], keep_mentions: bool, notices: Notices) -> list[Document]:
    predictions = []
    for document in anamnex.load(model).pipe(documents, keep_mentions=keep_mentions, errors="keep"):
        predictions.append(document)
        if document.error:
            notices.fault(f"document {document.id} counts as missed: {document.error}")
    return predictions


def _unshared_labels(gold: list[Document], predicted: list[Document]) -> list[str]:
    wanted, found = ({mention.label for d in side for mention in d.mentions} for side in (gold, predicted))
    if not found or wanted & found:
        return []
    ours, theirs = (", ".join(sorted(labels)[:8]) for labels in (wanted, found))
    return [f"The gold's labels ({ours}) are not the predicted ones ({theirs}). Rename them with --label-map."]


def _save(page: str, path: Path, sources: list[Path]) -> None:
    from anamnex.formats.reading import Inputs
    from anamnex.formats.writer import Writer
    from anamnex.formats.writing import write_records

    write_records(Writer(), [[page.encode()]], path, Inputs(sources).with_companions())
    typer.echo(f"Wrote {path}.", err=True)
