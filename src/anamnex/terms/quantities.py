"""Read the text of a value mention as a number. Whatever is not one number, range or pressure stays text."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from anamnex.document import Quantity
from anamnex.terms.units import read_unit

MAX_LENGTH = 120

_BEFORE = {
    "<=": "<=|=<|</=|≤|≦|⩽|< or =|less than or equal to|equal to or less than|at most|at or below"
    "|not? (?:more|greater|higher) than|not exceeding|小于或?等于|不[超大高][过過于於]",
    ">=": ">=|=>|>/=|≥|≧|⩾|> or =|(?:greater|more) than or equal to|equal to or (?:greater|more) than|at least"
    "|at or above|not? (?:less|lower|fewer) than|大于或?等于|不[低小少][于於]|至少",
    "<": "<|(?:less|lower|fewer|smaller) than|under|below|[小低少][于於]|不足|不到",
    ">": ">|(?:greater|more|higher|larger) than|over|above|exceeding|in excess of|[大高多][于於]|超[过過]",
}
_AFTER = {
    "<=": "以下|以内|(?:or|and) (?:less|lower|below|under|fewer)",
    ">=": "以上|(?:or|and) (?:more|greater|higher|above|over)",
    "<": "未満|未满|を下回\\w*",
    ">": "超え?|を[超越]え\\w*|を上回\\w*",
}
_COMPARATORS = [*_BEFORE, *_AFTER]
_LEAD = (
    r"(?:about|approx(?:imately|\.)?|around|roughly|nearly|almost|only|just|up to|as (?:high|low) as|at|of|to|is|was"
    r"|elevated|raised|high|low|normal|positive|negative|increased|decreased|reduced|max(?:imum)?|peak|in the|mid"
    r"|大?[约約]|およそ|最[高低大]|[升降增]?高?[至达達到]|[为為]|波动[于在]"
    r"|[跌稳]定?[至在]|占|[直长短長]?[径徑]|[长長宽幅深厚]さ?|大小|[左右]|[rl](?= )|down to|[~≈=:↑↓(])"
)
_NUMBER = r"(?:\d+(?:[.,·]\d+| \d{3}(?!\d))*|\.\d+)(?:e[+-]?\d\d?(?![\d.]))?(?: ?[万萬亿億千](?![克卡帕])(?:\d+千?)?)?"
_VALUE = re.compile(
    rf"(?:{_LEAD}[ ,-]??)*?(?:{'|'.join(f'({words})' for words in _BEFORE.values())})? ?[约約]?"
    rf"(?P<between>between )?(?P<sign>[+-] ?|minus |negative )?(?P<number>{_NUMBER})"
    rf"(?:(?P<inner>[^\d/]{{0,12}}?|[^\d]{{1,12}}?)(?P<link> ?(?:-+|~|至|到|から) ?| to | and )(?P<high>-?{_NUMBER})"
    rf"| ?(?:/|over) ?(?P<below>\d+)(?![\d.,]\d)"
    rf"| ?(?:±|\+/-) ?{_NUMBER})?(?P<rest>.*)",
    re.IGNORECASE,
)
_TRAILING_COMPARATOR = re.compile(f" ?(?:{'|'.join(f'({words})' for words in _AFTER.values())})$", re.IGNORECASE)
_PLAIN = re.compile(r"([0-9]{1,9})(\.[0-9]{1,2})? ?(%|(?:[mnpuk]?g|m?mol|mEq|I?U)/[dm]?[Ll]|[cm]m|kg|bpm|mmHg)?")
_SCALED = re.compile(r"(.+?) ?([万萬亿億千])(\d*)(千?)")
_SCALES = {"千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_OUT_OF = ("5", "10", "15", "21", "27", "30")  # Clinical scales. Other fractions are titres, acuities or dates.
_SIGNS = str.maketrans("−–—‐‑〜’′”″", "-----~''\"\"")
_SUPERSCRIPTS = re.compile("(?<=10)(?=[⁻⁰¹²³⁴-⁹])")
_SPELLINGS = [
    (re.compile(r"(?<!\d)([34]\d)度(\d)分?(?!\d)"), r"\1.\2度"),
    (re.compile(r"^([12])米(\d\d?)$"), r"\1.\2米"),
    (re.compile(r"(?<![\d.,x×*])(?<![\dx×*] )10\^(-?\d\d?)"), r"1e\1"),
    (re.compile(r"(?<=\d0)'?s\b"), ""),  # "HR 90s" is not in seconds
    (re.compile(r"(?<=\d) out of (?=\d)"), "/"),
]
_HEIGHT = re.compile(r"([1-7]) ?(?:'|ft\.?|feet|foot) ?(1[01]|\d) ?(?:\"|''|in\.?|inch(?:es)?)?")


@lru_cache(maxsize=1 << 14)
def parse_quantity(text: str) -> Quantity | None:
    """Return the quantity that `text` states, or None for a word, grade, titre, date or several numbers."""
    if plain := _PLAIN.fullmatch(text):
        whole, fraction, unit = plain.groups()
        return Quantity(number=float(whole + fraction) if fraction else int(whole), unit=unit)
    if len(text) > MAX_LENGTH or not any(map(str.isdigit, text)):
        return None
    text = _respell(text)
    if height := _HEIGHT.fullmatch(text):
        return Quantity(number=12 * int(height[1]) + int(height[2]), unit="in")
    value = _VALUE.fullmatch(text)
    try:
        return _read(value) if value else None
    except (ValueError, ArithmeticError):
        return None


def _respell(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub("^", text.translate(_SIGNS))).split())
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    return text


def _read(value: re.Match[str]) -> Quantity | None:
    rest = value["rest"]
    signs = value.groups()[: len(_BEFORE)]
    if trailing := _TRAILING_COMPARATOR.search(rest):
        rest, signs = rest[: trailing.start()], signs + trailing.groups()
    comparator = next((name for name, found in zip(_COMPARATORS, signs, strict=False) if found), None)
    unit = read_unit(rest)
    number = _number(value["number"])
    if value["sign"] and value["sign"][0] != "+":
        number = -number
    if value["below"]:
        return _fraction(number, value["below"], comparator, unit)
    if value["high"]:
        return None if comparator else _range(value, number, unit)
    is_grade = number in range(5) and (unit == "度" or (value["sign"] == "+" and not unit))
    # No count per microlitre has three decimals, so the point in "12.500/mm3" may part thousands.
    is_ambiguous = re.fullmatch(r"[1-9]\d*\.\d{3}", value["number"]) and re.fullmatch(
        r"[a-z ]*/(mm3|[μu]l)", (unit or "").lower()
    )
    if is_grade or is_ambiguous or value["between"]:
        return None
    return Quantity(comparator=comparator, number=number, unit=unit)


def _fraction(number: float, below: str, comparator: str | None, unit: str | None) -> Quantity | None:
    has_pressure_unit = (unit or "").lower().replace(" ", "") in ("mmhg", "毫米汞柱", "torr", "kpa")
    looks_like_pressure = not unit and isinstance(number, int) and 50 <= number <= 300 and int(below) >= 20
    if int(below) < number and (has_pressure_unit or looks_like_pressure):
        return Quantity(comparator=comparator, number=number, diastolic=int(below), unit=unit)
    if below in _OUT_OF and 0 <= number <= int(below) and unit in (None, "点", "分", "points"):
        return Quantity(comparator=comparator, number=number, unit=f"/{below}")
    return None


def _range(value: re.Match[str], low: float, unit: str | None) -> Quantity | None:
    high = _number(value["high"])
    if (scaled := _SCALED.fullmatch(value["high"])) and value["number"][-1].isdigit() and low < _number(scaled[1]):
        low = _number(value["number"] + scaled[2])  # 3-4万
    is_list = value["link"] == " and " and not value["between"]
    if is_list or high <= low or read_unit(value["inner"]) not in (None, unit):
        return None
    return Quantity(number=low, high=high, unit=unit)


def _number(text: str) -> int | float:
    if scaled := _SCALED.fullmatch(text):
        head, scale, tail, thousands = scaled.groups()
        # A lone digit counts the next lower place: 1万2 is 12,000.
        place = 1000 if thousands else _SCALES[scale] // 10 if len(tail) == 1 else 1
        total = Decimal(str(_number(head))) * _SCALES[scale] + int(tail or 0) * place
        return int(total) if total == int(total) else float(total)
    if re.fullmatch(r"[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}| \d{3})+(?:\.\d+)?", text):
        text = re.sub("[, ]", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+(?:\.\d{3}|,\d+)", text):
        text = text.replace(".", "")
    number = float(text.replace(",", ".").replace("·", "."))
    if abs(number) > 1e15:
        raise ValueError("too long for a measurement")
    return int(number) if number.is_integer() and ("e" in text.lower() or text.lstrip("-").isdigit()) else number
