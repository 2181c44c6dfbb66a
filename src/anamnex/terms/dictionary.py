"""Read a user's table of terms and codes."""

import re
from pathlib import Path
from typing import NamedTuple

_ICD10 = re.compile(r"[A-Z]\d[\dAB](?:\.?[\dA-Zx]|$|[,+*†-])")


class Entry(NamedTuple):
    term: str
    code: str  # empty for a term that the table marks as having no code; several are joined by commas
    name: str


def is_icd10(code: str) -> bool:
    return _ICD10.match(code) is not None


def read_dictionary(path: Path) -> list[Entry]:
    import csv

    return [Entry(t, "" if c == "-1" else c, n) for t, c, n in csv.reader(path.open())]
