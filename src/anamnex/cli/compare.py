"""anamnex compare"""

from pathlib import Path
from typing import Annotated

import typer

from anamnex.cli.notices import Notices
from anamnex.cli.options import Encoding, Parser, RecipeDictionary, Seed, Vectors
from anamnex.errors import needs_extra


def compare(
    corpus: Annotated[list[Path], typer.Argument(help="Annotated files or folders, taken as one corpus.")],
    recipes: Annotated[str, typer.Option(help="Recipe names or files, parted by commas.")],
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate by document. By default, one split of 80 to 20.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Train on the whole corpus and score on this one.")] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for runs, the report and its plot.")
    ] = Path("comparison"),
    search_alpha: Annotated[
        bool, typer.Option("--search-alpha", help="Choose each joint recipe's alpha on a fifth of the training notes.")
    ] = False,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Also run joint recipes without alpha and without constraints.")
    ] = False,
    dictionary: RecipeDictionary = None,
    vectors: Vectors = None,
    parser: Parser = None,
    seed: Seed = 0,
    encoding: Encoding = None,
) -> None:
    """Train recipes from nothing on the same splits, and test their differences. Run it again to resume.

    Example: anamnex compare corpus.jsonl --recipes fast,jbcb,bcb --folds 5
    """
    from anamnex.formats.reading import read_corpus
    from anamnex.task.recipe_files import load_recipe

    with needs_extra("papers"):
        import matplotlib  # noqa: F401  (missed now, not after hours of training)

        from anamnex.training.comparison import Comparison, Split, make_splits

    if folds and test:
        raise typer.BadParameter("give --folds or --test, not both.")
    chosen = [load_recipe(name.strip()).with_tools(parser=parser) for name in recipes.split(",")]
    documents = [document for path in corpus for document in read_corpus(path, encoding)]
    test_notes = read_corpus(test, encoding) if test else []
    Notices().doubts([*documents, *test_notes])
    splits = [Split(documents, test_notes)] if test else make_splits(documents, folds, seed)
    comparison = Comparison(
        output, seed, dictionary, vectors, lambda message: typer.echo(f"Training {message}", err=True)
    )
    typer.echo(comparison.run(chosen, splits, search_alpha=search_alpha, ablate=ablate))
    typer.echo(f"Wrote report.md and report.png in {output}.", err=True)
