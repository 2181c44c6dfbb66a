import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anamnex.errors import InputError
from anamnex.terms import coding
from anamnex.terms.cache import cached_index
from anamnex.terms.coding import Coder, load_coder
from anamnex.terms.dictionary import Entry
from anamnex.terms.index import build_index

TERMS = [
    ("en", "Hypertension", "I10"), ("en", "HTN", "I10"), ("en", "AS", "I35.0"), ("en", "heart attack", "I21.9"),
    ("en", "myocardial\r\ninfarction", "I21.9"), ("en", "afebrile", "R50.9"), ("en", "diarrhoea", "R19.7"),
    ("en", "Ménière’s disease", "H81.09"), ("en", "severe headaches", "R51.9"), ("en", "mild sore throat", "J02.9"),
    ("en", "left knee pain", "M25.562"), ("en", "right lower quadrant pain", "R10.31"),
    ("en", "gastric adenocarcinoma", "C16.9"),
    ("en", "right lower lobe pneumonia", "J18.9"), ("en", "non-Hodgkin lymphoma", "C85.90"),
    ("en", "CKD stage IV", "N18.4"),
    ("en", "migraine without aura", "G43.0"), ("en", "right heart failure", "I50.810"), ("en", "cholera", "A00.9"),
    ("zh", "2型糖尿病", "E11.9"), ("zh", "Ⅱ型糖尿病", "E11.9"), ("zh", "發燒", "R50.9"), ("zh", "肚子疼", "R10.4"),
    ("zh", "右肺上叶结节", "R91"), ("zh", "胃窦低分化腺癌", "C16.9"), ("zh", "ＣＯＰＤ", "J44.9"),
    ("zh", "高血压\n3级", "I10"),
    ("zh", "左侧基底节区脑梗塞", "I63.9"), ("zh", "肱骨头骨折", "S42"), ("zh", "insomnia", "G47"),
    ("ja", "お腹が痛い", "R10.4"), ("ja", "胃がん", "C16.9"), ("ja", "ｲﾝﾌﾙｴﾝｻﾞ", "J11.1"), ("ja", "高血圧", "I10"),
    ("ja", "多発肝転移", "C78.7"), ("ja", "両変形性膝関節症", "M17.9"), ("ja", "ＧＥＲＤ", "K21.9"),
    ("ja", "ぜんそく", "J45.9"),
]  # fmt: skip


def codes_of(lang, text, *sites):
    return [code.code for code in load_coder(lang).code([(text, sites)])[0]]


@pytest.mark.parametrize(("lang", "text", "code"), TERMS)
def test_terms(lang, text, code):
    assert codes_of(lang, text) == [code]


@pytest.mark.parametrize(
    ("lang", "text", "sites", "codes"),
    [
        ("en", "pain", ("abdomen",), ["R10.9"]),
        ("en", "pain", ("left knee", "right hip"), ["M25.562", "M25.551"]),
        ("en", "pain", ("calf", "shin"), ["M79.669"]),
        ("en", "nontender", ("abdomen",), ["R10.819"]),
        ("en", "lesion", ("skin",), ["L98.9"]),
        ("en", "edema", ("gallbladder",), []),
        ("en", "cataract", ("left",), ["H26.9"]),
        ("en", "sciatica", ("left",), ["M54.32"]),
        ("en", "cavitating mass", ("lingula",), ["R91.8"]),
        ("zh", "淋巴水肿", ("左上肢",), ["I89.0"]),
        ("zh", "疼痛", ("右下腹",), ["R10.3"]),
        ("ja", "転移", ("肝", "骨"), ["C78.7", "C79.5"]),
    ],
)
def test_linked_sites(lang, text, sites, codes):
    assert codes_of(lang, text, *sites) == codes


@pytest.mark.parametrize(
    ("lang", "text"),
    [("en", "lesion"), ("en", "new symptoms"), ("en", "left"), ("en", "qzxw"), ("en", ""), ("en", "pendulous"),
     ("zh", "异常"), ("ja", "異常"), ("ja", "病変"), ("ja", "。")],
)  # fmt: skip
def test_abstains(lang, text):
    assert codes_of(lang, text) == []


def test_a_list_in_one_span_gives_each_code():
    assert codes_of("ja", "高血圧症，高脂血症") == ["I10", "E78.5"]


@pytest.mark.parametrize(("text", "code"), [("pnemonia", "J18.9"), ("hypertention", "I10"), ("gall stones", "K80.20")])
def test_slips_of_spelling(text, code):
    assert codes_of("en", text) == [code]


def test_a_guess_is_no_more_specific_than_the_text():
    coder = Coder("ja", build_index("ja", [Entry("左室心筋緻密化障害", "I42.8", "LVNC")]))
    more, less = coder.candidates(["孤立性の左室心筋緻密化障害", "心筋緻密化障害"], 1)
    assert (more[0].code, less[0].code) == ("I42.8", "I42")


def test_candidates_are_ranked_even_where_extraction_abstains():
    for codes in load_coder("en").candidates(["heart attack", "lesion", "kidny stone"], 4):
        scores = [code.score for code in codes]
        assert len({code.code for code in codes}) == 4
        assert scores == sorted(scores, reverse=True)


def test_results_do_not_depend_on_the_batch_or_the_memo(monkeypatch):
    problems = [(text[: len(text) - cut], ()) for lang, text, _ in TERMS if lang == "zh" for cut in range(3)]
    problems += [("疼痛", ("膝", "髋"))]
    random.Random(0).shuffle(problems)
    together = load_coder("zh").code(problems)
    monkeypatch.setattr(coding, "MEMO_SIZE", 2)
    coder = Coder("zh", build_index("zh"))
    assert [coder.code([problem])[0] for problem in problems] == together
    assert len(coder._memo) <= 3


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(["en", "zh", "ja"]), st.text(), st.text())
def test_any_text_gives_scores_between_0_and_1(lang, text, site):
    coder = load_coder(lang)
    for codes in coder.code([(text + "\ud800", (site,))]) + coder.candidates([text]):
        assert all(0 <= code.score <= 1 for code in codes)


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="en, zh, ja"):
        load_coder("de")


def test_the_cache_is_reused_and_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("ANAMNEX_CACHE", str(tmp_path))
    index, builds = build_index("ja"), []

    def load():
        return cached_index("ja", None, lambda: builds.append(1) or index)

    load()
    assert load().concepts == index.concepts
    assert len(builds) == 1
    (path,) = (tmp_path / "terms").iterdir()
    path.write_bytes(path.read_bytes()[:1000])
    load()
    load()
    assert len(builds) == 2


def test_an_unwritable_cache_is_no_obstacle(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ANAMNEX_CACHE", str(tmp_path / "file"))
    assert Coder("ja", cached_index("ja", None, lambda: build_index("ja"))).code([("発熱", ())])[0][0].code == "R50.9"
