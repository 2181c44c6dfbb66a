"""A run from notes to outputs: in batches, in order, over several processes, and ready to be resumed."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from anamnex.document import Document
from anamnex.errors import AnamnexError, InputError
from anamnex.formats.output import Output
from anamnex.formats.writer import Writer
from anamnex.runtime.checkpoints import Checkpoint, drop_checkpoint, load_checkpoint
from anamnex.runtime.crashes import describe_crash
from anamnex.runtime.extractor import Extractor, chunked
from anamnex.runtime.workers import map_in_workers

# Fewer batches than this are done before workers would have paid for themselves.
MIN_BATCHES_FOR_WORKERS = 3


class Rendered(NamedTuple):
    """A batch as the records of each writer."""

    n_notes: int
    records: list[list[bytes]]
    failures: list[str]
    losses: Counter[str]


@dataclass(frozen=True)
class Renderer:
    """All the work on a batch, so that a worker sends back only bytes."""

    extractor: Extractor
    writers: Sequence[Writer]
    keep_mentions: bool

    def __call__(self, batch: Sequence[Document]) -> Rendered:
        documents = self._annotate(batch)
        good = [document for document in documents if not document.error]
        losses: Counter[str] = Counter()
        records = [writer.render(documents if writer.holds_errors else good, losses) for writer in self.writers]
        return Rendered(len(batch), records, [f"note {d.id!r}: {d.error}" for d in documents if d.error], losses)

    def _annotate(self, batch: Sequence[Document]) -> list[Document]:
        try:
            return self.extractor.annotate(batch, keep_mentions=self.keep_mentions)
        except AnamnexError:
            raise
        except Exception as error:
            if len(batch) == 1:
                return [batch[0].replace(mentions=(), relations=(), error=describe_crash(error))]
        # One note must not take its neighbours with it.
        return self._annotate(batch[: len(batch) // 2]) + self._annotate(batch[len(batch) // 2 :])


class Job:
    """`report` is told of each fault, and `advance` of the number of notes done so far."""

    def __init__(
        self,
        extractor: Extractor,
        outputs: Sequence[Output],
        *,
        keep_mentions: bool = False,
        n_workers: int = 1,
        report: Callable[[str], None],
        advance: Callable[[int], None],
    ) -> None:
        self._outputs, self._n_workers, self._report, self._advance = outputs, n_workers, report, advance
        self._renderer = Renderer(extractor, [output.writer for output in outputs], keep_mentions)
        self.state = Checkpoint("")
        self.n_unread = self.n_resumed = 0
        self.is_written = False

    def run(self, items: Iterable[Document | InputError], fingerprint: str | None, *, resume: bool = False) -> None:
        """Write every good note. With no `fingerprint`, the run cannot be resumed.

        If there are faults and no good note, nothing is written, and an earlier output stays.
        """
        draft = self._outputs[0].draft if fingerprint and all(output.draft for output in self._outputs) else None
        with ExitStack() as stack:
            for output in self._outputs:
                stack.enter_context(output.reserved())
            self._start(str(fingerprint), resume=resume and draft is not None)
            for output, position in zip_longest(self._outputs, self.state.positions):
                stack.enter_context(output.opened(position))
            batches = chunked(islice(self._documents(items), self.n_resumed, None))
            for rendered in stack.enter_context(closing(self._render(batches))):
                self._write(rendered)
                if draft:
                    self.state.positions = [output.position() for output in self._outputs]
                    with self._outputs[0].reporting():
                        self.state.save(draft)
                    self._keep_drafts(True)
                self._advance(self.state.n_notes)
            if self.state.n_notes > self.state.n_failed or not (self.n_unread or self.state.n_failed):
                for output in self._outputs:
                    output.finish()
                for output in self._outputs:
                    output.publish()
                self.is_written = True
            self._keep_drafts(False)

    def _start(self, fingerprint: str, *, resume: bool) -> None:
        draft, self.state = self._outputs[0].draft, Checkpoint(fingerprint)
        if draft is None:
            return
        self._keep_drafts(True)
        saved = load_checkpoint(draft, fingerprint) if resume else None
        if saved and all(map(Output.holds, self._outputs, saved.positions)):
            self.state, self.n_resumed = saved, saved.n_notes
        else:
            self._keep_drafts(False)
            drop_checkpoint(draft)

    def _keep_drafts(self, keep: bool) -> None:
        for output in self._outputs:
            output.keep = keep

    def _documents(self, items: Iterable[Document | InputError]) -> Iterator[Document]:
        for item in items:
            if isinstance(item, InputError):
                self.n_unread += 1
                self._report(str(item))
            else:
                yield item

    def _render(self, batches: Iterator[list[Document]]) -> Generator[Rendered, None, None]:
        ahead = list(islice(batches, max(self._n_workers, MIN_BATCHES_FOR_WORKERS))) if self._n_workers > 1 else []
        if len(ahead) < MIN_BATCHES_FOR_WORKERS:
            yield from map(self._renderer, chain(ahead, batches))
            return
        # Load the model and the compiled loops once, for the workers to inherit.
        replace(self._renderer, keep_mentions=False)(
            [Document(text=note.text[:1000], lang=note.lang) for note in ahead[0][:4]]
        )
        yield from map_in_workers(self._renderer, chain(ahead, batches), min(self._n_workers, len(ahead)))

    def _write(self, rendered: Rendered) -> None:
        for failure in rendered.failures:
            self._report(failure)
        for output, records in zip(self._outputs, rendered.records, strict=True):
            output.write(records)
        self.state.n_notes += rendered.n_notes
        self.state.n_failed += len(rendered.failures)
        self.state.losses = dict(Counter(self.state.losses) + rendered.losses)
