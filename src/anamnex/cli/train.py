"""anamnex train"""

from pathlib import Path
from typing import Annotated

import typer

from anamnex.cli.notices import Notices
from anamnex.cli.options import Encoding, Parser, RecipeDictionary, Seed, Vectors
from anamnex.errors import needs_extra


def train(
    corpus: Annotated[list[Path], typer.Argument(help="Annotated files or folders, in any corpus format.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    dev: Annotated[
        Path | None, typer.Option(help="Notes to choose the best epoch on. By default, a tenth of the corpus.")
    ] = None,
    recipe: Annotated[str, typer.Option(help="A recipe's name or TOML file.")] = "fast",
    start: Annotated[
        str | None, typer.Option("--from", help="A model to start from, or none. By default, the bundled one.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="By default, chosen from the corpus's size.")] = None,
    seed: Seed = 0,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="Plain notes, for a teacher to label and the model to learn from.")
    ] = None,
    teacher: Annotated[str, typer.Option(help="The teacher's recipe, with --unlabelled.")] = "teacher",
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face encoder or folder, for `transformer` or the teacher.")
    ] = None,
    schema: Annotated[
        Path | None, typer.Option(help="A TOML file of labels and legal links. By default, inferred.")
    ] = None,
    dictionary: RecipeDictionary = None,
    vectors: Vectors = None,
    parser: Parser = None,
    encoding: Encoding = None,
) -> None:
    """Train a model on your own annotations. Run the same command again to resume.

    Example: anamnex train annotated/ -o model
    """
    from anamnex.cli.progress import training_progress
    from anamnex.formats.reading import read_corpus
    from anamnex.formats.settings import read_schema
    from anamnex.task.recipe_files import load_recipe

    with needs_extra("train"):
        from anamnex.training.corpora import as_corpora, split_dev
        from anamnex.training.distillation import teach
        from anamnex.training.plan import check_tools, find_start
        from anamnex.training.train import train as train_model

    chosen = (
        load_recipe(recipe)
        .with_tools(encoder=encoder, parser=parser)
        .changed(training={"n_epochs": epochs} if epochs else {})
    )
    parts = [read_corpus(path, encoding) for path in corpus]
    notes = [note for path in unlabelled or () for note in read_corpus(path, encoding)]
    if unlabelled:
        # In `--unlabelled a b`, the parser takes b for a corpus.
        notes += [note for part in parts if not any(d.mentions for d in part) for note in part]
        parts = [part for part in parts if any(d.mentions for d in part)]
    parts, dev_notes = (parts, read_corpus(dev, encoding)) if dev else split_dev(parts, seed)
    corpora = as_corpora(parts)
    known_schema = read_schema(schema) if schema else None
    gold = [note for part in parts for note in part]
    Notices().doubts([*gold, *dev_notes])
    if notes:
        # The student's faults must not wait for the teacher.
        check_tools(chosen, dictionary, vectors)
        find_start(start, chosen, gold)
    with training_progress() as stage:
        if notes:
            teacher_recipe = load_recipe(teacher).with_tools(encoder=encoder)
            corpora.append(
                teach(
                    corpora,
                    notes,
                    output,
                    recipe=teacher_recipe,
                    dev=dev_notes,
                    schema=known_schema,
                    seed=seed,
                    stage=stage,
                )
            )
        scores = train_model(
            corpora,
            output,
            recipe=chosen,
            dev=dev_notes,
            start=start,
            schema=known_schema,
            dictionary=dictionary,
            vectors=vectors,
            seed=seed,
            report=stage("Training"),
        )
    figures = ", ".join(f"{name} F1 {scores[name].f1:.1f}" for name in ("mentions", "relations") if name in scores)
    typer.echo(
        f"Saved the model in {output}." + (f" On {len(dev_notes)} dev notes: {figures}." if figures else ""), err=True
    )
