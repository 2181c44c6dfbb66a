"""Find the unit in the text that follows a number."""

import re

_REMARK = re.compile(
    r" ?[(\[,;、・↑↓→].*"
    r"| (?:on|at|with|while|when|and|but|via|by|for|from|after|before|today|ra|room air|in (?=\w)"
    r"|(?:ab)?normal|high|low"
    r"|elevated|positive|negative|(?:ir)?regular|oral(?:ly)?|rectal(?:ly)?|bilaterally|fasting)\b.*"
    r"|(?<=[%a-z]) [HL]$| H$"
    r"|(?:[ぁ-ん]|左右|前[後后]|程度|[台大余多強弱整]|[升偏增][高低]|降低|[高低]値|上昇|低下|正常|[阳阴陽陰]性|之间).*"
    r"|[ .。*)]+$",
    re.IGNORECASE,
)
_POWER = re.compile(r"(?:[x×*] ?10 ?(?:\^|\*\*?|e|~)? ?|10(?:\^|\*|e))(-?[1-9]\d?)(?!\d) ?", re.IGNORECASE)
_CJK_UNIT = (
    "(?:[毫微纳皮千公厘]?(?:摩尔|[克升米斤])|汞柱|摄氏度|国际单位|单位|単位|分钟|小时|時間|[高低]倍[镜鏡]?|[视視]野|拷贝"
    "|[ァ-ー]+|公分|[次回分秒度个個点倍拍岁歳])"
)
# A digit belongs to a unit only as an exponent, in H2O, or in a base such as /24 h or /1.73 m2.
_PART = rf"(?:[a-zμω°º%‰]|(?<=m)\^?[23]|(?<=h)2(?=o)|(?<=log)10|{_CJK_UNIT})"
_UNIT = re.compile(rf"(?:{_PART}|(?:/|per) ?(?:[\d.]+ ?(?=[^\d.])|[日天])?|[ ·.×-](?!\d))*+", re.IGNORECASE)
_NO_UNIT = re.compile(
    r"(?:st|nd|rd|th|[ap]\.?m|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|plus|[-.])(?:\b|$)", re.IGNORECASE
)


def read_unit(rest: str) -> str | None:
    """Return the unit as written, without any remark after it. Raise ValueError if `rest` is something else."""
    unit = _REMARK.sub("", rest).strip().removeprefix("-")
    if re.match(r" ?(?:[,、→]|and|から) ?\d|-$", rest):
        raise ValueError("a second number, or a grade")
    prefix = ""
    # Without a caret, "×105 mm" is a second dimension, while "×109/L" has lost its superscript.
    if (power := _POWER.match(unit)) and not re.fullmatch(r"[x×*] ?\d+ ?(?:[cm]m|[毫厘]米)?", unit):
        prefix, unit = f"×10^{power[1]}", unit[power.end() :]
    if not _UNIT.fullmatch(unit) or (_NO_UNIT.match(unit) and unit != "pm"):
        raise ValueError("not a unit")
    return prefix + (" " if prefix and unit[:1].isalpha() else "") + unit or None
