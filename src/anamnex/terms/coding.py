"""Give problems their ICD-10 codes."""

from collections.abc import Sequence
from pathlib import Path

from anamnex.document import Code

Problem = tuple[str, tuple[str, ...]]


class Coder:
    def __init__(self, codes: dict[str, Code]) -> None:
        self._codes = codes

    def code(self, problems: Sequence[Problem]) -> list[tuple[Code, ...]]:
        """The codes of each (text, linked body sites); none where the coder abstains."""
        return self.candidates([text for text, _ in problems], 1)

    def candidates(self, terms: Sequence[str], k: int = 5) -> list[tuple[Code, ...]]:
        return [(code,) if (code := self._codes.get(term.lower())) else () for term in terms]


def load_coder(lang: str, dictionary: Path | None = None) -> Coder:
    lines = (Path(__file__).parent / "lists" / f"{lang}.tsv").read_text(encoding="utf-8").splitlines()
    system = "ICD-10-CM" if lang == "en" else "ICD-10"
    rows = [line.split("\t") for line in lines]
    return Coder(
        {term: Code(system, code, name, 1.0) for code, name, terms in rows for term in [name, *terms.split("|")]}
    )
