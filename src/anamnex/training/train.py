"""Train a model from corpora and a recipe, and leave it in a folder."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.evaluation.scores import Tally, score
from anamnex.nn.network import Network
from anamnex.runtime.folder import Manifest, Source, locate_model, read_manifest, write_manifest
from anamnex.runtime.model import Model, load_featurizer
from anamnex.schema import Schema, infer_schema
from anamnex.task.decoding import Decoder
from anamnex.task.layout import infer_layout
from anamnex.task.recipe import Recipe
from anamnex.task.task import Task
from anamnex.training.calibration import calibrate
from anamnex.training.corpora import languages_of, refuse_unusable
from anamnex.training.examples import Corpus, Examples
from anamnex.training.export import export
from anamnex.training.loop import Status, fit
from anamnex.training.pretrained import default_encoder, load_pretrained
from anamnex.training.torch_scorer import TorchScorer
from anamnex.training.transfer import copy_weights
from anamnex.training.workspace import Workspace

_N_EXPORT_SAMPLES = 60


def train(
    corpora: Sequence[Corpus],
    output: Path,
    *,
    recipe: Recipe,
    dev: Sequence[Document] = (),
    start: str | Path | None = None,
    schema: Schema | None = None,
    seed: int = 0,
    sources: Sequence[Source] = (),
    report: Callable[[Status], None] = lambda status: None,
) -> dict[str, Tally]:
    """Return the saved model's scores on `dev`. `start` is a model's name or folder, "none", or None for the recipe's choice."""
    gold = [document for corpus in corpora if not corpus.silver for document in corpus.documents]
    refuse_unusable(gold)
    languages = languages_of(gold)
    start_folder = _starting_model(start, recipe, languages)
    saved = read_manifest(start_folder) if start_folder else None
    if saved:
        recipe = _continuing(recipe, saved.recipe)
    elif recipe.features.pretrained == "auto":
        recipe = recipe.changed(features={"pretrained": default_encoder(languages)})
    schema = schema or infer_schema(gold)
    layout = infer_layout(gold, schema, overlaps=recipe.tagger.overlaps)
    sources = (*(saved.sources if saved else ()), *sources)
    manifest = Manifest(languages=languages, schema=schema, layout=layout, recipe=recipe, sources=tuple(dict.fromkeys(sources)))
    task = Task(schema, layout, recipe)

    job = msgspec.json.encode([manifest, saved, seed, dev, *corpora], enc_hook=str, order="deterministic")
    workspace = Workspace(output, hashlib.sha256(job).hexdigest()[:16])
    torch.manual_seed(seed)
    pretrained = load_pretrained(recipe.features, workspace.model, start_folder) if recipe.features.pretrained else None
    network = Network(task, pretrained)
    if saved and start_folder:
        copy_weights(start_folder, Task(saved.schema, saved.layout, saved.recipe), network, task)
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    featurizer = load_featurizer(workspace.model, recipe)
    examples = [Examples(corpus, task, featurizer) for corpus in corpora]
    dev = [document.replace(id=str(number)) for number, document in enumerate(dev)]

    def score_dev() -> float:
        model = Model(manifest, task, Decoder(task, featurizer, TorchScorer(network)))
        return _overall(score(dev, model.annotate(dev)), schema)

    fit(network, task, examples, score_dev=score_dev if dev else None, seed=seed, checkpoint=workspace.checkpoint, report=report)

    rng = np.random.default_rng(seed)
    batches = [(part, batch) for part in examples for batch in part.batches(rng)]
    chosen = [batches[index] for index in rng.permutation(len(batches))[:_N_EXPORT_SAMPLES]]
    export(network, recipe, [part.example(batch).inputs for part, batch in chosen], workspace.model)
    write_manifest(workspace.model, manifest)
    predicted = Model.load(workspace.model).annotate(dev)
    calibration = calibrate(dev, predicted, manifest.calibration)
    write_manifest(workspace.model, msgspec.structs.replace(manifest, calibration=calibration))
    workspace.publish()
    return score(dev, predicted)


def _starting_model(start: str | Path | None, recipe: Recipe, languages: tuple[str, ...]) -> Path | None:
    if start is None and recipe.training.start_from_bundled:
        start = languages[0]
    return None if start in (None, "none") else locate_model(str(start))


def _continuing(recipe: Recipe, saved: Recipe) -> Recipe:
    """Weights fit only the network that they came from, so its shape wins over the recipe's."""
    if bool(recipe.features.pretrained) != bool(saved.features.pretrained):
        raise InputError(f"the starting model was made with the recipe '{saved.name}'. Use that recipe, or --from none.")
    return msgspec.structs.replace(recipe, features=saved.features, encoder=saved.encoder, linker=saved.linker)


def _overall(scores: dict[str, Tally], schema: Schema) -> float:
    """The mean F1 of mentions, of links and of context values, as far as the corpus has them."""
    parts = [scores[name] for name in ("mentions", "relations") if name in scores]
    if context := [tally for name, tally in scores.items() if name.partition("/")[0] in schema.context]:
        parts.append(Tally.total(context))
    return sum(part.f1 for part in parts) / len(parts)
