import subprocess

import httpx
import pytest

from benchmarks.local_server import ANAMNEX, local_server


@pytest.fixture(scope="session")
def server():
    with local_server("--max-request-mb", "1") as running:
        yield running


@pytest.fixture(scope="session")
def locked_server():
    with local_server("--api-key", "open-sesame") as running:
        yield running


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as connected:
        yield connected


@pytest.fixture
def command_output(tmp_path):
    def run(*arguments):
        subprocess.run([*ANAMNEX, "extract", *arguments, "-o", tmp_path / "expected"], check=True)
        return (tmp_path / "expected").read_bytes()

    return run
