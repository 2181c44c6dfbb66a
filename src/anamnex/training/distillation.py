"""Teach a small model with a large one: the teacher labels plain text, and the student trains on that too."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from anamnex.document import Document
from anamnex.runtime.folder import MANIFEST
from anamnex.runtime.model import Model
from anamnex.schema import Schema
from anamnex.task.recipe import Recipe
from anamnex.training.examples import Corpus
from anamnex.training.status import Report, Status
from anamnex.training.train import train
from anamnex.training.workspace import check_output, job_name, unfinished_folder

_CHUNK_DOCUMENTS = 20


def teach(
    corpora: Sequence[Corpus],
    notes: Sequence[Document],
    output: Path,
    *,
    recipe: Recipe,
    dev: Sequence[Document],
    schema: Schema | None,
    seed: int,
    stage: Callable[[str], Report],
) -> Corpus:
    """Return `notes` as labelled by a teacher, which is kept for resuming until the student in `output` is whole."""
    check_output(output)
    teacher = unfinished_folder(output) / f"teacher-{job_name(recipe, schema, seed, dev, corpora)}"
    if not (teacher / MANIFEST).exists():
        train(corpora, teacher, recipe=recipe, dev=dev, schema=schema, seed=seed, report=stage("Training the teacher"))
    # The student would learn the dev notes by heart, and their verdict would mean nothing.
    held_out = {document.text for document in dev}
    return Corpus(
        list(label_with(teacher, [n for n in notes if n.text not in held_out], stage("Labelling"))), silver=True
    )


def label_with(teacher: Path, notes: Sequence[Document], report: Report) -> Iterator[Document]:
    model = Model.load(teacher)
    for first in range(0, len(notes), _CHUNK_DOCUMENTS):
        yield from model.annotate(notes[first : first + _CHUNK_DOCUMENTS])
        report(Status(min((first + _CHUNK_DOCUMENTS) / len(notes), 1)))
