"""Fuzz each of our parsers with atheris. Only our own errors may come out.

    pip install atheris
    python -m benchmarks.fuzz FOLDER [--seconds 600] [--only brat,xml] [--jobs 2]

FOLDER keeps each target's corpus from run to run, and an input and a traceback for each kind of finding.
"""

import argparse
import os
import random
import re
import resource
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import Any, NoReturn

import atheris

MAX_CPU_SECONDS, MAX_BYTES = 5, 4 << 30
# Numba cannot compile instrumented bytecode.
COMPILED = ["text.tokens", "text.sentences", "task.features.hashed", "task.pairs", "task.viterbi", "terms.kernels"]
# Strings and numbers; lists and objects; words; lines.
VALUES = [
    re.compile(pattern)
    for pattern in (rb'"[^"\n]*"(?!:)|-?\d[\d.]*', rb"\[[^\[\]]*\]|\{[^{}]*\}", rb"\w+", rb"[^\n]*\n")
]
ODD_VALUES = [
    *b'null true -1 0 1.5 1e999 NaN [] {} [[]] [null] [{}] {"a":1} "" "0" "\\ud800" "\\u0000" "../a"'.split(),
    *(text.encode() for text in ("", " ", "\t", "\r\n", "\0", "\ufeff", "²", "９", "𠮷", "\u2028", "ß", "e\u0301")),
    *(b"9" * 20, b"9" * 400, b"9" * 4400, b"[" * 1200, b"\xff"),
]


class TooSlow(BaseException):
    """Not an Exception, which a reader might turn into its own error."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=600, help="CPU time for each target")
    parser.add_argument("--only", help="targets, parted by commas")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    options = parser.parse_args()
    folder = options.folder.resolve()
    # With bounds checks, a compiled loop that leaves its array raises. Such code needs a cache of its own.
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(folder / "numba"), OPENBLAS_NUM_THREADS="1")
    with atheris.instrument_imports(include=["anamnex"], exclude=[f"anamnex.{name}" for name in COMPILED]):
        from benchmarks.fuzz_targets import TARGETS

        targets = {name: TARGETS[name] for name in (options.only.split(",") if options.only else TARGETS)}
        for name, target in targets.items():
            shutil.rmtree(folder / name / "scratch", ignore_errors=True)
            for part in ("corpus", "findings", "scratch"):
                (folder / name / part).mkdir(parents=True, exist_ok=True)
            for number, seed in enumerate(target.seeds):
                # This loads and compiles what the target needs, and fails if a seed is not accepted.
                target.parse(seed, folder / name / "scratch")
                (folder / name / "corpus" / f"seed-{number}").write_bytes(seed)

    print("| Target | Executions | CPU seconds | Findings |\n|---|---|---|---|", flush=True)
    waiting, running, n_findings = list(targets), {}, 0
    while waiting or running:
        while waiting and len(running) < options.jobs:
            name, n_runs = waiting.pop(0), RawValue("q")
            if not (child := os.fork()):
                fuzz(targets[name].parse, folder / name, options.seconds, n_runs)
            running[child] = name, n_runs
        child, status, usage = os.wait3(0)
        name, n_runs = running.pop(child)
        n_found = len(list((folder / name / "findings").glob("*.txt"))) + bool(status)
        print(f"| {name} | {n_runs.value:,} | {usage.ru_utime + usage.ru_stime:.0f} | {n_found} |", flush=True)
        n_findings += n_found
    sys.exit(bool(n_findings))


def fuzz(parse: Callable[[bytes, Path], None], folder: Path, seconds: int, n_runs: Any) -> NoReturn:
    from anamnex.errors import AnamnexError

    def run(content: bytes) -> None:
        if time.process_time() > seconds:
            os._exit(0)
        n_runs.value += 1
        # CPU time, since libFuzzer's own timeout counts the waits of a busy machine.
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        try:
            parse(content, folder / "scratch")
        except AnamnexError:
            pass
        except (Exception, TooSlow) as error:
            record(error, content, folder / "findings")
        signal.setitimer(signal.ITIMER_PROF, 0)

    for earlier in (folder / "findings").iterdir():
        earlier.rename(folder / "corpus" / earlier.name) if earlier.suffix == ".input" else earlier.unlink()
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    signal.signal(signal.SIGPROF, time_out)
    flags = [
        "-timeout=86400",
        "-report_slow_units=86400",
        "-max_len=16000",
        f"-artifact_prefix={folder}/findings/",
    ]
    atheris.Setup([sys.argv[0], *flags, str(folder / "corpus")], run, custom_mutator=mutate)
    atheris.Fuzz()
    sys.exit()


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    """Flipped bytes mostly break the syntax, so half the time one value is swapped for an odd one or a neighbour."""
    chance = random.Random(seed)
    values = list(chance.choice(VALUES).finditer(content))
    if not values or chance.random() < 0.5:
        return atheris.Mutate(content, max_size)
    old = chance.choice(values)
    new = chance.choice(ODD_VALUES) if chance.random() < 0.7 else chance.choice(values)[0]
    return (content[: old.start()] + new + content[old.end() :])[:max_size]


def record(error: BaseException, content: bytes, folder: Path) -> None:
    """Keep the first input for each type of error and line of ours."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if "anamnex" in Path(frame.filename).parts), frames[-1])
    report = folder / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}.txt"
    if not report.exists():
        report.write_text("".join(traceback.format_exception(error)), "utf-8", "backslashreplace")
        report.with_suffix(".input").write_bytes(content)


def time_out(*_: object) -> NoReturn:
    raise TooSlow


if __name__ == "__main__":
    main()
