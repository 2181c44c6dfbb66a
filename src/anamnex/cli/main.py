"""The `anamnex` command."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from anamnex.cli.check import check
from anamnex.cli.code import code
from anamnex.cli.compare import compare
from anamnex.cli.convert import convert
from anamnex.cli.evaluate import evaluate
from anamnex.cli.extract import extract
from anamnex.cli.serve import serve
from anamnex.cli.train import train
from anamnex.cli.vectors import vectors
from anamnex.errors import AnamnexError
from anamnex.runtime.crashes import describe_crash

app = typer.Typer(
    help="Find problems, tests, procedures and medicines, with their context, in clinical text.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks print local variables, and those hold notes.
    pretty_exceptions_enable=False,
)
app.command()(extract)
app.command()(code)
app.command()(serve)
app.command()(train)
app.command()(evaluate)
app.command()(check)
app.command()(convert)
app.command()(compare)
app.command()(vectors)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"anamnex {version('anamnex')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def run() -> None:
    # Collecting among Numba's many objects, as they load and again at exit, took a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except AnamnexError as error:
        sys.exit(f"anamnex: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("ANAMNEX_TRACEBACK"):
            raise
        sys.exit(f"anamnex: {describe_crash(error)}")
