"""The words and numbers of a note as FHIR R4 data types."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from anamnex.document import Entity, Mention

Json = dict[str, Any]

SNOMED, LOINC, HL7 = "http://snomed.info/sct", "http://loinc.org", "http://terminology.hl7.org/CodeSystem"
ANY_RELATIVE = "FAMMEMB"

_SYSTEMS = {"ICD-10-CM": "http://hl7.org/fhir/sid/icd-10-cm", "ICD-10": "http://hl7.org/fhir/sid/icd-10"}
_SEVERITIES = {
    "255604002": "mild mildly slight 轻度 轻微 輕度 軽度 軽症",
    "6736007": "moderate moderately 中度 中等度 中等症",
    "24484000": "severe severely 重度 严重 嚴重 剧烈 重症 高度 激しい",
}
_RELATIVES = {
    "MTH": "mother mom mum 母 母亲 母親 妈妈 実母",
    "FTH": "father dad 父 父亲 父親 爸爸 実父",
    "PRN": "parent parents 父母 両親",
    "SIS": "sister sisters 姐 姐姐 妹 妹妹 姉 姐妹 姉妹",
    "BRO": "brother brothers 兄 哥哥 弟 弟弟",
    "SIB": "sibling siblings 兄弟 兄弟姐妹 同胞",
    "DAUC": "daughter daughters 女儿 娘 長女 次女",
    "SONC": "son sons 儿子 息子 長男 次男",
    "CHILD": "child children 子女",
    "GRMTH": "grandmother grandma 祖母 外祖母 奶奶 外婆",
    "GRFTH": "grandfather grandpa 祖父 外祖父 爷爷 外公",
    "AUNT": "aunt 叔母 伯母 姑姑 姨妈",
    "UNCLE": "uncle 叔父 伯父 叔叔 舅舅",
    "COUSN": "cousin いとこ",
    "SPS": "spouse wife husband 配偶 配偶者 妻 妻子 夫 丈夫",
}
_SEVERITY_CODES, _RELATIVE_CODES = (
    {word: code for code, words in table.items() for word in words.split()} for table in (_SEVERITIES, _RELATIVES)
)
# Only words that leave the kind of relative as it is: "mother's sister" must not become a mother or a sister.
_KIN_PREFIX = re.compile(r"^(?:(?:his|her|their|my|the|patient's|[mp]aternal|older|younger) |其|患者|[父母]方の?)+")
_BLANKS = re.compile(r"[\s\x00-\x1f]+")
_MARKDOWN = re.compile(r"[\\`*_\[\]]|<(?![\d =])|&(?=#?\w+;)|^[#>+-]")
# FHIR allows a string 1 MB.
_MAX_CHARACTERS = 100_000


def string(text: str) -> str:
    """FHIR strings are never empty, and hold no control characters."""
    return _BLANKS.sub(" ", text[:_MAX_CHARACTERS]).strip() or "?"


def annotation(text: str) -> Json:
    """An annotation is read as Markdown, and the note's words must stay words."""
    return {"text": _MARKDOWN.sub(r"\\\g<0>", string(text))}


def coded(system: str, code: str, text: str | None = None) -> Json:
    return {"coding": [{"system": system, "code": code}]} | ({"text": string(text)} if text else {})


def concept(entity: Entity) -> Json:
    """The entity's words and its best code. The other candidates are not synonyms, so they are left out."""
    if not entity.codes:
        return {"text": string(entity.text)}
    best = entity.codes[0]
    system = _SYSTEMS.get(best.system, f"urn:anamnex:dictionary:{quote(best.system, safe='')}")
    coding = {"system": system, "code": string(best.code)} | ({"display": string(best.name)} if best.name else {})
    return {"coding": [coding], "text": string(entity.text)}


def linked(entity: Entity, label: str) -> list[Mention]:
    return sorted((a for a in entity.attributes if a.label == label), key=lambda attribute: attribute.spans)


def joined(attributes: Iterable[Mention]) -> Json | None:
    words = "; ".join(attribute.text for attribute in attributes)
    return {"text": string(words)} if words else None


def severity(entity: Entity) -> Json | None:
    words = joined(linked(entity, "severity"))
    code = words and _SEVERITY_CODES.get(_plain(words["text"]))
    return coded(SNOMED, code, words["text"]) if words and code else words


def relatives(entity: Entity) -> list[Json]:
    """Each relative that is named, else one unspecified family member."""
    cues = [(_RELATIVE_CODES.get(_KIN_PREFIX.sub("", _plain(c.text))), c.text) for c in linked(entity, "subject")]
    named = [(code, words) for code, words in cues if code] or [(ANY_RELATIVE, "; ".join(w for _, w in cues))]
    return [coded(f"{HL7}/v3-RoleCode", code, words) for code, words in named]


def result(value: Mention) -> Json:
    """The fields of an Observation that hold one result."""
    quantity = value.quantity
    numbers = [n for n in (quantity.number, quantity.high, quantity.diastolic) if n is not None] if quantity else []
    # FHIR's ranges have no comparator.
    is_plain = len(numbers) == 1 or (len(numbers) == 2 and quantity and not quantity.comparator)
    if not (quantity and is_plain and all(math.isfinite(float(str(number))) for number in numbers)):
        return {"valueString": string(value.text)}
    first, *rest = ({"value": n} | ({"unit": string(quantity.unit)} if quantity.unit else {}) for n in numbers)
    if quantity.diastolic is not None:
        parts = [("8480-6", "Systolic blood pressure", first), ("8462-4", "Diastolic blood pressure", rest[0])]
        return {"component": [{"code": coded(LOINC, code, name), "valueQuantity": n} for code, name, n in parts]}
    if rest:
        is_rising = numbers[0] <= numbers[1]
        return {"valueRange": {"low": first, "high": rest[0]}} if is_rising else {"valueString": string(value.text)}
    return {"valueQuantity": first | ({"comparator": quantity.comparator} if quantity.comparator else {})}


def _plain(words: str) -> str:
    return string(unicodedata.normalize("NFKC", words).casefold().replace("’", "'"))
