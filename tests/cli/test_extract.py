import csv
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from anamnex.cli.main import run
from anamnex.formats.tables.sheets import read_rows
from anamnex.runtime import extractor

COMMAND = [sys.executable, "-c", "from anamnex.cli.main import run; run()", "extract"]
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def extract(tmp_path, monkeypatch, capfd):
    """Run the command in this process, and return its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["anamnex", "extract", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            run()
        out, err = capfd.readouterr()
        return (1, out, err + stop.value.code) if isinstance(stop.value.code, str) else (stop.value.code, out, err)

    return call


@pytest.fixture
def archive(tmp_path):
    """Notes enough for six batches."""
    rows = "".join(f"{n:05},p{n % 7},No fever.\n" for n in range(6 * extractor.CHUNK_NOTES))
    (path := tmp_path / "archive.csv").write_text(f"id,mrn,text\n{rows}")
    return path


def entities(line):
    return [(m["text"], m["assertion"]) for m in json.loads(line)["mentions"] if "assertion" in m]


def test_a_pipe_gets_jsonl_and_a_person_a_table(extract):
    status, out, err = extract("--text", "No fever.")
    assert (status, entities(out), err) == (0, [("fever", "absent")], "")
    assert "fever problem absent negation: No R50.9" in " ".join(
        extract("--text", "No fever.", "--to", "table")[1].split()
    )


def test_a_note_cannot_command_the_terminal(extract):
    Path("a.jsonl").write_text(json.dumps({"id": "\x1b[2J[/bold]", "text": "No fever."}))
    out = extract("a.jsonl", "--to", "table")[1]
    assert "[/bold]" in out
    assert "\x1b" not in out


def test_each_example_finds_its_language(extract):
    out = extract(EXAMPLES / "notes")[1]
    assert [(d["id"][-2:], d["lang"]) for d in map(json.loads, out.splitlines())] == [
        (n, n) for n in ("zh", "ja", "en")
    ]


def test_given_mentions_are_kept_only_when_asked(extract):
    mention = {"id": "mine", "label": "problem", "spans": [[3, 8]], "assertion": "present"}
    Path("a.jsonl").write_text(json.dumps({"text": "No fever.", "mentions": [mention]}))
    kept = extract("a.jsonl", "--keep-mentions")[1]
    assert ('"mine"' in kept, entities(kept)) == (True, [("fever", "absent")])
    assert '"mine"' not in extract("a.jsonl")[1]


def test_good_notes_are_written_and_bad_ones_named(extract):
    Path("a.jsonl").write_text(
        '{"text": "SECRET\n{"id": "ru", "text": "Высокая температура"}\n{"text": "No fever."}', "utf-8"
    )
    status, out, err = extract("a.jsonl", "missing.txt")
    assert (status, entities(out)) == (1, [("fever", "absent")])
    assert all(part in err for part in ("a.jsonl, line 1", "note 'ru'", "missing.txt"))
    assert not any(part in err for part in ("SECRET", "температура", "Traceback"))


def test_an_input_and_an_earlier_output_survive(extract):
    Path("a.jsonl").write_text(earlier := '{"text": "No fever."}')
    assert extract("a.jsonl", "-o", "a.jsonl")[0] == extract("missing.txt", "-o", "a.jsonl")[0] == 1
    assert (Path("a.jsonl").read_text(), list(Path().iterdir())) == (earlier, [Path("a.jsonl")])


@pytest.mark.parametrize("arguments", ["a --text b", "a --to pdf", "a -o b.pdf", "a --lang fr", "a --resume"])
def test_wrong_usage_exits_with_two(extract, arguments):
    assert extract(*arguments.split())[0] == 2


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_spreadsheet_becomes_findings_and_patients(extract, ending):
    Path("a.csv").write_text("id,MRN,text\n01,007,He has fever.\n02,007,No fever.\n03,008,\n")
    assert extract("a.csv", "-o", f"out.{ending}", "--patient-column", "mrn")[0] == 0
    assert [row[:2] for row in read_rows(Path(f"out.{ending}"))][1:] == [["01", "007"], ["02", "007"], ["03", "008"]]
    header, first, second = read_rows(Path(f"out.patients.{ending}"))
    expected = {"MRN": "007", "code": "R50.9", "status": "affirmed", "n_denied": "1", "notes": "01; 02"}
    assert dict(zip(header, first, strict=True)).items() >= expected.items()
    assert second[:2] == ["008", ""]


def test_a_table_has_the_columns_of_every_file(extract, archive):
    Path("b.csv").write_text("ward,text\nICU,No fever.\n")
    *_, last = csv.DictReader(extract(archive, "b.csv", "--to", "csv", "--workers", 1)[1].splitlines())
    assert (last["note_id"], last["ward"]) == ("b.csv:1", "ICU")


@pytest.mark.parametrize("note", ["発熱はない。", '{"text": "発熱はない。"}', "id,text\n1,発熱はない。"])
def test_standard_input_in_any_locale(note):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(COMMAND, input=note.encode(), capture_output=True, env=os.environ | locale, check=True)
    assert json.loads(done.stdout)["text"] == "発熱はない。"


@pytest.mark.parametrize("stop", ["close", "interrupt"])
def test_a_closed_pipe_or_ctrl_c_is_quiet(archive, stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, archive, "--workers", "2"], start_new_session=True, **pipes) as process:
        process.stdout.readline()
        if stop == "close":
            process.stdout.close()
        else:
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        assert (process.stderr.read(), process.wait() > 0) == (b"", True)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_killed_run_resumes_to_the_same_result(extract, archive, ending):
    arguments = [archive, "--patient-column", "mrn", "-o", f"out.{ending}"]
    with subprocess.Popen([*COMMAND, *arguments, "--workers", "2"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not Path(f"out.{ending}.partial/checkpoint").exists():
            time.sleep(0.002)
        process.kill()
        # The pipe ends only when the workers have gone too.
        process.stderr.read()
    assert not Path(f"out.{ending}").exists()
    assert "have changed" in extract(*arguments, "--resume", "--lang", "en")[2]
    assert "from the earlier run" in extract(*arguments, "--resume", "--workers", 1)[2]
    extract(*arguments[:-1], f"whole.{ending}", "--workers", 1)
    for name in (ending, f"patients.{ending}"):
        assert list(read_rows(Path(f"out.{name}"))) == list(read_rows(Path(f"whole.{name}")))
    assert not list(Path().glob("*.partial"))


def test_a_full_disk_resumes_to_the_same_result(extract, archive):
    whole = extract(archive, "--workers", 1)[1].encode()
    Path("out.jsonl").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) * 2 // 3, limits[1]))
    try:
        status, _, err = extract(archive, "-o", "out.jsonl", "--workers", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, "--resume" in err, Path("out.jsonl").read_text()) == (1, True, "earlier")
    assert extract(archive, "-o", "out.jsonl", "--resume", "--workers", 1)[0] == 0
    assert Path("out.jsonl").read_bytes() == whole
