import pytest

from anamnex.errors import InputError
from anamnex.terms.coding import load_coder
from anamnex.terms.dictionary import Entry, read_dictionary

GOUT = [Entry("痛風", "M10.9", "痛風"), Entry("うおのめ", "L84", "うおのめ")]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    load_coder("en"), load_coder("zh")
    monkeypatch.setenv("ANAMNEX_CACHE", str(tmp_path / "cache"))

    def save(text, name="terms.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [
        ("痛風,M109\nうおのめ,L84\n", "a.csv", "utf-8"),
        ("code;term\r\nM10.9;痛風\r\n\r\nL84;うおのめ\r\n以上\r\n", "a.csv", "utf-8-sig"),
        ("病名マスター,,\nID,病名,ICD-10\n1,痛風,M109\n2,うおのめ,L84\n", "a.csv", "cp932"),
        ("7\t痛風\tＭ１０９\n8\tうおのめ\tl84\n", "a.tsv", "utf-16"),
        ("M10.9 痛風\nL84 うおのめ\n", "a.txt", "utf-8"),
        ("痛風\tM10.9\nうおのめ\tL84\n", "a.txt", "utf-8"),
    ],
)
def test_tables_as_they_come(saved, text, name, encoding):
    assert read_dictionary(saved(text, name, encoding)) == GOUT


@pytest.mark.parametrize("line", ["{term},M109,{name}\n", "{name},M109,{term}\n", "M109,{name},{term}\n"])
def test_without_a_header_the_column_that_repeats_holds_the_names(saved, line):
    terms = ["足の痛風", "痛風発作", "痛風"]
    path = saved("".join(line.format(term=term, name="痛風") for term in terms))
    assert read_dictionary(path) == [Entry(term, "M10.9", "痛風") for term in terms]


def test_excel(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    for row in [("Term", "Code"), ("痛風", "M10.9"), ("うおのめ", "L84")]:
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert read_dictionary(tmp_path / "terms.xlsx") == GOUT


def test_standard_names_lists_of_codes_and_terms_without_a_code(saved):
    path = saved('足の痛風,M109a,痛風\n咳と熱,"R05,R509",咳嗽・発熱\nきのう,-1,-1\n')
    assert [entry.code for entry in read_dictionary(path)] == ["M10.9", "R05,R50.9", ""]
    found = load_coder("ja", path).code([("足の痛風", ()), ("咳と熱", ()), ("きのう", ())])
    assert [[(code.code, code.name) for code in codes] for codes in found] == [
        [("M10.9", "痛風")], [("R05", "咳嗽・発熱"), ("R50.9", "咳嗽・発熱")], [],
    ]  # fmt: skip


def test_the_dictionary_comes_first_and_bundled_terms_fill_in(saved):
    found = load_coder("zh", saved("R50.900x001 发热\n", "a.txt")).code([("发烧", ()), ("咳嗽", ())])
    assert [codes[0].code for codes in found] == ["R50.900x001", "R05"]


def test_local_codes_are_kept_as_written_and_never_mixed_with_icd10(saved):
    coder = load_coder("en", saved("term,code\nhypertension,D001\nmigraine,D002\n", "clinic.csv"))
    found = coder.code([("high blood pressure", ()), ("knee pain", ()), ("cough", ())])
    assert [[(code.system, code.code) for code in codes] for codes in found] == [[("clinic", "D001")], [], []]


def test_an_edited_dictionary_is_indexed_again(saved):
    for code in ("M10.9", "M10.0"):
        assert load_coder("ja", saved(f"痛風,{code}\n")).code([("痛風", ())])[0][0].code == code


def test_a_full_table_serves_only_its_own_language(saved):
    path = saved("".join(f"E11.{number:03} 糖尿病{number}号\n" for number in range(400)), "a.txt")
    assert load_coder("en", path) is load_coder("en")
    assert load_coder("zh", path) is not load_coder("zh")


@pytest.mark.parametrize("text", ["", "term,code\n", "just\nsome\nwords\n", "1,2\n3,4\n"])
def test_a_file_that_is_no_dictionary_is_refused(saved, text):
    with pytest.raises(InputError, match=r"terms\.csv"):
        load_coder("en", saved(text))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_coder("en", tmp_path / "absent.csv")
