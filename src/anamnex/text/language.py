"""Tell English, Chinese and Japanese apart, and all three from anything else."""

import re
from functools import cache

LANGUAGES = ("en", "zh", "ja")
_SAMPLE_LENGTH = 2000

_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]+")
_LATIN_WORD = re.compile("[A-Za-zＡ-Ｚａ-ｚ]{3,}")
_NAME_WITH_PARTICLES = re.compile(r"[A-Z]\w+(?: (?:[Dd]e|del|della|di|du|[Ll]a|las|los|von|van|der|y))+(?= [A-Z])")
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\uac00-\ud7af]{2,}")

# Words that the other language's notes do not write, for lines whose characters both scripts have.
_CHINESE_WORDS = re.compile("[的了是這個們沒無].|否認|病史|病人|未見|檢查|建議|診斷|發|藥|醫|體|壓")
_JAPANESE_WORDS = re.compile(
    "既往歴|下痢|嘔気|腫瘍|所見|障害|胸部痛|倦怠感|心不全|腎不全|梗塞|不整脈|浮腫|施行|内服|喘息|麻痺|癌疑"
)

_ENGLISH_WORDS = frozenset(
    "the and of with without was were is are has had have for to in on at no not he she his her patient pain "
    "denies from by an be this that or but after history".split()
)
# Common words of the other Latin-script languages, less any that English notes use as abbreviations.
_FOREIGN_WORDS = frozenset(
    "que una del los las por para con paciente dolor fiebre años tiene presenta niega desde pero sin y "
    "les une des est avec sans pour dans douleur fièvre il elle sur du aux depuis le "
    "und der das ist nicht mit keine kein eine von bei seit schmerzen fieber wurde hat zur auf dem für "
    "não sem uma dor febre anos com foi há nega della che paziente dolore febbre senza nel alla è di "
    "het een geen niet pijn koorts heeft och inte ingen har på smärta feber "
    "nie się jest bez ból pacjent oraz ve bir yok hasta ile ağrısı dengan tidak yang pasien demam "
    "không bệnh và có đau sốt".split()
)
_SHARED_ROMANCE_WORDS = frozenset("de la el en se et pas ni un al".split())


def detect_language(text: str) -> str | None:
    """Return `en`, `zh` or `ja`, or None for a language that is none of them."""
    sample = text if len(text) <= _SAMPLE_LENGTH else _sample(text)
    if not sample.isascii():
        han, n_kana = "".join(_HAN.findall(sample)), sum(map(len, _KANA.findall(sample)))
        n_other = sum(map(len, _OTHER_SCRIPT.findall(sample)))
        n_cjk = len(han) + n_kana
        if n_other > n_cjk and n_other > sum(map(len, _LATIN_WORD.findall(sample))) / 2:
            return None
        if n_cjk and not _is_aside(sample, n_cjk):
            return "ja" if n_kana > len(han) / 50 else _han_language(han, sample)
    return None if _is_other_latin(sample[:600]) else "en"


def _sample(text: str) -> str:
    middle = len(text) // 2
    return f"{text[: _SAMPLE_LENGTH // 2]} {text[middle : middle + _SAMPLE_LENGTH // 2]}"


def _is_aside(sample: str, n_cjk: int) -> bool:
    """A CJK note may be mostly Latin abbreviations, but an English one with a name in CJK has English grammar."""
    if n_cjk <= 2 * sum(word in _ENGLISH_WORDS for word in sample.lower().split()):
        return True
    return n_cjk <= 4 and sum(word.islower() for word in _LATIN_WORD.findall(sample)) > n_cjk


def _is_other_latin(sample: str) -> bool:
    if _FOREIGN_WORDS.isdisjoint(sample.lower().split()):
        return False
    words = set(_NAME_WITH_PARTICLES.sub("", sample).lower().split())
    n_foreign = len(words & _FOREIGN_WORDS)
    return n_foreign > 0 and n_foreign + len(words & _SHARED_ROMANCE_WORDS) > 1 + len(words & _ENGLISH_WORDS - {"no"})


def _han_language(han: str, sample: str) -> str:
    """Choose by the national character set that lacks the fewest of the characters, then by telltale words."""
    n_simplified, n_traditional, n_japanese = (
        sum(map(_character_set(codec).__contains__, han)) for codec in ("gb2312", "big5", "cp932")
    )
    lead = max(n_simplified, n_traditional) - n_japanese
    if lead == 0:
        lead = len(_CHINESE_WORDS.findall(han)) - len(_JAPANESE_WORDS.findall(sample))
    return "ja" if lead < 0 else "zh"


@cache
def _character_set(codec: str) -> frozenset[str]:
    return frozenset("".join(map(chr, range(0x4E00, 0xA000))).encode(codec, "ignore").decode(codec))
