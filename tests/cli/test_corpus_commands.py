import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from anamnex import AnamnexError, InputError
from anamnex.cli.main import app
from anamnex.formats.reading import read_corpus

SAMPLES = Path(__file__).parents[2] / "examples" / "annotated"


@pytest.fixture(autouse=True)
def in_a_copy_of_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_a_label_map_renames_merges_drops_and_reverses():
    result = run("convert brat --label-map labels.toml -o out.jsonl")
    assert "dropped or merged 1 mentions, 2 relations" in result.stderr
    entities = read_corpus(Path("out.jsonl"))[0].entities
    assert [(e.label, e.text, e.assertion, [a.text for a in e.attributes]) for e in entities] == [
        ("problem", "cough", "present", []),
        ("problem", "pain", "present", ["severe", "left ear"]),
        ("problem", "fever", "absent", []),
        ("labtest", "CRP", None, ["38 mg/L"]),
        ("medicine", "amoxicillin", None, ["500 mg"]),
        ("problem", "otitis media", None, []),
    ]


def test_faults_in_a_label_map_are_named():
    Path("map.toml").write_text('[labels]\nDrugg = "medicine"\n"*" = ""')
    assert "does not have: Drugg" in run("convert brat --label-map map.toml -o out.jsonl").stderr
    assert not any(document.mentions for document in read_corpus(Path("out.jsonl")))
    Path("map.toml").write_text('Drug = "medicine"')
    with pytest.raises(InputError, match=r"map\.toml: .*\[labels\]"):
        run("convert brat --label-map map.toml")


def test_convert_says_what_is_lost():
    assert "9 relations" in run("convert brat/clinic-1.ann brat/clinic-2.txt -o out.conll").stderr


def test_convert_harms_neither_inputs_nor_earlier_output():
    with pytest.raises(InputError, match="overwrite the input"):
        run("convert brat --to brat -o brat")
    Path("brat/clinic-2.ann").write_text("nonsense")
    result = run("convert brat -o out.jsonl")
    assert (result.exit_code, len(read_corpus(Path("out.jsonl")))) == (1, 2)
    assert "clinic-2.ann, line 1" in result.stderr
    Path("out.jsonl").write_text("earlier")
    with pytest.raises(InputError, match="left as it was"):
        run("convert brat -o out.jsonl")
    assert Path("out.jsonl").read_text() == "earlier"


def test_check_lists_every_fault():
    assert run("check brat").exit_code == 0
    for name in ("clinic-1", "clinic-2"):
        Path(f"brat/{name}.txt").write_text("Edited. " + Path(f"brat/{name}.txt").read_text())
    result = run("check brat")
    findings = json.loads(result.stdout)
    assert (result.exit_code, len(findings["faults"]), findings["labels"]["Symptom"]) == (1, 2, 2)


def test_evaluate_pairs_a_folder_with_its_conversion():
    run("convert brat -o out.xml")
    scores = json.loads(run("evaluate brat --predicted out.xml --report report.html").stdout)
    assert {row["f1"] for row in scores.values()} == {100}
    assert scores["mentions"]["gold"] == 26
    assert "Evaluation on 3 documents" in Path("report.html").read_text()
    with pytest.raises(InputError, match="overwrite the input"):
        run("evaluate brat --predicted out.xml --report brat/clinic-1.txt")


def test_evaluate_a_model():
    assert "--label-map" in run("evaluate brat --model en").stderr
    scores = json.loads(run("evaluate brat --model en --label-map labels.toml --keep-mentions").stdout)
    assert scores["mentions/problem"]["f1"] == 100
    assert run("evaluate brat").exit_code == 2


@pytest.mark.parametrize(
    ("option", "cause"), [("--from nowhere", "no manifest.json"), ("--recipe char-bilstm-icd", "--dictionary")]
)
def test_the_student_s_faults_come_before_the_teacher_is_trained(option, cause):
    with pytest.raises(AnamnexError, match=cause):
        run(f"train brat -o model --unlabelled semeval/visit.text --encoder missing {option}")
    assert not list(Path().glob("model*"))


@pytest.mark.parametrize(
    "command", ["train doubt.jsonl -o model --recipe crf-unigram", "evaluate doubt.jsonl --predicted doubt.jsonl"]
)
def test_a_reader_s_doubts_are_passed_on(command):
    Path("doubt.jsonl").write_text('{"text": "🤒 flu", "label": [[3, 6, "problem"]]}', encoding="utf-8")
    assert "UTF-16 units" in run(command).stderr
