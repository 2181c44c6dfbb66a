"""What `anamnex train` makes of a user's corpus: `python -m benchmarks.adaptation FOLDER [CORPUS...]`.

Each run is the real command in a process of its own. Results are kept in FOLDER, so the benchmark resumes.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

import anamnex
from anamnex.evaluation.comparison_report import table
from anamnex.evaluation.scores import score
from anamnex.formats.reading import read_corpus
from anamnex.formats.writing import write_documents
from data.corpus.standoff import SHARED

MEASURES = {
    "maccrobat": ["mentions", "relations"],
    "chia": ["mentions", "relations"],
    "cehrner": ["mentions"],
    "medtxt-cr": ["mentions", "modality/positive", "modality/negative"],
}
CURVE_CORPUS, CURVE_SIZES = "ncbi-disease", (5, 20, 80)
FROM_NONE = ["--from", "none"]


def run(folder: Path, name: str, arguments: list[str | Path], test: Path) -> dict[str, float]:
    """Return F1 by measure, with the run's CPU seconds and peak gigabytes."""
    result, model = folder / f"{name}.json", folder / name
    if not result.exists():
        process = subprocess.Popen([Path(sys.executable).with_name("anamnex"), "train", *arguments, "-o", model])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name}: training failed")
        gold = read_corpus(test)
        figures = {key: tally.f1 for key, tally in score(gold, anamnex.load(model).pipe(gold, errors="keep")).items()}
        result.write_text(
            json.dumps(figures | {"seconds": usage.ru_utime + usage.ru_stime, "gigabytes": usage.ru_maxrss / 1e6})
        )
        shutil.rmtree(model)
    return json.loads(result.read_text())


def corpus_row(folder: Path, corpus: str) -> list[str]:
    bench = SHARED / "bench" / corpus
    arguments = [bench / "train.jsonl", "--dev", bench / "dev.jsonl"]
    seeded = [run(folder, f"{corpus}-{seed}", [*arguments, "--seed", seed], bench / "test.jsonl") for seed in "012"]
    unstarted = [run(folder, f"{corpus}-none", [*arguments, *FROM_NONE], bench / "test.jsonl")]
    cells = [" / ".join(f"{mean(r[m] for r in runs):.1f}" for m in MEASURES[corpus]) for runs in (seeded, unstarted)]
    cost = f"{max(r['seconds'] for r in seeded):.0f} s, {max(r['gigabytes'] for r in seeded):.1f} GB"
    return [f"{corpus} {' / '.join(MEASURES[corpus])}", *cells, cost]


def as_one_label(path: Path) -> list[anamnex.Document]:
    """The corpus's four kinds of disease name, merged as is usual."""
    return [d.replace(mentions=tuple(replace(m, label="Disease") for m in d.mentions)) for d in read_corpus(path)]


def curve_rows(folder: Path) -> list[list[str]]:
    corpus = SHARED / "corpora" / CURVE_CORPUS
    notes, test = as_one_label(corpus / "NCBItrainset_corpus.txt"), folder / f"{CURVE_CORPUS}-test.jsonl"
    write_documents(as_one_label(corpus / "NCBItestset_corpus.txt"), test)
    random.Random(0).shuffle(notes)
    rows = []
    for size in CURVE_SIZES:
        sample = folder / f"{CURVE_CORPUS}-{size}.jsonl"
        write_documents(notes[:size], sample)
        started, unstarted = (
            run(folder, f"{sample.stem}-{start}", [sample, *options], test)
            for start, options in (("bundled", []), ("none", FROM_NONE))
        )
        cost = f"{started['seconds']:.0f} s, {started['gigabytes']:.1f} GB"
        rows.append(
            [
                f"{CURVE_CORPUS} mentions, {size} notes",
                f"{started['mentions']:.1f}",
                f"{unstarted['mentions']:.1f}",
                cost,
            ]
        )
    return rows


if __name__ == "__main__":
    results = Path(sys.argv[1])
    results.mkdir(parents=True, exist_ok=True)
    every_row = []
    for chosen in sys.argv[2:] or [*MEASURES, CURVE_CORPUS]:
        every_row += curve_rows(results) if chosen == CURVE_CORPUS else [corpus_row(results, chosen)]
    print(table(["Strict F1", "Default", "`--from none`", "CPU time and memory"], every_row))
