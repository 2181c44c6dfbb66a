"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from anamnex.errors import InputError
from anamnex.formats.writing import choose_format
from anamnex.text.language import LANGUAGES


def checked_language(lang: str | None) -> str | None:
    if lang not in (None, *LANGUAGES):
        raise typer.BadParameter(f"choose among {', '.join(LANGUAGES)}.")
    return lang


def output_format(to: str | None, output: Path | None) -> str:
    try:
        return choose_format(to, output)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


Model = Annotated[str | None, typer.Option(help="A model's name or folder. By default, the bundled ones.")]
Language = Annotated[
    str | None, typer.Option(help="en, zh or ja. By default, found for each note.", callback=checked_language)
]
Dictionary = Annotated[Path | None, typer.Option(help="Your own table of terms and ICD-10 codes.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="By default, standard output.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding. By default, detected.")]
InputFormat = Annotated[str | None, typer.Option(help="By default, the ending and the contents decide.")]

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
RecipeDictionary = Annotated[Path | None, typer.Option(help="Terms and ICD-10 codes, for the ICD recipes.")]
Vectors = Annotated[Path | None, typer.Option(help="A word2vec file to start the word embeddings from.")]
Parser = Annotated[str | None, typer.Option(help="A spaCy pipeline, for `miwa-bansal`.")]
