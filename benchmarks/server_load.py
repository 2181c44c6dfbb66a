"""Load `anamnex serve` on loopback, and check every answer: python -m benchmarks.server_load

Then compare the CPU time of batch requests with that of `anamnex extract` on the same notes.
"""

import argparse
import json
import random
import resource
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

import anamnex
from anamnex.formats.reading import read_corpus
from anamnex.formats.writing import to_bytes
from benchmarks.local_server import ANAMNEX, Server, local_server

EXAMPLES = Path(__file__).parents[1] / "examples" / "notes"
SECRET = "Zebediah"
MAX_GROWTH = 1.1


class Call(NamedTuple):
    """A request, and the status and body that it must get. With no `expected` body, any without the note will do."""

    path: str
    body: bytes
    status: int = 200
    expected: bytes | None = None
    headers: tuple[tuple[str, str], ...] = ()


BAD_CALLS = [
    Call("/extract", f'{{"text": "{SECRET}'.encode(), 422),
    Call("/extract", json.dumps({"text": [SECRET]}).encode(), 422),
    Call("/extract", SECRET.encode("utf-16"), 422),
    Call("/extract/batch", b"[" * 50_000, 422),
    Call("/extract/file?name=notes.xlsx", SECRET.encode(), 422),
    Call("/extract", SECRET.encode(), 413, headers=(("Content-Length", "1000000000"),)),
    Call("/extract", SECRET.encode(), 400, headers=(("Host", "site.invalid"),)),
    Call(f"/nothing?text={SECRET}", b"", 404),
]


def make_notes(n_notes: int) -> list[str]:
    """Distinct notes in all three languages, from the lines of the examples."""
    generator, sources = random.Random(0), [document.text.splitlines() for document in read_corpus(EXAMPLES)]
    return ["\n".join([f"#{n}", *generator.sample(sources[n % len(sources)], 6)]) for n in range(n_notes)]


def good_call(generator: random.Random, pool: list[anamnex.Document]) -> Call:
    path = generator.choices(["/extract", "/extract/batch", "/extract/file?name=notes.jsonl"], [85, 10, 5])[0]
    chosen = generator.sample(pool, 1 if path == "/extract" else 20)
    # An id of its own shows an answer that was meant for another request.
    documents = [document.replace(id=f"{generator.getrandbits(64):x}") for document in chosen]
    notes = [json.dumps({"id": document.id, "text": document.text}).encode() for document in documents]
    if path == "/extract":
        return Call(path, notes[0], expected=documents[0].to_json())
    if path == "/extract/batch":
        expected = b'{"documents":[%b]}' % b",".join(document.to_json() for document in documents)
        return Call(path, b'{"notes":[%b]}' % b",".join(notes), expected=expected)
    return Call(path, b"\n".join(notes), expected=to_bytes(documents, "csv"))


def outcome(connection: HTTPConnection, call: Call) -> str:
    try:
        connection.request("POST", call.path, call.body, dict(call.headers))
        reply = connection.getresponse()
        body = reply.read()
    except (OSError, HTTPException):
        connection.close()
        return "lost"
    if reply.status == 413:
        connection.close()
    if reply.status == 503:
        return "told to retry"
    is_right = body == call.expected if call.expected else SECRET.encode() not in body
    return "wrong" if reply.status != call.status or not is_right else "served" if call.expected else "rightly refused"


def run_client(server: Server, seed: int, pool: list[anamnex.Document], end: float) -> Counter[str]:
    generator, outcomes, address = random.Random(seed), Counter[str](), urlsplit(server.url)
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        while time.monotonic() < end:
            if (draw := generator.random()) < 0.02:
                with socket.create_connection((address.hostname, address.port)) as dropped:
                    dropped.sendall(b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
                outcomes["dropped by the client"] += 1
            else:
                call = generator.choice(BAD_CALLS) if draw < 0.2 else good_call(generator, pool)
                outcomes[outcome(connection, call)] += 1
    return outcomes


def check_load(server: Server, n_clients: int, seconds: int) -> bool:
    pool, process, megabytes = list(anamnex.load().pipe(make_notes(600))), psutil.Process(server.pid), []
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(n_clients) as threads:
        clients = [threads.submit(run_client, server, seed, pool, end) for seed in range(n_clients)]
        while time.monotonic() < end:
            megabytes.append(process.memory_info().rss / 1e6)
            time.sleep(seconds / 120)
    outcomes = sum((client.result() for client in clients), Counter())
    quarters = [statistics.median(megabytes[len(megabytes) * n // 4 : len(megabytes) * (n + 1) // 4]) for n in range(4)]
    log = server.log.read_text().splitlines()[1:]
    for name in ("served", "rightly refused", "dropped by the client", "told to retry", "wrong", "lost"):
        print(f"{name}: {outcomes[name]:,}")
    print(f"memory in each quarter of the run: {', '.join(f'{size:.0f}' for size in quarters)} MB")
    print(f"lines in the server's log: {len(log)}")
    return not (outcomes["wrong"] or outcomes["lost"] or log) and quarters[-1] < MAX_GROWTH * quarters[1]


def compare_rates(server: Server, n_notes: int = 10_000, batch_notes: int = 100) -> None:
    notes, process = make_notes(n_notes), psutil.Process(server.pid)
    before = sum(process.cpu_times()[:2])
    with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=60)) as connection:
        for start in range(0, n_notes, batch_notes):
            connection.request("POST", "/extract/batch", json.dumps(notes[start : start + batch_notes]))
            assert len(json.load(connection.getresponse())["documents"]) == batch_notes
    served = n_notes / (sum(process.cpu_times()[:2]) - before)
    # A first run may compile loops and build indexes, which is no part of starting.
    start_up = min(command_seconds(notes[:3]) for _ in range(2))
    command = n_notes / (command_seconds(notes) - start_up)
    print(f"notes a CPU second: {served:,.0f} in batches of {batch_notes}, {command:,.0f} by the command once started")


def command_seconds(notes: list[str]) -> float:
    with TemporaryDirectory() as folder:
        source = Path(folder, "notes.jsonl")
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in notes))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*ANAMNEX, "extract", str(source), "--workers", "1"], stdout=subprocess.DEVNULL, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    with local_server() as server:
        has_passed = check_load(server, arguments.clients, arguments.seconds)
        compare_rates(server)
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
