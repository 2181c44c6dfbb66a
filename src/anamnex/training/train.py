"""Train a model from corpora and a recipe, and leave it in a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import torch

from anamnex.document import Document
from anamnex.evaluation.scores import Tally, numbered, overall, score
from anamnex.nn.network import Network
from anamnex.runtime.folder import LEXICON, Manifest, Source, write_manifest
from anamnex.runtime.model import Model, load_featurizer
from anamnex.schema import Schema
from anamnex.task.decoding import Decoder
from anamnex.task.features.lexicon import Lexicon
from anamnex.task.recipe import Recipe
from anamnex.task.task import Task
from anamnex.terms.dictionary import read_dictionary
from anamnex.training.calibration import calibrate
from anamnex.training.corpora import with_defaults_filled
from anamnex.training.examples import Corpus, Examples
from anamnex.training.export import export
from anamnex.training.loop import fit
from anamnex.training.plan import check_tools, find_start, plan_model
from anamnex.training.pretrained import load_pretrained
from anamnex.training.sparse import fit_sparse
from anamnex.training.status import Report
from anamnex.training.torch_scorer import TorchScorer
from anamnex.training.transfer import copy_weights
from anamnex.training.vectors import copy_vectors
from anamnex.training.workspace import Workspace, job_name

_N_EXPORT_SAMPLES = 60
# About one standard error of an F1 in percent, once divided by the root of the number of mentions.
_DEV_NOISE = 50


def train(
    corpora: Sequence[Corpus],
    output: Path,
    *,
    recipe: Recipe,
    dev: Sequence[Document] = (),
    start: str | Path | None = None,
    schema: Schema | None = None,
    dictionary: Path | None = None,
    vectors: Path | None = None,
    seed: int = 0,
    sources: Sequence[Source] = (),
    report: Report = lambda status: None,
) -> dict[str, Tally]:
    """Return the saved model's scores on `dev`.

    `start` is a model's name or folder, "none", or None for the recipe's choice.
    """
    check_tools(recipe, dictionary, vectors)
    corpora = with_defaults_filled(corpora)
    gold = [document for corpus in corpora if not corpus.silver for document in corpus.documents]
    origin = find_start(start, recipe, gold)
    manifest = plan_model(gold, recipe, origin, schema, sources)
    recipe = manifest.recipe
    task = Task(manifest.schema, manifest.layout, recipe)

    workspace = Workspace(output, job_name(manifest, origin and origin.manifest, seed, dev, vectors, corpora))
    if "icd" in recipe.features.columns and dictionary:
        Lexicon.of((entry.term, entry.code) for entry in read_dictionary(dictionary)).save(workspace.model / LEXICON)
    dev = numbered(dev)
    if recipe.features.window:
        featurizer = load_featurizer(workspace.model, manifest)
        fit_sparse([Examples(corpus, task, featurizer) for corpus in corpora], task, workspace.model, seed)
    else:
        with _threads(torch.get_num_threads() if recipe.features.pretrained else 1):
            _fit_network(
                corpora, dev, manifest, task, workspace, origin.folder if origin else None, vectors, seed, report
            )
    predicted = Model.assemble(workspace.model, manifest).annotate(dev)
    calibration = calibrate(dev, predicted, manifest.calibration)
    write_manifest(workspace.model, msgspec.structs.replace(manifest, calibration=calibration))
    workspace.publish()
    return score(dev, predicted)


@contextmanager
def _threads(n_threads: int) -> Iterator[None]:
    """A small network gains little from more threads, and on a busy machine their waiting slows it tenfold."""
    before = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _fit_network(
    corpora: Sequence[Corpus],
    dev: Sequence[Document],
    manifest: Manifest,
    task: Task,
    workspace: Workspace,
    start: Path | None,
    vectors: Path | None,
    seed: int,
    report: Report,
) -> None:
    torch.manual_seed(seed)
    features = task.recipe.features
    network = Network(task, load_pretrained(features, workspace.model, start) if features.pretrained else None)
    if start:
        copy_weights(start, network, task, [note for corpus in corpora for note in corpus.documents])
    if vectors:
        copy_vectors(vectors, network, task)
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    featurizer = load_featurizer(workspace.model, manifest)
    examples = [Examples(corpus, task, featurizer) for corpus in corpora]

    def score_dev() -> float:
        model = Model(manifest, task, Decoder(task, featurizer, TorchScorer(network)))
        return overall(score(dev, model.annotate(dev)))

    fit(
        network,
        task,
        examples,
        score_dev=score_dev if dev else None,
        dev_noise=_DEV_NOISE / np.sqrt(1 + sum(len(document.mentions) for document in dev)),
        seed=seed,
        checkpoint=workspace.checkpoint,
        report=report,
    )
    rng = np.random.default_rng(seed)
    batches = [(part, batch) for part in examples for batch in part.batches(rng)]
    chosen = [batches[index] for index in rng.permutation(len(batches))[:_N_EXPORT_SAMPLES]]
    export(network, task.recipe, [part.example(batch).inputs for part, batch in chosen], workspace.model)
