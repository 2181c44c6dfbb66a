import pytest

from anamnex import Code, InputError, Relation
from anamnex.formats.reading import read_corpus


def read(folder, text, annotations, encoding="utf-8"):
    (folder / "note.txt").write_bytes(text.encode(encoding))
    (folder / "note.ann").write_bytes(annotations.encode(encoding))
    [document] = read_corpus(folder)
    return document


def test_every_kind_of_record(tmp_path):
    lines = [
        "T1\tSign 0 4;14 18\tknee pain",
        "T2\tSign 10 18\thip pain",
        "T3\tGrade 20 24\tmild",
        "E1\tSign:T1 Grade2:T3",
        "R1\tModifies Arg2:T2 Arg1:T3\t",
        "*\tOR E1 T2",
        "A1\tNegated E1",
        "M1\tTrend T2 rising",
        "N1\tReference T2 ICD-10:M25.5\tPain in joint",
        "#1\tAnnotatorNotes E1\tunsure",
    ]
    document = read(tmp_path, "knee, and hip pain, mild", "\n".join(lines))
    knee, hip, grade = document.mentions
    assert (knee.text, knee.context) == ("knee pain", {"assertion": "absent", "Trend": "unmarked"})
    assert (hip.context, grade.context) == ({"assertion": "present", "Trend": "rising"}, {})
    assert hip.codes == (Code("ICD-10", "M25.5", "Pain in joint"),)
    links = {Relation("Modifies", "T3", "T2"), Relation("Grade", "T3", "T1"), Relation("OR", "T1", "T2")}
    assert set(document.relations) == links
    assert document.meta == {"comments": {"T1": "unsure"}}


@pytest.mark.parametrize(
    ("text", "start", "encoding"),
    [
        ("a\r\nb\r\nfever now", 6, "utf-8"),
        ("a\r\nb\r\nfever now", 4, "utf-8"),
        ("a\nb\nfever now", 6, "utf-8"),
        ("🤒 fever now", 2, "utf-8"),
        ("🤒🤒\r\nfever now", 5, "utf-16"),
        ("a fever now", 2, "utf-8-sig"),
        ("a fever now", 3, "utf-8-sig"),
        ("昨日から熱が続いている。fever now", 12, "cp932"),
    ],
)
def test_the_quoted_text_tells_how_offsets_count(tmp_path, text, start, encoding):
    document = read(tmp_path, text, f"T1\tproblem {start} {start + 5}\tfever\r\n", encoding)
    assert (document.text, document.mentions[0].text) == (text, "fever")


@pytest.mark.parametrize("text", ["chest\npain", "chest\r\npain"])
def test_a_span_over_a_line_break_is_one_span(tmp_path, text):
    assert read(tmp_path, text, "T1\tproblem 0 5;6 10\tchest pain").mentions[0].spans == ((0, len(text)),)


def test_a_retouched_quote_is_read_with_a_warning(tmp_path):
    document = read(tmp_path, "pain in the left knee", "T1\tproblem 0 21\tpain in the")
    assert document.mentions[0].spans == ((0, 21),)
    assert "line 1" in document.meta["warnings"][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T2\tproblem 3 9\tsecret", "do not match"),
        ("T2\tproblem 30 36\tsecret", "outside the text"),
        ("T2\tproblem secret", "malformed"),
        ("T1\tproblem 0 6\tsecret", "also on line 1"),
        ("R1\tattrOf Arg1:T1 Arg2:T9", "points at T9"),
        ("A1\tNegated secret", "points at an id"),
        ("The secret words", "no brat record"),
    ],
)
def test_a_fault_names_its_line_and_no_text(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"note\.ann, line 2: .*{cause}") as raised:
        read(tmp_path, "secret words here", f"T1\tproblem 0 6\tsecret\n{line}\n")
    assert "secret" not in str(raised.value)


def test_annotations_without_their_text(tmp_path):
    (tmp_path / "note.ann").write_text("")
    with pytest.raises(InputError, match=r"note\.txt, is missing"):
        read_corpus(tmp_path)


def test_endings_in_capitals(tmp_path):
    (tmp_path / "NOTE.TXT").write_text("fever")
    (tmp_path / "NOTE.ANN").write_text("T1\tproblem 0 5\tfever")
    assert [len(document.mentions) for document in read_corpus(tmp_path)] == [1]
