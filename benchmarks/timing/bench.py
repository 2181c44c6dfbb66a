"""Run the command line, an interface or a peer in a fresh process, held to one core."""

import json
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.timing.texts import WARM_UP_WORDS, Texts, count_words

PEER_PACKAGES = ("medspacy==1.3.1", "spacy>=3.7,<3.8", "python-crfsuite>=0.9.11")
FIRST_NOTES = {
    "en": "No fever. Severe pain in the left knee.",
    "zh": "患者无发热，咳嗽3天。",
    "ja": "発熱はない。咳嗽あり。",
}
N_STARTS = 3

_HERE = Path(__file__).parent
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
# Spark's workers use this environment, and no address but loopback.
_SPARK = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}


class BenchmarkError(Exception):
    pass


class Usage(NamedTuple):
    """Seconds, and the peak of the largest single process. `reply` is what the command itself printed as JSON."""

    cpu: float
    wall: float
    peak_mb: float
    reply: Any = None


class Bench:
    def __init__(self, texts: Texts, scratch: Path, peers: Path) -> None:
        self.texts, self.scratch, self._peers = texts, scratch, peers
        self.peer_versions = ""
        self._cold_starts: dict[str, Usage] = {}
        self._default_jobs: dict[tuple[str, ...], Usage] = {}

    def run(self, *command: object, n_cores: int = 1, replies: bool = False) -> Usage:
        words = list(map(str, command))
        done = subprocess.run(
            [sys.executable, "-S", _HERE / "meter.py", str(n_cores), *words],
            capture_output=True,
            cwd=_HERE.parents[1],
            env=os.environ | _ONE_THREAD | _SPARK,
        )
        if done.returncode:
            raise BenchmarkError(f"{' '.join(words)} failed:\n{done.stderr.decode(errors='replace')[-3000:]}")
        lines = done.stdout.splitlines()
        return Usage(**json.loads(lines[-1]), reply=json.loads(lines[-2]) if replies else None)

    def typical(self, *command: object) -> Usage:
        """The median of a few runs, after one that fills the caches on disk."""
        runs = [self.run(*command)[:3] for _ in range(1 + N_STARTS)][1:]
        return Usage(*map(median, zip(*runs, strict=True)))

    def saved(self, notes: list[str], lang: str | None = None, name: str = "notes") -> Path:
        path = self.scratch / f"{name}.jsonl"
        known = {"lang": lang} if lang else {}
        path.write_text("".join(json.dumps({"text": n} | known, ensure_ascii=False) + "\n" for n in notes), "utf-8")
        return path

    def cold_start(self, lang: str = "en") -> Usage:
        if lang not in self._cold_starts:
            self._cold_starts[lang] = self.typical(self.anamnex, "extract", "--text", FIRST_NOTES[lang])
        return self._cold_starts[lang]

    def extract(self, source: Path, lang: str = "en", *, to: str = "jsonl", n_workers: int = 1) -> Usage:
        """File in, file out. The language is given because a few short notes would be taken for another."""
        self.cold_start(lang)
        options = ("--to", to, "-o", self.scratch / f"out-{to}", "--lang", lang, "--workers", n_workers)
        return self.run(self.anamnex, "extract", source, *options, n_cores=n_workers)

    def working_time(self, usage: Usage, lang: str = "en") -> float:
        return max(usage.cpu - self.cold_start(lang).cpu, 0.001)

    def default_job(self, notes: list[str]) -> Usage:
        """English to JSONL. Several sections compare with it, so it is run once an input."""
        if (key := tuple(notes)) not in self._default_jobs:
            self._default_jobs[key] = self.extract(self.saved(notes))
        return self._default_jobs[key]

    def cli_rate(self, notes: list[str]) -> float:
        """Words a second, less start-up: what the other interfaces and formats are held to."""
        return count_words(notes) / self.working_time(self.default_job(notes))

    def probe(
        self, task: str, interface: str, notes: list[str], n_warm_words: int = WARM_UP_WORDS, n_cores: int = 1
    ) -> Usage:
        paths = self.saved(notes), self.saved(self.texts.warm_up(n_warm_words), name="warm-up")
        command = (sys.executable, "-m", "benchmarks.timing.probe", task, interface, *paths)
        return self.run(*command, n_cores=n_cores, replies=True)

    def peer(self, name: str, notes: list[str]) -> Usage:
        return self.run(self.peer_python, _HERE / "peers.py", name, self._models, self.saved(notes), replies=True)

    @property
    def anamnex(self) -> Path:
        return Path(sys.executable).with_name("anamnex")

    @property
    def _models(self) -> Path:
        return self._peers / "trained"

    @cached_property
    def peer_python(self) -> Path:
        python, versions = self._peers / "bin" / "python", self._models / "versions.txt"
        if not versions.exists():
            print(f"Installing and training the peers in {self._peers}", file=sys.stderr)
            self.run(sys.executable, "-m", "venv", self._peers)
            self.run(python, "-m", "pip", "install", *PEER_PACKAGES, n_cores=os.cpu_count() or 1)
            self.run(python, _HERE / "peers.py", "train", self._models, self.texts.shared / "bench")
        self.peer_versions = versions.read_text()
        return python
