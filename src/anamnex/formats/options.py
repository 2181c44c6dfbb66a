"""What a user may say about how notes are read."""

from typing import NamedTuple


class ReadOptions(NamedTuple):
    """With `annotations` off, only the notes are read, and faults in their annotations do not matter.

    With `checks_quotes` off, a JSONL mention's offsets count even where its `text` says otherwise.
    """

    encoding: str | None = None
    format: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None
    sheet: str | None = None
    annotations: bool = True
    checks_quotes: bool = True
