"""Run `anamnex serve` on a free loopback port, for the benchmarks, the screenshot and the tests."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ANAMNEX = [sys.executable, "-c", "from anamnex.cli.main import run; run()"]


class Server(NamedTuple):
    """`log` holds all that the server printed, and `scratch` is its temporary folder."""

    url: str
    pid: int
    log: Path
    scratch: Path


@contextmanager
def local_server(*options: str) -> Iterator[Server]:
    with TemporaryDirectory() as folder, TemporaryDirectory() as scratch, Path(folder, "log").open("wb") as output:
        log, environment = Path(output.name), os.environ | {"TMPDIR": scratch, "ANAMNEX_API_KEY": ""}
        command = [*ANAMNEX, "serve", "--port", "0", *options]
        with subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
            try:
                while not (address := re.search(r"Serving on (\S+) ", log.read_text())):
                    if process.poll() is not None:
                        raise RuntimeError(f"The server did not start: {log.read_text()}")
                    time.sleep(0.05)
                yield Server(address[1], process.pid, log, Path(scratch))
            finally:
                process.terminate()
