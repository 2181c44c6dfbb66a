import json
import re
import subprocess
from pathlib import Path

import httpx
import pytest

import anamnex
from benchmarks.local_server import ANAMNEX

NOTES = ["No fever. CRP 42 mg/L.", "🤒 患者无发热，咳嗽3天。", "𠮷田さんは発熱がある。", "", None]
KOREAN = "환자는 열이 없고 기침을 합니다."
TABLE = Path(__file__).parents[3] / "examples" / "notes.csv"
SECRET = "Zebediah has syphilis."


def test_health_and_openapi(client):
    assert client.get("/health").json()["status"] == "ok"
    reply = client.get("/openapi.json")
    assert set(reply.json()["paths"]) == {"/health", "/extract", "/extract/batch", "/extract/file"}
    assert set(re.findall(r"#/components/schemas/(\w+)", reply.text)) == set(reply.json()["components"]["schemas"])


def test_answers_are_those_of_the_library(client):
    expected = [document.to_dict() for document in anamnex.load().pipe(NOTES)]
    assert expected[0]["mentions"]
    assert client.post("/extract/batch", json={"notes": NOTES}).json() == {"documents": expected}
    reply = client.post("/extract", json={"text": NOTES[1], "id": "007", "ward": 3})
    assert reply.json() == expected[1] | {"id": "007", "meta": {"ward": 3}}


def test_mentions_are_kept_only_when_asked(client):
    note = {"text": "No fever.", "mentions": [{"id": "mine", "label": "problem", "spans": [[3, 8]]}]}
    for keep in (True, False):
        found = client.post("/extract", json=note, params={"keep_mentions": keep}).json()["mentions"]
        assert ("mine" in [mention["id"] for mention in found]) == keep


def test_a_note_that_cannot_be_analysed_keeps_its_place_in_a_batch(client):
    documents = client.post("/extract/batch", json=[KOREAN, "Fever."]).json()["documents"]
    assert ["error" in document for document in documents] == [True, False]
    assert client.post("/extract", json={"text": KOREAN}).status_code == 422
    assert client.post("/extract/batch", json=["Fever.", 5]).json()["detail"].startswith("note 2:")


@pytest.mark.parametrize("to", ["csv", "fhir", "html"])
def test_a_file_gives_what_the_command_writes(client, server, command_output, to):
    reply = client.post("/extract/file", params={"name": "../../病历.CSV", "to": to}, content=TABLE.read_bytes())
    assert reply.content == command_output(TABLE, "--to", to)
    assert not list(server.scratch.rglob("*.CSV")) and not list(server.scratch.rglob("result"))


def test_a_file_with_a_fault_is_refused_unless_a_part_will_do(client):
    body = '{"text": "Fever."}\n{broken\n'
    refused = client.post("/extract/file?name=a.jsonl", content=body)
    assert refused.status_code == 422 and refused.json()["detail"].startswith("a.jsonl, line 2:")
    part = client.post("/extract/file?name=a.jsonl&partial=true", content=body)
    assert "Fever" in part.text and part.headers["X-Anamnex-Faults"] == "1"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/extract", SECRET),
        ("/extract", json.dumps({"text": SECRET})[:-1]),
        ("/extract", json.dumps({"text": [SECRET]})),
        ("/extract", json.dumps({SECRET: SECRET})),
        ("/extract", json.dumps({"text": "Fever.", "id": [SECRET]})),
        ("/extract", json.dumps({"text": "Fever.", "lang": SECRET})),
        ("/extract", SECRET.encode("utf-16")),
        ("/extract", "[" * 100_000 + SECRET),
        ("/extract?keep_mentions=true", json.dumps({"text": SECRET, "mentions": [{"label": "x", "spans": [[0, 99]]}]})),
        (f"/extract?keep_mentions={SECRET}", "{}"),
        (f"/extract?text={SECRET}", ""),
        ("/extract/batch", json.dumps({"notes": SECRET})),
        ("/extract/file?name=a.xlsx", SECRET),
        ("/extract/file?name=a.parquet", SECRET),
        ("/extract/file?name=a.csv", f"{SECRET},{SECRET}\n1,2\n"),
        ("/extract/file?to=nothing", SECRET),
        ("/view?name=a.pdf", SECRET),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_explained_with_no_note_text_in_the_reply_or_the_log(client, server, path, body):
    reply = client.post(path, content=body)
    assert reply.status_code == 422 and reply.json()["detail"]
    assert "zebediah" not in (reply.text + server.log.read_text()).lower()


def test_oversized_requests_get_413_with_or_without_a_length(client):
    assert client.post("/extract", content=b"x" * 1_000_001).status_code == 413
    assert client.post("/extract", content=iter([b"x" * 100_000] * 11)).status_code == 413
    assert client.post("/extract/batch", json=[""] * 10_001).status_code == 413


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost", 200), ("[::1]:80", 200), ("site.invalid", 400), ("127.0.0.1.site.invalid", 400), ("", 400)],
)
def test_the_host_header_must_name_this_machine(client, host, status):
    assert client.get("/health", headers={"Host": host}).status_code == status


def test_other_sites_pages_are_refused(client, server):
    for origin, status in [(server.url, 200), ("http://site.invalid", 403), ("null", 403)]:
        assert client.post("/extract", json={"text": ""}, headers={"Origin": origin}).status_code == status


def test_with_a_key_every_route_that_takes_notes_needs_it(locked_server):
    with httpx.Client(base_url=locked_server.url, timeout=120, trust_env=False) as client:
        for path in ("/extract", "/extract/batch", "/extract/file", "/view"):
            for headers in ({}, {"Authorization": "Bearer open"}, {"X-API-Key": b"\xff"}):
                assert client.post(path, json={"text": ""}, headers=headers).status_code == 401
        for headers in ({"Authorization": "Bearer open-sesame"}, {"X-API-Key": "open-sesame", "Host": "ward.invalid"}):
            assert client.post("/extract", json={"text": ""}, headers=headers).status_code == 200
        assert client.get("/health").status_code == 200


def test_an_open_address_without_a_key_and_a_taken_port_are_refused(server, monkeypatch):
    monkeypatch.delenv("ANAMNEX_API_KEY", raising=False)
    port = server.url.rpartition(":")[2]
    for host, cause in [("0.0.0.0", "needs an API key"), ("127.0.0.1", "cannot listen")]:
        command = [*ANAMNEX, "serve", "--host", host, "--port", port]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
