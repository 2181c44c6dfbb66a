"""Run one function over batches in several processes, in order and in bounded memory.

The standard pools share one pipe among their workers, and hang if a worker is killed while writing to it.
Here each worker has its own, so its death is always seen.
"""

import math
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from anamnex.errors import AnamnexError
from anamnex.runtime.crashes import describe_crash

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota."""
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return min(n_cores, math.ceil(quota / period))
    return n_cores


def map_in_workers(
    function: Callable[[Batch], Result], batches: Iterable[Batch], n_workers: int
) -> Generator[Result, None, None]:
    # Forked workers share the models that are already loaded, and start at once.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    workers, connections = [], []
    idle: SimpleQueue[Connection] = SimpleQueue()

    def call(batch: Batch) -> Result:
        connection = idle.get()
        try:
            connection.send(batch)
            result = connection.recv()
        except (EOFError, OSError):
            raise AnamnexError("a worker was killed, perhaps for lack of memory. Try fewer --workers.") from None
        finally:
            idle.put(connection)
        if isinstance(result, AnamnexError):
            raise result
        return result

    threads = ThreadPoolExecutor(n_workers)
    try:
        for _ in range(n_workers):
            ours, theirs = context.Pipe()
            connections.append(ours)
            worker = context.Process(target=_serve, args=(function, theirs, connections), daemon=True)
            worker.start()
            workers.append(worker)
            theirs.close()
            idle.put(ours)
        pending: deque[Future[Result]] = deque()
        for batch in batches:
            pending.append(threads.submit(call, batch))
            if len(pending) > 2 * n_workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.join()
        for connection in connections:
            connection.close()


def _serve(function: Callable[[Any], Any], connection: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With the parent's ends closed here, its death ends the loop and leaves no orphan.
    for other in inherited:
        other.close()
    with suppress(EOFError, OSError):
        while True:
            batch = connection.recv()
            try:
                result = function(batch)
            except Exception as error:
                result = error if isinstance(error, AnamnexError) else AnamnexError(describe_crash(error))
            connection.send(result)
