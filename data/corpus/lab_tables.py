"""Set out the written notes' tests and results as laboratory systems print them."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from anamnex.document import Document
from data.corpus.markup import parse_note

_RESULT = re.compile(r"(\d+(?:\.(\d+))?) ?([^\d\s{}|~–-][^\s{}|]{0,9})?")
_NAME = re.compile(r"[^\n{}|]{1,16}")
_HEADS = {
    "en": ["Test Result Flag Reference", "Component Value Range", "Labs", "RESULTS"],
    "zh": ["项目 结果 提示 参考范围", "检验项目 结果 参考值", "实验室检查"],
    "ja": ["項目 結果 判定 基準値", "検査項目 測定値 基準範囲", "【検査所見】"],
}
_RANGE_NAMES = {
    "en": ["", "", "ref ", "normal ", "normal range: ", "reference range ", "nl ", "N "],
    "zh": ["", "", "参考值", "正常值", "参考范围："],
    "ja": ["", "", "基準値", "正常値 ", "基準 "],
}


class Result(NamedTuple):
    test: str
    number: str
    unit: str


def results_in(documents: Sequence[Document]) -> list[Result]:
    return [
        Result(entity.text, value[1], value[3] or "")
        for document in documents
        for entity in document.entities
        if entity.label == "labtest" and _NAME.fullmatch(entity.text)
        for attribute in entity.attributes
        if attribute.label == "value" and (value := _RESULT.fullmatch(attribute.text))
    ]


def lab_table(results: Sequence[Result], lang: str, rng: random.Random) -> Document:
    chosen = rng.sample(results, rng.randint(2, 6))
    lines = rng.choice([_across, _down, _down, _in_brackets])(chosen, lang, rng)
    return Document.from_dict(parse_note(lines) | {"lang": lang})


def _across(results: Sequence[Result], lang: str, rng: random.Random) -> str:
    """The names in one row, and their results in the next."""
    gap = rng.choice(["\t", "  ", "    ", " | "])
    names = [f"{{{result.test}|T{n}}}" for n, result in enumerate(results, 1)]
    values = [f"{{{result.number}|v{n}}}" for n, result in enumerate(results, 1)]
    return f"{gap.join(names)}\n{gap.join(values)}"


def _down(results: Sequence[Result], lang: str, rng: random.Random) -> str:
    """A row a test, with its flag and reference range."""
    gap, shape = rng.choice(["\t", "  ", "   ", " | "]), rng.choice(["{}", "{}", "({})", "[{}]"])
    has_units, flags = rng.random() < 0.7, rng.choice([["H", "L", "", ""], ["↑", "↓", "", ""], [""]])
    rows = [(f"{{{r.test}|T}}", _value(r, has_units), rng.choice(flags), shape.format(_range(r, rng))) for r in results]
    head = [rng.choice(_HEADS[lang]).replace(" ", gap)] * (rng.random() < 0.5)
    return "\n".join([*head, *(gap.join(filter(None, row)) for row in rows)])


def _in_brackets(results: Sequence[Result], lang: str, rng: random.Random) -> str:
    name, repeats_unit = rng.choice(_RANGE_NAMES[lang]), rng.random() < 0.4
    items = (
        f"{{{r.test}|T}} {_value(r, True)} ({name}{_range(r, rng)}{f' {r.unit}'.rstrip() * repeats_unit})"
        for r in results
    )
    return {"en": ", ", "zh": "，", "ja": "、"}[lang].join(items)


def _value(result: Result, has_unit: bool) -> str:
    return f"{{{f'{result.number} {result.unit * has_unit}'.rstrip()}|v<}}"


def _range(result: Result, rng: random.Random) -> str:
    n_decimals, low = len(result.number.partition(".")[2]), float(result.number) * rng.uniform(0.3, 1.2)
    high = f"{low * rng.uniform(1.2, 3) + 1:.{n_decimals}f}"
    return f"<{high}" if rng.random() < 0.15 else f"{low:.{n_decimals}f}{rng.choice(['-', '-', ' - ', '~', '–'])}{high}"
