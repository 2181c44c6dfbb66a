import json

import pytest

from anamnex.errors import InputError
from anamnex.formats import decoding
from anamnex.formats.options import ReadOptions
from anamnex.formats.reading import Inputs, read_corpus


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(*paths, **options):
    items = list(Inputs(paths, ReadOptions(**options)))
    return [i for i in items if not isinstance(i, InputError)], [str(i) for i in items if isinstance(i, InputError)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("He doesn’t have fever.\r\nTemperature 37 °C.", "cp1252"),
        ("🤒 fever\r\n", "utf-8-sig"),
        ("発熱はない。", "utf-16"),
        ("昨日から発熱がある。頭痛はない。", "cp932"),
        ("患者无发热，否认高血压、糖尿病史。", "gb18030"),
        ("No\0 fever\x1b\x0c", "utf-8"),
        ("plain " * 80_000 + "Temperature 38 °C, and he doesn’t cough.", "utf-8"),
        ("plain " * 80_000 + "Temperature 38 °C, and he doesn’t cough.", "cp1252"),
        ("plain " * 80_000 + "昨日から発熱がある。頭痛はない。", "cp932"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_text_file_is_read_untouched(tmp_path, text, encoding):
    [document] = read_corpus(write(tmp_path / "病历 1.txt", text.encode(encoding)))
    assert (document.id, document.text) == ("病历 1", text)


def test_bad_lines_are_reported_by_number_without_their_text(tmp_path):
    lines = [
        b'{"text": "first"}',
        b'{"text": "SECRET',
        b'["SECRET"]',
        b'{"remark": "SECRET"}',
        b'{"text": ["SECRET"]}',
        b'{"text": "SECRET \xff"}',
        b'{"text": "SECRET", "a": ' + b"[" * 100_000,
        b'{"text": "SECRET", "a": ' + b"[" * 200 + b"]" * 200 + b"}",
        b'{"text": "SECRET", "mentions": [{"label": "problem", "spans": [[0, 99]]}]}',
        b'{"text": "last"}',
    ]
    documents, faults = read(write(tmp_path / "a.jsonl", b"\n".join(lines)), encoding="utf-8")
    assert [(d.id, d.text) for d in documents] == [("1", "first"), ("10", "last")]
    assert [f"a.jsonl, line {n}:" in fault for n, fault in enumerate(faults, 2)] == [True] * 8
    assert "SECRET" not in "".join(faults)


def test_annotations_are_ignored_altogether_unless_wanted(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"text": "x", "mentions": 7, "relations": [{"source": "T9"}]}')
    [document], faults = read(path, annotations=False)
    assert (document.mentions, document.meta, faults) == ((), {}, [])
    with pytest.raises(InputError, match="line 1"):
        read_corpus(path)


def test_empty_values_and_lone_surrogates_keep_their_record(tmp_path):
    lines = [json.dumps({"id": 7.0, "text": text}) for text in (None, float("nan"), "", "a \ud83e b 🤒")]
    documents = read_corpus(write(tmp_path / "a.jsonl", "\n".join(lines)))
    assert [(d.id, d.text) for d in documents] == [("7", "")] * 3 + [("7", "a \ufffd b 🤒")]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_with_other_keys(tmp_path, indent):
    path = write(tmp_path / "a.json", json.dumps([{"NOTE_ID": "01", "本文": "発熱", "ward": 3}], indent=indent))
    assert [(d.id, d.text, d.meta) for d in read_corpus(path)] == [("01", "発熱", {"ward": 3})]


def test_a_table_saved_as_text_is_not_taken_for_one_note(tmp_path):
    table = write(tmp_path / "a.txt", "id\ttext\r\n1\tNo fever.\r\n2\tCough.\r\n".encode("utf-16"))
    assert [d.text for d in read_corpus(table)] == ["No fever.", "Cough."]
    assert len(read_corpus(write(tmp_path / "b.txt", "Clinical note, cardiology\nNo fever, no cough.\n"))) == 1


def test_ids_are_unique_across_files(tmp_path):
    for name in ("a/note.txt", "b/note.txt", "b/note.text"):
        write(tmp_path / name, "x")
    for name in ("a/x.jsonl", "b/x.jsonl"):
        write(tmp_path / name, '{"text": "x"}\n{"id": "007", "text": "x"}')
    ids = ["a/note", "a/x.jsonl:1", "007", "b/note.text", "b/note.txt", "b/x.jsonl:1", "b/x.jsonl:007"]
    assert [d.id for d in read_corpus(tmp_path)] == ids
    assert [d.id for d in read(tmp_path / "a", tmp_path / "b", tmp_path / "a/note.txt")[0]] == ids


def test_a_folder_tells_what_it_passes_over(tmp_path):
    for name in ("a.txt", "scan.pdf", ".hidden.txt", "~$open.xlsx", "out.jsonl.partial/b.txt"):
        write(tmp_path / name, "x")
    inputs = Inputs([tmp_path])
    assert ([d.id for d in inputs], inputs.skipped) == (["a"], [tmp_path / "scan.pdf"])


def test_files_that_hold_no_notes_are_refused_with_the_cause(tmp_path):
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "empty", tmp_path / "missing.txt", write(tmp_path / "a.docx", "x")]
    documents, faults = read(*paths, write(tmp_path / "scan", b"\x89PNG\r\n\x1a\n" + bytes(range(256))))
    assert documents == []
    for fault, cause in zip(faults, ["no notes", "no such file", "plain text", "not all"], strict=True):
        assert cause in fault


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_CHARACTERS", 100)
    documents, [fault] = read(write(tmp_path / "a.jsonl", '{"text": "x"}\n' + "y" * 500))
    assert len(documents) == 1
    assert "line 2: the line has over 100 characters" in fault
