"""Vary labelled notes: the same sentences, typed in other ways."""

import random
import re
import unicodedata
from functools import cache

from anamnex.document import Document
from data.corpus.edits import Edit, edited_with


def retype(document: Document, rng: random.Random) -> Document:
    """Change case, script, line breaks or punctuation, as other people and systems would."""
    text, roll = document.text, rng.random()
    if document.lang == "en" and roll < 0.22:
        text = "".join(changed if len(changed := (c.upper() if roll < 0.1 else c.lower())) == 1 else c for c in text)
    elif document.lang == "zh" and roll < 0.15:
        text = "".join(map(_traditional, text))
    elif document.lang == "ja" and roll < 0.4:
        text = text.translate(str.maketrans("、。", "，．") if roll < 0.3 else str.maketrans("，．", "、。"))
    document = document.replace(text=text)

    roll = rng.random()
    if roll < 0.1:
        # Wrapped by a report system: at spaces in English, anywhere otherwise.
        pattern = rf".{{{rng.randint(40, 80)},}}?( )" if document.lang == "en" else rf".{{{rng.randint(25, 45)}}}()"
        line_break = rng.choice(["\n", "\n", "\n\n"])
        edits = [Edit(*match.span(1), line_break) for match in re.finditer(pattern, text)]
    elif roll < 0.2:
        edits = [
            Edit(*match.span(), " " * (document.lang == "en"))
            for match in re.finditer(r"(?<=[.。:：．])\s*\n\s*", text)
        ]
    elif roll < 0.25 and document.lang == "en":
        edits = [Edit(*match.span(), "") for match in re.finditer(r"(?<=[a-zA-Z])[,.](?=\s)", text)]
    elif roll < 0.35:
        edits = [Edit(*match.span(), "") for match in re.finditer(r"[.。．](?=\n|$)", text)]
    elif roll < 0.42 and document.lang == "en":
        edits = [Edit(*match.span(), " ") for match in re.finditer(r"(?<=\w)(?=[,.:;]\s)", text)]
    elif roll < 0.5:
        edits = [Edit(*match.span(), "\n") for match in re.finditer(r"(?<=[a-z]\.) (?=[A-Z])|(?<=。)(?=\w)", text)]
    else:
        edits = []
    return edited_with(document, edits)


@cache
def _traditional(character: str) -> str:
    return _converter().convert(character)[0] if unicodedata.category(character) == "Lo" else character


@cache
def _converter():
    from opencc import OpenCC

    return OpenCC("s2tw")
