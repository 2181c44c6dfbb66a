"""Tell which column, or JSON key, holds the note, its id and its patient."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from anamnex.errors import InputError
from anamnex.synonyms import plain_name

# Names in the order of preference. Two columns of the same rank are no evident choice.
TEXT_NAMES = (
    "text",
    "notetext clinicalnote clinicalnotes clinicaltext reporttext documenttext freetext fulltext notebody notecontent "
    "本文 テキスト 記載内容 記事内容 カルテ本文 病历文本 病历内容 文本 正文 病歷內容",
    "note notes report narrative transcription transcript body content document sentence progressnote dischargesummary "
    "カルテ 記事 記録 所見 内容 診療録 経過記録 病历 病歷 记录 病程记录",
)
ID_NAMES = (
    "noteid documentid docid reportid textid 文書id 文書番号 記事id 記録id 病历id 病历编号 文档id 记录id 记录编号",
    "id",
    "recordid rowid 番号 编号 序号",
)
_MAX_LISTED, _MAX_NAME_LENGTH = 40, 40
# To be evident, a column's cells are this long on average, and this many times as long as the next one's.
_NOTE_LENGTH, _LEAD = 15, 3


def matching(names: Sequence[str], wanted: str | None, ranks: Sequence[str] = ()) -> list[str]:
    """The names that match the user's choice or, failing a choice, the best of the usual names."""
    if wanted in names:
        return [str(wanted)]
    for rank in [plain_name(wanted)] if wanted else ranks:
        if found := [name for name in names if len(name) < 200 and plain_name(name) in rank.split()]:
            return found
    return []


def chosen(names: Sequence[str], wanted: str | None, ranks: Sequence[str], option: str) -> str | None:
    """The one matching name. Only a column that the user did not ask for may be missing."""
    found = matching(names, wanted, ranks)
    if wanted and len(found) != 1:
        raise InputError(f"no single column is named '{wanted}'. Give {option} one of: {listing(names)}.")
    return found[0] if len(found) == 1 else None


def text_column(names: Sequence[str], wanted: str | None, rows: Sequence[Sequence[str]] = ()) -> str:
    """Choose by name or, given some `rows`, take the one column whose cells are far longer than any other's."""
    name = chosen(names, wanted, TEXT_NAMES, "--text-column")
    if not (wanted or matching(names, None, TEXT_NAMES[:2])):
        longest = _longest_column(names, rows)
        if longest is not None and not looks_like_name(longest):
            raise InputError("the first row holds a note, not the columns' names. Add a header row above it.")
        # A column called "notes" may hold only remarks about the real one.
        name = (longest or name) if name is None or longest in (None, name) else None
    if not name:
        raise InputError(f"no column is evidently the note's text. Give --text-column one of: {listing(names)}.")
    return name


@contextmanager
def as_keywords() -> Iterator[None]:
    """Name the options in messages as a Python caller knows them."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"--(text|id|patient)-column", r"\1_column", str(error))) from None


def _longest_column(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    lengths = [sum(len(row[n]) for row in rows if n < len(row) and not _is_code(row[n])) for n in range(len(names))]
    *_, second, first = [0, 0, *sorted(lengths)]
    return names[lengths.index(first)] if first > _LEAD * second and first >= _NOTE_LENGTH * len(rows) else None


def _is_code(cell: str) -> bool:
    return cell.isascii() and (" " not in cell or cell.upper() == cell.lower())


def listing(names: Sequence[str]) -> str:
    """List the columns for a message. A cell that does not look like a name may be a note, and is not shown."""
    shown = [name if looks_like_name(name) else f"(column {n})" for n, name in enumerate(names[:_MAX_LISTED], 1)]
    return ", ".join(shown) or "(none)"


def looks_like_name(cell: str) -> bool:
    limit = _MAX_NAME_LENGTH if cell.isascii() else _MAX_NAME_LENGTH // 3
    return len(cell) <= limit and len(cell.split()) <= 3 and not re.search(r"[,;!?。、，；\n\x1b]|\.( |$)", cell)
