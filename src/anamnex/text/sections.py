"""The sections of a note, by their English, Chinese and Japanese headers, which `sections.tsv` lists."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

OTHER = "other"

# Brackets, a short clause before a colon, or a short line. Matches are bounded, so the time is linear.
_CANDIDATE = re.compile(
    r"[\n\r][ \t　]{0,8}(?:[\[［<＜〈《(（]|(?=[SOAP][)）]))(?P<inline>[^\n\r\]］>＞〉》)）]{1,30}+)[\]］>＞〉》)）]"
    r"|【(?P<bracketed>[^\n【】]{1,30})】"
    r"|[\n\r.。;；](?P<clause>[^\n\r.。;；:：【]{1,60}+)(?=(?P<colon>[:：])|[\n\r])"
)
_DECORATION = re.compile(r"^(?:\d+[)、]|[一二三四五六七八九十]+、)|[\W_]+")
_MIN_SOAP_LETTERS = 3


class Section(NamedTuple):
    """A section runs from `start`, where its header is, to the next one. An unknown header is named `other`."""

    start: int
    name: str


def find_sections(text: str) -> list[Section]:
    padded, names, found = f"\n{text}\n", _names(), []
    for match in _CANDIDATE.finditer(padded):
        header = match["clause"] or match["bracketed"] or match["inline"]
        starts_line = match[0][0] in "\r\n"
        if match["clause"] and not (starts_line or match["colon"]):
            continue
        key = _key(header)
        # Short forms have other meanings: PE in a list is an embolism, and P within a line is the pulse.
        is_short = len(key) <= 2 and key.isascii()
        is_item = match["clause"] and not match["colon"] and header.lstrip().startswith(("-", "・", "•"))
        if key in names and not is_item and not (is_short and match["clause"] and not (starts_line and match["colon"])):
            found.append((match.start() - bool(match["bracketed"]), key))
        elif match["bracketed"] or _is_title(padded, match):
            found.append((match.start() - bool(match["bracketed"]), ""))
    is_soap = len({key for _, key in found if len(key) == 1}) >= _MIN_SOAP_LETTERS
    return [Section(start, names.get(key, OTHER)) for start, key in found if is_soap or len(key) != 1]


def _is_title(text: str, match: re.Match[str]) -> bool:
    """Whether capitals and a colon stand alone on a line after a blank one."""
    is_after_blank = text.endswith(("\n", "\n\r"), 0, match.start()) and match[0][0] == "\n"
    return bool(match["colon"]) and is_after_blank and match["clause"].isupper() and text[match.end() + 1] in "\r\n"


def _key(header: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", header).strip().casefold().replace("&", "and"))


@cache
def _names() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return {
        _key(header): name for name, headers in (line.split("\t") for line in lines) for header in headers.split("|")
    }
