"""Read the term lists that ship with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent
NO_CODE = "-"


def read_list(name: str) -> list[list[str]]:
    lines = (FOLDER / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def split_terms(cell: str) -> list[str]:
    return cell.split("|") if cell else []
