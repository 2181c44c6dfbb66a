"""Measure one interface from within a fresh process: `probe TASK INTERFACE NOTES WARM_UP` prints JSON."""

import json
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from statistics import median
from typing import Any

import psutil

import anamnex
from anamnex import Document
from benchmarks.timing.interfaces import INTERFACES, Interface
from benchmarks.timing.texts import read_notes


def seconds(interface: Interface, notes: list[str]) -> float:
    """The CPU time of this process and of all below it, such as the server, or Spark's JVM and workers."""
    prepared = interface.prepare(notes)
    start = _tree_seconds()
    deque(interface.run(prepared), maxlen=0)
    return _tree_seconds() - start


def latency(interface: Interface, notes: list[str]) -> dict[str, float]:
    """The median of single notes. The wall clock is for the server, whose work another process does."""
    results, cpu, wall = iter(interface.run(interface.prepare(notes))), [], []
    for _ in notes:
        start = time.process_time(), time.perf_counter()
        next(results)
        cpu.append(time.process_time() - start[0])
        wall.append(time.perf_counter() - start[1])
    return {"cpu": median(cpu), "wall": median(wall)}


def differences(interface: Interface, notes: list[str]) -> int:
    return count_differences(interface.read(list(interface.run(interface.prepare(notes)))), notes)


def count_differences(results: Iterable[Any], notes: list[str]) -> int:
    """The notes whose mentions, links, context, codes or scores are not those of one batch in Python."""
    from anamnex.formats.tables.rows import finding_rows

    return sum(
        (result.mentions, result.relations) != (document.mentions, document.relations)
        if document and isinstance(result, Document)
        else not document or result != finding_rows([document])[0]
        for result, document in zip_longest(results, anamnex.load().pipe(notes))
    )


def stages(interface: Interface, notes: list[str]) -> dict[str, float]:
    """CPU seconds by stage, each without the stages that it calls."""
    from anamnex.runtime.assembly import Assembler
    from anamnex.runtime.model import Model
    from anamnex.runtime.onnx_scorer import OnnxScorer
    from anamnex.task.decoding import Decoder
    from anamnex.terms.coding import Coder

    spent: Counter[str] = Counter()

    def clocked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.process_time() - spent.total()
            result = function(*arguments, **options)
            spent[name] += time.process_time() - spent.total() - start
            return result

        return call

    for owner, method, name in (
        (OnnxScorer, "encode", "encoder"),
        (OnnxScorer, "judge", "link and context heads"),
        (Decoder, "find", "features, tag decoding and pairs"),
        (Model, "annotate", "tokens and sentences"),
        (Coder, "code", "ICD-10 codes"),
        (Assembler, "documents", "quantities and objects"),
    ):
        setattr(owner, method, clocked(name, getattr(owner, method)))
    clocked("language, batching and JSON", deque)((document.to_json() for document in interface.run(notes)), maxlen=0)
    return dict(spent.most_common())


def _tree_seconds() -> float:
    this = psutil.Process()
    total = sum(this.cpu_times()[2:4])
    for child in this.children(recursive=True):
        # One that has ended is in its parent's times.
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total + time.process_time()


TASKS = {task.__name__: task for task in (seconds, latency, differences, stages)}

if __name__ == "__main__":
    task, name, notes_path, warm_up_path = sys.argv[1:]
    with INTERFACES[name]() as opened:
        deque(opened.run(opened.prepare(read_notes(Path(warm_up_path)))), maxlen=0)
        reply = TASKS[task](opened, read_notes(Path(notes_path)))
    print(json.dumps(reply))
