import json
import subprocess
import sys

from typer.testing import CliRunner

from anamnex.cli.main import app


def test_each_term_is_coded_in_its_own_language():
    result = CliRunner().invoke(app, ["code", "heart attack", "肺气肿", "心不全", "--top", "2"])
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["term"], line["codes"][0]["code"]) for line in lines] == [
        ("heart attack", "I21.9"), ("肺气肿", "J43.9"), ("心不全", "I50.9"),
    ]  # fmt: skip
    assert all(len(line["codes"]) == 2 for line in lines)


def test_piped_lines_keep_their_places():
    command = [sys.executable, "-c", "from anamnex.cli.main import run; run()", "code", "--lang", "ja"]
    result = subprocess.run(command, input="発熱\r\n\r\n咳\r\n".encode("utf-8-sig"), capture_output=True, check=True)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [[code["code"] for code in line["codes"][:1]] for line in lines] == [["R50.9"], [], ["R05"]]


def test_an_unknown_language_is_wrong_usage():
    assert CliRunner().invoke(app, ["code", "Fieber", "--lang", "de"]).exit_code == 2
