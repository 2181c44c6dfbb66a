"""Results as tables on a terminal, and as JSON in a pipe."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from anamnex.cli.notices import printable

_FIGURES = re.compile(r"[\d.,% to]*")


def print_table(rows: Sequence[Sequence[str]], title: str | None = None) -> None:
    """The first row is the header. Columns of figures are set to the right."""
    table = Table(
        title=title and printable(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for name, *cells in zip(*rows, strict=True):
        is_figures = all(map(_FIGURES.fullmatch, cells))
        table.add_column(name, justify="right" if is_figures else "left", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(printable, row))
    if rows[1:]:
        Console(markup=False, emoji=False, highlight=False).print(table)


def print_json(record: Mapping[str, Any]) -> None:
    """One JSON object, with a line a key."""
    print("{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()) + "\n}")
