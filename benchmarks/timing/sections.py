"""What is measured. Times are CPU time on one core, unless a row says wall."""

import json
import os
import sys
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter

from anamnex import Document
from anamnex.formats.writing import WRITERS
from benchmarks.timing.bench import FIRST_NOTES, Bench, Usage
from benchmarks.timing.probe import count_differences
from benchmarks.timing.rows import Row, compared, stated
from benchmarks.timing.texts import LARGE_WORDS, PEER_WORDS, WARM_UP_WORDS, count_words, without_punctuation

MAX_WORKER_MB = 500
HALF = ("≥", 0.5)
NAMES = {
    "pipe": "Python, `pipe`",
    "alone": "Python, one note a call",
    "pandas": "pandas",
    "polars": "polars",
    "spacy": "spaCy component, with spaCy's tokeniser",
    "server": "Server, batches, with the client",
    "spark": "Spark, Parquet to Parquet, with the JVM",
}
_CLI = "CLI, JSONL, less start-up"


def english(bench: Bench) -> Iterator[Row]:
    notes = bench.texts.codiesp
    usage = bench.default_job(notes)
    measure = f"English, {count_words(notes):,} words, file to JSONL, with start-up"
    peers = {}
    for name, title, n_words, target in (
        ("spacy", "spaCy `ner`, warm", PEER_WORDS, ("≥", 5)),
        ("crf-en", "word CRF, warm", 4 * PEER_WORDS, None),
        ("medspacy", "medspaCy, warm", PEER_WORDS // 3, None),
    ):
        sample = bench.texts.sample(n_words)
        peers[name] = bench.peer(name, sample)
        rate = count_words(sample) / peers[name].reply["seconds"]
        yield compared(measure, count_words(notes) / usage.cpu, "words/s", title, rate, target)
    yield compared("Peak memory of that job", usage.peak_mb, "MB", "spaCy `ner` on its sample", peers["spacy"].peak_mb)


def cjk(bench: Bench) -> Iterator[Row]:
    for lang, title in (("zh", "Chinese"), ("ja", "Japanese")):
        notes = bench.texts.cjk(lang)
        size, usage = sum(map(len, notes)), bench.extract(bench.saved(notes), lang)
        crf = size / bench.peer(f"crf-{lang}", notes).reply["seconds"]
        for how, seconds in (("with", usage.cpu), ("less", bench.working_time(usage, lang))):
            measure = f"{title}, {size:,} characters, file to JSONL, {how} start-up"
            yield compared(measure, size / seconds, "characters/s", "character CRF, warm", crf, ("≥", 1))


def startup(bench: Bench) -> Iterator[Row]:
    peer = bench.typical(bench.peer_python, "-c", "import medspacy")
    starts = {f"CLI, {lang}": bench.cold_start(lang) for lang in FIRST_NOTES}
    starts["Python, en"] = bench.typical(
        sys.executable, "-c", f"import anamnex; anamnex.extract({FIRST_NOTES['en']!r})"
    )
    for name, usage in starts.items():
        yield compared(
            f"Cold start to the first result, {name}", usage.cpu, "s", "`import medspacy`", peer.cpu, ("≤", 1)
        )


def latency(bench: Bench) -> Iterator[Row]:
    notes = bench.texts.sentences()
    peer = 1000 * bench.peer("spacy-sentence", notes).reply["seconds"]
    ours = 1000 * bench.probe("latency", "alone", notes).reply["cpu"]
    yield compared(f"One sentence, warm, median of {len(notes)}", ours, "ms", "spaCy `ner`", peer, ("<", 1))
    served = 1000 * bench.probe("latency", "server-alone", notes).reply["wall"]
    yield compared("One sentence, over HTTP, wall", served, "ms", "Python", ours)


def interfaces(bench: Bench) -> Iterator[Row]:
    yield from (_interface(bench, name, bench.texts.large, WARM_UP_WORDS) for name in NAMES if name != "spark")


def spark(bench: Bench) -> Iterator[Row]:
    # Planning a job and compiling the JVM's loops cost seconds, so both the input and the warm-up are larger.
    yield _interface(bench, "spark", bench.texts.codiesp, LARGE_WORDS // 2)


def formats(bench: Bench) -> Iterator[Row]:
    notes = bench.texts.large
    jsonl = bench.cli_rate(notes)

    def row(measure: str, name: str, usage: Usage) -> Row:
        rate, target = count_words(notes) / bench.working_time(usage), None if name in ("xlsx", "html") else HALF
        return compared(f"{measure} (peak {usage.peak_mb:.0f} MB)", rate, "words/s", _CLI, jsonl, target)

    source = bench.saved(notes)
    for name in [name for name in WRITERS if name != "jsonl"]:
        yield row(f"Output as {name}", name, bench.extract(source, to=name))
    pyarrow.csv.write_csv(pa.table({"text": notes}), source.with_suffix(".csv"))
    pyarrow.parquet.write_table(pa.table({"text": notes}), source.with_suffix(".parquet"))
    with xlsxwriter.Workbook(source.with_suffix(".xlsx")) as workbook:
        workbook.add_worksheet().write_column(0, 0, ["text", *notes])
    for name in ("csv", "parquet", "xlsx"):
        yield row(f"Input as {name}", name, bench.extract(source.with_suffix(f".{name}")))


def workers(bench: Bench) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield stated("Two workers", "not measured: there is one core")
        return
    notes = bench.texts.english
    source, n_words = bench.saved(notes), count_words(notes)
    one, two = (bench.extract(source, n_workers=n_workers) for n_workers in (1, 2))
    measure = f"Two workers, {n_words:,} words, wall, with start-up"
    yield compared(measure, n_words / two.wall, "words/s", "one worker", n_words / one.wall, ("≥", 1.7))
    yield _memory(f"{len(notes):,} ordinary notes, one worker", one)
    yield _memory(f"{len(notes):,} ordinary notes, the largest process with two workers", two)


def scaling(bench: Bench) -> Iterator[Row]:
    many = [bench.texts.many_notes(share) for share in (0.1, 1)]
    long = [bench.texts.long_note(share) for share in (0.1, 1)]
    title = f"One note of {len(long[1].encode()) / 1e6:.1f} MB"
    for measure, inputs in (
        (f"{len(many[1]):,} notes of {count_words(many[1]) / len(many[1]):.0f} words", many),
        (title, [[note] for note in long]),
        (f"{title}, without punctuation", [[without_punctuation(note)] for note in long]),
    ):
        # The smaller job is about as short as start-up, so one run of it is too noisy to divide by.
        small = sorted(bench.extract(bench.saved(inputs[0])) for _ in range(3))[1]
        large = bench.extract(bench.saved(inputs[1]))
        seconds = bench.working_time(large), bench.working_time(small)
        yield compared(f"{measure}, less start-up", seconds[0], "s", "a tenth of it", seconds[1], ("≤", 12))
        if inputs is many:
            yield _memory(f"{measure} ({small.peak_mb:.0f} MB for a tenth of them)", large)
        else:
            yield stated(f"Peak memory: {measure.replace('One', 'one')}", f"{large.peak_mb:,.0f} MB")


def sameness(bench: Bench) -> Iterator[Row]:
    notes = bench.texts.mixed()

    def row(name: str, n_different: int) -> Row:
        return stated(
            f"Notes that differ from `pipe`: {name}", f"{n_different} of {len(notes):,}", "0", not n_different
        )

    output = bench.scratch / "workers.jsonl"
    bench.run(bench.anamnex, "extract", bench.saved(notes), "-o", output, "--workers", 2, n_cores=2)
    documents = (Document.from_dict(json.loads(line)) for line in output.read_bytes().splitlines())
    yield row("CLI, two workers", count_differences(documents, notes))
    for name in [name for name in NAMES if name != "pipe"]:
        yield row(NAMES[name].split(", with")[0], bench.probe("differences", name, notes, 0, n_cores=2).reply)


def stages(bench: Bench) -> Iterator[Row]:
    notes = bench.texts.large
    spent, n_words = bench.probe("stages", "pipe", notes).reply, count_words(notes)
    total = sum(spent.values())
    yield compared("The whole job, warm", n_words / total, "words/s", "its encoder alone", n_words / spent["encoder"])
    yield from (stated(f"Share of the time: {name}", f"{seconds / total:.0%}") for name, seconds in spent.items())


def _interface(bench: Bench, name: str, notes: list[str], n_warm_words: int) -> Row:
    rate = count_words(notes) / bench.probe("seconds", name, notes, n_warm_words).reply
    return compared(f"{NAMES[name]}, warm", rate, "words/s", _CLI, bench.cli_rate(notes), HALF)


def _memory(what: str, usage: Usage) -> Row:
    return stated(
        f"Peak memory: {what}", f"{usage.peak_mb:,.0f} MB", f"< {MAX_WORKER_MB}", usage.peak_mb < MAX_WORKER_MB
    )


SECTIONS = {
    section.__name__: section
    for section in (english, cjk, startup, latency, workers, scaling, stages, interfaces, spark, sameness, formats)
}
