"""anamnex vectors"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from anamnex.cli.options import Encoding, Seed
from anamnex.errors import needs_extra


def vectors(
    text: Annotated[list[Path], typer.Argument(help="Files or folders of notes.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The word2vec file to write.")],
    width: Annotated[int, typer.Option(min=2, help="The joint paper's vectors have 50 numbers.")] = 50,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the text.")] = 5,
    seed: Seed = 0,
    encoding: Encoding = None,
) -> None:
    """Train word2vec vectors for `train --vectors`. The file lists the notes' words, so guard it as you do the notes.

    Example: anamnex vectors notes.jsonl -o vectors.txt
    """
    from anamnex.formats.output import Output
    from anamnex.formats.reading import Inputs, read_corpus
    from anamnex.formats.writer import Writer
    from anamnex.formats.writing import write_records

    with needs_extra("papers"):
        from anamnex.training.vectors import train_vectors

    Output(Writer(), output).refuse_overwriting(Inputs(text).with_companions())
    texts = [document.text for path in text for document in read_corpus(path, encoding)]
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, output.name)
        n_words = train_vectors(texts, draft, width=width, n_epochs=epochs, seed=seed)
        write_records(Writer(), [[draft.read_bytes()]], output)
    typer.echo(f"Wrote {n_words} vectors to {output}.", err=True)
