"""anamnex code"""

import sys
from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from anamnex.cli.options import Dictionary, checked_language


def code(
    terms: Annotated[
        list[str] | None, typer.Argument(help="By default, one a line on standard input.", show_default=False)
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(
            help="en, zh or ja. By default, the dictionary's, or found for each term.", callback=checked_language
        ),
    ] = None,
    dictionary: Dictionary = None,
    top: Annotated[int, typer.Option(min=1, max=50, help="How many codes to list for a term.")] = 5,
    encoding: Annotated[str | None, typer.Option(help="That of standard input. By default, detected.")] = None,
) -> None:
    """List the best ICD-10 codes of each term, with scores, as one line of JSON a term.

    Example: anamnex code "heart attack" 肺气肿 お腹が痛い
    """
    from anamnex.formats.decoding import without_surrogates
    from anamnex.terms.bare import code_terms

    lines = map(without_surrogates, terms) if terms else _piped_lines(encoding)
    for term, codes in code_terms(lines, lang=lang, dictionary=dictionary, k=top):
        typer.echo(msgspec.json.encode({"term": term, "codes": codes}))


def _piped_lines(encoding: str | None) -> Iterator[str]:
    from anamnex.formats.decoding import STANDARD_INPUT, open_text, read_lines

    if sys.stdin.isatty():
        typer.echo("Type one term a line, then press Ctrl-D.", err=True)
    with open_text(STANDARD_INPUT, encoding) as file:
        yield from (line.strip() for line in read_lines(file, STANDARD_INPUT))
