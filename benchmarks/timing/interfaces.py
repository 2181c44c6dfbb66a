"""Each interface as a function from notes to results, with what it needs kept open around it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import anamnex
from anamnex import Document
from benchmarks.local_server import local_server

SERVER_BATCH_NOTES = 500


class Interface(NamedTuple):
    """Only `run` is timed. It takes what `prepare` made of the notes, and `read` turns its output into results.

    A result is a note's Document or, from a table, its rows.
    """

    run: Callable[[Any], Iterable[Any]]
    prepare: Callable[[list[str]], Any] = list
    read: Callable[[Any], Iterable[Any]] = list


@contextmanager
def pipe() -> Iterator[Interface]:
    yield Interface(anamnex.load().pipe)


@contextmanager
def alone() -> Iterator[Interface]:
    yield Interface(partial(map, anamnex.extract))


@contextmanager
def pandas() -> Iterator[Interface]:
    import pandas as pd
    import pyarrow as pa

    yield Interface(
        lambda frame: [anamnex.extract_frame(frame)],
        lambda notes: pd.DataFrame({"text": notes}),
        lambda frames: _by_note(pa.Table.from_pandas(frames[0]).to_pylist()),
    )


@contextmanager
def polars() -> Iterator[Interface]:
    import polars as pl

    yield Interface(
        lambda frame: [anamnex.extract_frame(frame)],
        lambda notes: pl.DataFrame({"text": notes}),
        lambda frames: _by_note(frames[0].to_dicts()),
    )


@contextmanager
def spacy() -> Iterator[Interface]:
    from spacy import blank

    nlp = blank("en")
    nlp.add_pipe("anamnex")
    yield Interface(nlp.pipe, read=lambda docs: (doc._.anamnex for doc in docs))


@contextmanager
def server(batch_notes: int = SERVER_BATCH_NOTES) -> Iterator[Interface]:
    def prepare(notes: list[str]) -> list[bytes]:
        starts = range(0, len(notes), batch_notes)
        return [json.dumps({"notes": notes[start : start + batch_notes]}).encode() for start in starts]

    with local_server() as served:
        yield Interface(
            lambda bodies: map(partial(_post, HTTPConnection(served.url.removeprefix("http://"))), bodies),
            prepare,
            lambda replies: (Document.from_dict(d) for reply in replies for d in json.loads(reply)["documents"]),
        )


@contextmanager
def spark() -> Iterator[Interface]:
    """Parquet in and Parquet out, with the driver and one executor on the same core."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from pyspark.sql import SparkSession

    from anamnex.integrations.spark import extract_spark

    def prepare(notes: list[str]) -> str:
        path = f"{folder}/notes.parquet"
        pq.write_table(pa.table({"note_id": range(1, len(notes) + 1), "text": notes}), path)
        return path

    def run(path: str) -> list[str]:
        extract_spark(session.read.parquet(path)).write.parquet(f"{folder}/findings", mode="overwrite")
        return [f"{folder}/findings"]

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with TemporaryDirectory() as folder, builder.config("spark.sql.warehouse.dir", folder).getOrCreate() as session:
        yield Interface(run, prepare, lambda paths: _by_note(pq.read_table(paths[0]).to_pylist()))


def _post(connection: HTTPConnection, body: bytes) -> bytes:
    connection.request("POST", "/extract/batch", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    if response.status != 200:
        raise RuntimeError(f"the server answered {response.status}")
    return response.read()


def _by_note(rows: list[dict[str, Any]]) -> list[list[tuple[Any, ...]]]:
    notes = defaultdict(list)
    for row in rows:
        notes[int(row["note_id"])].append(tuple(row.values()))
    return [notes[number] for number in sorted(notes)]


INTERFACES = {
    "pipe": pipe,
    "alone": alone,
    "pandas": pandas,
    "polars": polars,
    "spacy": spacy,
    "server": server,
    "server-alone": partial(server, 1),
    "spark": spark,
}
