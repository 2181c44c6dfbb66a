"""Give `anamnex extract` inputs at and past its limits, under a cap on memory and CPU time: python -m benchmarks.limits

Run `anamnex extract` once before, so that its compiling is not counted.
"""

import argparse
import os
import resource
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

MAX_BYTES, MAX_CPU_SECONDS = 2 << 30, 60
COMMAND = [str(Path(sys.executable).with_name("anamnex")), "extract", "--workers", "1", "-o", "found.jsonl"]
NOTE = (Path(__file__).parents[1] / "examples" / "notes" / "discharge-en.txt").read_bytes()
MEGABYTE = b"a" * 1_000_000
LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))


def parts(*pieces: Iterable[bytes]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(chain(*pieces))

    return write


def workbook(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines(repeat(MEGABYTE, 1100))


def parquet(path: Path) -> None:
    # In another process, since a child's peak memory starts from its parent's.
    table = "pa.table({'text': ['a' * 150_000_000]})"
    write = f"pq.write_table({table}, {str(path)!r}, compression='zstd', use_dictionary=False, write_statistics=False)"
    subprocess.run([sys.executable, "-c", f"import pyarrow as pa, pyarrow.parquet as pq; {write}"], check=True)


CASES = {
    "A note of 1 MB": ("a.txt", parts(repeat(NOTE, 1_000_000 // len(NOTE)))),
    "A note of 10 MB": ("a.txt", parts(repeat(NOTE, 10_000_000 // len(NOTE)))),
    "A note of 60 MB": ("a.txt", parts(repeat(NOTE, 60_000_000 // len(NOTE)))),
    "A JSONL line of 300 MB": ("a.jsonl", parts([b'{"text": "'], repeat(MEGABYTE, 300))),
    "A CSV quote left open for 150 MB": ("a.csv", parts([b'id,text\n1,"'], repeat(MEGABYTE + b"\n", 150))),
    "JSON a million levels deep": ("a.jsonl", parts([b'{"text": "", "a": ', b"[" * 1_000_000])),
    "XML a million levels deep": ("a.xml", parts([b"<a>" * 1_000_000, b"x", b"</a>" * 1_000_000])),
    "XML entities of a terabyte": ("a.xml", parts([f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><a>&e12;</a>'.encode()])),
    "A workbook that unpacks to 1.1 GB": ("a.xlsx", workbook),
    "A Parquet cell of 150 MB": ("a.parquet", parquet),
}


def trial(case: str) -> str:
    name, write = CASES[case]
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        with subprocess.Popen([*COMMAND, name], cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
            message = process.stderr.read().partition("\n")[0]
            _, status, usage = os.wait4(process.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return f"| {case} | {os.waitstatus_to_exitcode(status)} | {seconds:.1f} | {megabytes:,.0f} | {message} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="how many inputs to try at once")
    with ThreadPoolExecutor(parser.parse_args().jobs) as pool:
        print("| Input | Exit status | CPU seconds | Peak MB | Message |\n|---|---|---|---|---|")
        for row in pool.map(trial, CASES):
            print(row, flush=True)
