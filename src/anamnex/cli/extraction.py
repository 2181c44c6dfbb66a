"""Join the inputs, outputs and messages of `anamnex extract` into a job."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from anamnex.cli.notices import Notices, counted
from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.decoding import STANDARD_INPUT, without_surrogates
from anamnex.formats.options import ReadOptions
from anamnex.formats.output import Output
from anamnex.formats.reading import Inputs
from anamnex.formats.writer import WriteOptions, Writer
from anamnex.formats.writing import NOTES_FOR_COLUMNS, describe_losses, make_writer, meta_columns
from anamnex.runtime.checkpoints import job_fingerprint
from anamnex.runtime.extractor import CHUNK_CHARACTERS, Extractor
from anamnex.runtime.folder import BUNDLED
from anamnex.runtime.job import Job
from anamnex.runtime.workers import usable_cores


def run_extraction(
    extractor: Extractor,
    source: str | list[Path],
    options: ReadOptions,
    path: Path | None,
    name: str,
    *,
    n_workers: int | None,
    resume: bool,
) -> bool:
    """Extract from one text, or from files and folders. Return whether every note was done."""
    inputs = Inputs([] if isinstance(source, str) else source, options)
    items = iter([Document(id="1", text=without_surrogates(source))] if isinstance(source, str) else inputs)
    head = list(_head(items))
    columns = meta_columns(item for item in chain(head, _first_rows(inputs)) if isinstance(item, Document))
    write_options = WriteOptions(columns, options.patient_column, to_file=path is not None)
    outputs = [Output(_writer(name, write_options), path)]
    if path and options.patient_column:
        from anamnex.formats.tables.patients import patient_output

        outputs.append(patient_output(path, name, write_options))
    tools = [*filter(None, [extractor.dictionary]), *sorted((extractor.folder or BUNDLED).rglob("*.*"))]
    read_files = [*inputs.with_companions(), *tools]
    for output in outputs:
        output.refuse_overwriting(read_files)
    can_resume = outputs[0].draft and inputs.files and not any(map(_is_stream, inputs.files))
    fingerprint = job_fingerprint(read_files, (options, name, extractor.lang)) if can_resume else None

    with Notices(shows_progress=path is not None or not sys.stdout.isatty()) as notices:
        notices.passed_over(inputs.skipped)
        job = Job(
            extractor,
            outputs,
            keep_mentions=options.annotations,
            n_workers=n_workers or usable_cores(),
            report=notices.fault,
            advance=notices.advance,
        )
        try:
            job.run(chain(head, items), fingerprint, resume=resume)
        except BaseException:
            if outputs[0].keep and job.state.n_notes:
                done = counted(job.state.n_notes, "note")
                notices.say(f"Stopped after {done}. To finish, run the same command with --resume.")
            raise
        for line in _summary(job, outputs, name):
            notices.say(line)
    return not (job.n_unread or job.state.n_failed)


def _is_stream(file: Path) -> bool:
    return file == STANDARD_INPUT or (file.exists() and not file.is_file())


def _head(items: Iterator[Document | InputError]) -> Iterator[Document | InputError]:
    """The first notes, from which a table takes its columns."""
    n_characters = 0
    for item in islice(items, NOTES_FOR_COLUMNS):
        yield item
        if isinstance(item, Document) and (n_characters := n_characters + len(item.text)) > CHUNK_CHARACTERS:
            return


def _first_rows(inputs: Inputs) -> Iterable[Document | InputError]:
    """Later files may have other columns."""
    files = [file for file in inputs.files[1:] if file.suffix.lower() != ".txt" and not _is_stream(file)]
    return (item for file in files for item in islice(inputs.read(file), 1))


def _writer(name: str, options: WriteOptions) -> Writer:
    if name != "table":
        return make_writer(name, options)
    from anamnex.cli.terminal import TerminalWriter

    return TerminalWriter(options)


def _summary(job: Job, outputs: list[Output], name: str) -> Iterator[str]:
    state, n_faults = job.state, job.n_unread + job.state.n_failed
    if state.losses:
        yield describe_losses(Counter(state.losses), name)
    if job.is_written and (outputs[0].path or n_faults):
        places = " and ".join(str(output.path or "standard output") for output in outputs)
        resumed = f" ({job.n_resumed:,} from the earlier run)" if job.n_resumed else ""
        faults = f" See the {counted(n_faults, 'fault')} above for what was left out." if n_faults else ""
        yield f"Wrote {counted(state.n_notes - state.n_failed, 'note')}{resumed} to {places}.{faults}"
