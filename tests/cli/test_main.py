import sys
from pathlib import Path

import pytest
from typer.main import get_command

from anamnex.cli.main import app, run

COMMANDS = get_command(app).commands


@pytest.fixture
def anamnex(tmp_path, monkeypatch, capfd):
    """Run a command in this process, and return its exit status and all that it said."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["anamnex", *arguments])
        with pytest.raises(SystemExit) as stop:
            run()
        said = "".join(capfd.readouterr())
        return (1, said + stop.value.code) if isinstance(stop.value.code, str) else (stop.value.code, said)

    return call


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_wrong_usage_exits_with_two(anamnex, name):
    status, said = anamnex(name, "--help")
    assert (status, f"Example: anamnex {name} " in said) == (0, True)
    assert anamnex(name, "--no-such-option")[0] == 2


@pytest.mark.parametrize(
    "command",
    [
        "extract a.jsonl",
        "convert a.jsonl",
        "check a.jsonl",
        "evaluate a.jsonl --model en",
        "train a.jsonl -o model",
        "compare a.jsonl --recipes crf",
        "vectors a.jsonl -o vectors.txt",
        "code gout --dictionary a.jsonl",
    ],
)
def test_bad_input_exits_with_one_and_is_named_but_not_quoted(anamnex, command):
    Path("a.jsonl").write_text('{"text": "SECRET')
    status, said = anamnex(*command.split())
    assert (status, "a.jsonl" in said, "SECRET" in said) == (1, True, False)


def test_a_crash_of_our_own_quotes_nothing(anamnex, monkeypatch):
    monkeypatch.delenv("ANAMNEX_TRACEBACK", raising=False)
    monkeypatch.setattr(app, "registered_commands", [])
    app.command("crash")(lambda: int("SECRET"))
    status, said = anamnex("crash")
    assert (status, "internal error (ValueError" in said, "SECRET" in said) == (1, True, False)


def test_vectors_spare_the_notes_in_an_input_folder(anamnex):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text(note := "No fever. No cough.")
    assert (anamnex("vectors", "notes", "-o", "notes/a.txt")[0], Path("notes/a.txt").read_text()) == (1, note)
    assert (anamnex("vectors", "notes", "-o", "vectors.txt")[0], Path("vectors.txt").read_text()[:5]) == (0, "2 50\n")
