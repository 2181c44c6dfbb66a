"""anamnex vectors"""

from pathlib import Path
from typing import Annotated

import typer

from anamnex.errors import InputError, needs_extra


def vectors(
    text: Annotated[list[Path], typer.Argument(help="Files or folders of notes.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The word2vec file to write.")],
    width: Annotated[int, typer.Option(min=2)] = 50,
    epochs: Annotated[int, typer.Option(min=1)] = 5,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train word2vec vectors for `train --vectors`. The file lists the notes' words, so guard it as you do the notes.

    Example: anamnex vectors notes.jsonl -o vectors.txt
    """
    from anamnex.formats.reading import read_corpus

    with needs_extra("papers"):
        from anamnex.training.vectors import train_vectors

    if output.resolve() in [path.resolve() for path in text]:
        raise InputError.at(output, "this is one of the inputs. Give another file to -o.")
    texts = [document.text for path in text for document in read_corpus(path)]
    n_words = train_vectors(texts, output, width=width, n_epochs=epochs, seed=seed)
    typer.echo(f"Wrote {n_words} vectors to {output}.", err=True)
