"""Time anamnex beside its peers and print a Markdown table: `python -m benchmarks.speed`, on an idle Linux machine."""

import os
import platform
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import platformdirs
import typer

from benchmarks.timing.bench import Bench, BenchmarkError
from benchmarks.timing.sections import SECTIONS
from benchmarks.timing.texts import Texts


def main(
    shared: Annotated[Path, typer.Argument(help="The public corpora, with text/ and bench/.")] = Path("../shared"),
    only: Annotated[list[str] | None, typer.Option(help=f"Repeatable. Among: {', '.join(SECTIONS)}.")] = None,
    scale: Annotated[float, typer.Option(min=0.001, max=1, help="Shrink the inputs, to try the script.")] = 1.0,
    peers: Annotated[Path | None, typer.Option(help="The peers' folder. By default, in the user's cache.")] = None,
) -> None:
    """The first run installs the peers in their own environment and trains them, which takes a few minutes."""
    if unknown := set(only or ()) - SECTIONS.keys():
        raise typer.BadParameter(f"no section is named '{min(unknown)}'.", param_hint="--only")
    if not all((shared / name).is_dir() for name in ("text/en", "bench")):
        raise typer.BadParameter(f"{shared} has no text/en and bench folders. Give the folder of public corpora.")
    print(f"{_processor()}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start.")
    if scale < 1:
        print(f"Inputs are at scale {scale}, so start-up outweighs the work and the figures say little.")
    print("\n| Measure | anamnex | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|", flush=True)
    failed = []
    with TemporaryDirectory() as scratch:
        peers = peers or platformdirs.user_cache_path("anamnex") / "peers"
        bench = Bench(Texts(shared, scale), Path(scratch), peers.absolute())
        for name in only or SECTIONS:
            start = time.monotonic()
            try:
                for row in SECTIONS[name](bench):
                    print(f"| {' | '.join(row)} |", flush=True)
            except BenchmarkError as error:
                print(f"| {name} | failed | | | | no |", flush=True)
                print(error, file=sys.stderr)
                failed.append(name)
            print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    if bench.peer_versions:
        print(f"\nPeers: {bench.peer_versions}.")
    raise typer.Exit(1 if failed else 0)


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())


if __name__ == "__main__":
    typer.run(main)
