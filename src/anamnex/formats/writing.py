"""Write documents in any supported format. A format is a line in `WRITERS` and a subclass of `writer.Writer`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.output import Output
from anamnex.formats.writer import PackedWriter, WriteOptions, Writer


class Format(NamedTuple):
    """`writer` is `module.Class` within this package. The first format that lists an ending is chosen for it."""

    writer: str
    endings: tuple[str, ...] = ()


WRITERS = {
    "jsonl": Format("jsonl.JsonlWriter", (".jsonl", ".ndjson")),
    "csv": Format("tables.delimited.CsvWriter", (".csv",)),
    "tsv": Format("tables.delimited.TsvWriter", (".tsv",)),
    "xlsx": Format("tables.excel.ExcelWriter", (".xlsx",)),
    "brat": Format("annotation.brat_writer.BratWriter"),
    "conll": Format("annotation.conll_writer.ConllWriter", (".conll", ".iob", ".iob2", ".bio")),
    "xml": Format("annotation.inline_xml_writer.InlineXmlWriter", (".xml",)),
    "label-studio": Format("annotation.label_studio_writer.LabelStudioWriter"),
    "parquet": Format("tables.parquet.ParquetWriter", (".parquet",)),
    "omop": Format("tables.omop.OmopWriter"),
    "fhir": Format("fhir.bundles.FhirWriter"),
    "html": Format("html.view.HtmlWriter", (".html", ".htm")),
}

# A table takes its columns from this many of the first notes.
NOTES_FOR_COLUMNS = 1000
_BATCH_ITEMS = 500
Item = TypeVar("Item")


def choose_format(name: str | None, path: Path | None) -> str:
    """The format that was named, else the one that the path's ending implies, else JSONL."""
    if name:
        if name.lower() not in WRITERS:
            raise InputError(f"'{name}' is not an output format. Choose among {', '.join(WRITERS)}.")
        return name.lower()
    if path is None or not path.suffix:
        return "jsonl"
    for known, (_, endings) in WRITERS.items():
        if path.suffix.lower() in endings:
            return known
    raise InputError.at(path, f"its ending implies no format. Give --to one of {', '.join(WRITERS)}.")


def make_writer(name: str, options: WriteOptions | None = None) -> Writer:
    module, _, class_name = WRITERS[name].writer.rpartition(".")
    return getattr(import_module(f"anamnex.formats.{module}"), class_name)(options)


def meta_columns(documents: Iterable[Document]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for document in documents for name in document.meta))


def write_documents(
    documents: Iterable[Document], path: Path | None, name: str | None = None, *, inputs: Iterable[Path] = ()
) -> Counter[str]:
    """Stream documents to a path or to standard output, never over `inputs`. Return what the format could not hold.

    If `documents` raises, whatever was at the path stays as it was.
    """
    batches, losses = batched(documents), Counter[str]()
    first = next(batches, [])
    writer = make_writer(choose_format(name, path), WriteOptions(meta_columns(first), to_file=path is not None))
    write_records(writer, (writer.render(batch, losses) for batch in chain([first], batches) if batch), path, inputs)
    return +losses


def write_records(writer: Writer, parts: Iterable[list[bytes]], path: Path | None, inputs: Iterable[Path] = ()) -> None:
    output = Output(writer, path)
    output.refuse_overwriting(inputs)
    with output.reserved(), output.opened():
        for records in parts:
            output.write(records)
        output.finish()
        output.publish()


def batched(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, _BATCH_ITEMS)), [])


def to_bytes(documents: Sequence[Document], name: str) -> bytes:
    """A whole file of a format that is not a folder."""
    writer = make_writer(choose_format(name, None), WriteOptions(meta_columns(documents)))
    records = writer.render(documents, Counter())
    if not isinstance(writer, PackedWriter):
        return writer.header() + (writer.join(records, 0) if records else b"") + writer.footer()
    with TemporaryDirectory() as scratch:
        writer.pack(records, Path(scratch, "packed"))
        return Path(scratch, "packed").read_bytes()


def describe_losses(losses: Counter[str], name: str) -> str:
    return f"Left out of the {name} output: {'; '.join(f'{n:,} {what}' for what, n in losses.items())}."
