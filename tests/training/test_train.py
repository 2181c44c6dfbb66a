import json
import re
from itertools import pairwise

import numpy as np
import pytest
import torch

import anamnex
from anamnex import Document, InputError
from anamnex.evaluation.scores import score
from anamnex.nn.network import Network
from anamnex.runtime.model import Model
from anamnex.task.batches import make_batches
from anamnex.text.sentences import find_breaks
from anamnex.training import loop
from anamnex.training.corpora import as_corpora, split_dev
from anamnex.training.examples import Corpus
from anamnex.training.torch_scorer import TorchScorer
from anamnex.training.train import train
from anamnex.training.transfer import copy_weights
from tests import tiny


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    train([Corpus(tiny.english())], folder, recipe=tiny.small(), dev=tiny.english(6, seed=1))
    return folder


def scores_on(folder, notes):
    return {name: tally.f1 for name, tally in score(notes, anamnex.load(folder).pipe(notes)).items()}


def test_a_saved_model_finds_nested_mentions_links_and_context_in_new_notes(folder):
    scores = scores_on(folder, tiny.english(10, seed=2))
    assert (
        min(scores[name] for name in ("mentions/body", "mentions", "relations", "assertion/absent", "subject/family"))
        > 95
    )


def test_the_export_agrees_with_torch(folder):
    model = Model.load(folder)
    network = Network(model.task)
    copy_weights(folder, network, model.task)
    tokens = model.task.tokenize([note.text for note in tiny.english(8, seed=3)])
    breaks = find_breaks(tokens)
    for batch in make_batches(*model.task.passages(tokens, breaks), 200):
        inputs = model.decoder.featurizer(tokens)(batch)
        (_, exported), (inputs["states"], original) = (
            s.encode(inputs) for s in (model.decoder.scorer, TorchScorer(network))
        )
        for low, high in pairwise(model.task.tag_offsets):
            exported[:, :, low:high] -= exported[:, :, low : low + 1]
        assert np.abs(exported - original).mean() < 0.05 * np.abs(original).mean()
        cells, kinds = np.array([0, 1, 3]), np.array([model.task.whole("negation"), 0, 0])
        inputs = model.task.with_mentions(inputs, cells, cells, kinds, batch, breaks)
        for ours, theirs in zip(model.decoder.scorer.judge(inputs), TorchScorer(network).judge(inputs), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0.02, atol=0.05)


def test_a_saved_model_holds_no_words_of_the_notes_and_no_pickle(folder):
    for path in folder.iterdir():
        assert path.suffix in (".json", ".onnx", ".npy", ".npz", ".safetensors")
        assert not re.search(rb"zygomycosis|swelling|nausea", path.read_bytes(), re.IGNORECASE)


def test_an_interrupted_run_spares_the_old_model_and_resumes_to_the_same_weights(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    output, seen = tmp_path / "model", []
    train([Corpus(tiny.english(4))], output, recipe=tiny.small(n_epochs=1))
    (output / "notes.md").write_text("mine")
    old = (output / "manifest.json").read_bytes()
    job = {"recipe": tiny.small(), "dev": tiny.english(6, seed=1)}

    def interrupt(status):
        if status.progress > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train([Corpus(tiny.english())], output, **job, report=interrupt)
    assert (output / "manifest.json").read_bytes() == old

    train([Corpus(tiny.english())], output, **job, report=seen.append)
    assert seen[0].progress > 0.4
    assert (output / "weights.safetensors").read_bytes() == (folder / "weights.safetensors").read_bytes()
    assert (output / "notes.md").read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_discontinuous_mentions_and_a_corpus_s_own_field(tmp_path):
    def note(number, first, second):
        text = f"{first} and {second} pain today"
        middle, head = len(first) + 5, text.index("pain")
        mentions = [
            {"label": "finding", "spans": [[0, len(first)], [head, head + 4]], "rank": "first"},
            {"label": "finding", "spans": [[middle, head + 4]], "rank": "second"},
        ]
        return Document.from_dict({"id": str(number), "text": text, "mentions": mentions})

    sites = ["knee", "hip", "back", "neck", "wrist"]
    notes = [note(n, sites[n % 5], sites[n // 5 % 5]) for n in range(50)]
    train([Corpus(notes)], tmp_path / "model", recipe=tiny.small())
    found = anamnex.load(tmp_path / "model")("knee and hip pain today").to_dict()["mentions"]
    assert [(m["text"], m["rank"]) for m in found] == [("knee pain", "first"), ("hip pain", "second")]


def test_a_label_that_a_corpus_lacks_is_not_learned_as_absent(tmp_path):
    def only(labels, notes):
        return [n.replace(mentions=tuple(m for m in n.mentions if m.label in labels), relations=()) for n in notes]

    corpora = [
        Corpus(only({label}, tiny.english(n)), frozenset({label})) for label, n in (("problem", 30), ("labtest", 10))
    ]
    train(corpora, tmp_path / "model", recipe=tiny.small())
    assert (
        scores_on(tmp_path / "model", only({"labtest", "problem"}, tiny.english(10, seed=2)))["mentions/labtest"] > 95
    )


def test_a_corpus_that_marks_only_denials_does_not_teach_that_all_is_denied(tmp_path):
    def denials_only(note):
        mentions = (m.with_context({"assertion": "absent"} if m.assertion == "absent" else {}) for m in note.mentions)
        return note.replace(mentions=tuple(mentions))

    train([Corpus(list(map(denials_only, tiny.english())))], tmp_path, recipe=tiny.small())
    found = anamnex.load(tmp_path)("No fever. She has cough.").entities
    assert [(entity.text, entity.assertion) for entity in found] == [("fever", "absent"), ("cough", "present")]


def test_a_corpus_can_teach_context_without_its_spans(tmp_path):
    mention = {"label": "problem", "spans": [[4, 7]], "assertion": "possible"}
    given = Document.from_dict({"text": "She has cough.", "mentions": [mention]})
    train([Corpus(tiny.english()), Corpus([given] * 20, teaches_spans=False)], tmp_path, recipe=tiny.small())
    extractor = anamnex.load(tmp_path)
    assert extractor(given, keep_mentions=True).entities[0].assertion == "possible"
    assert [entity.text for entity in extractor(given).entities] == ["cough"]


def test_a_label_of_a_new_name_starts_from_the_one_that_it_coincides_with(folder, tmp_path):
    def renamed(notes):
        return [Document.from_dict(json.loads(n.to_json().replace(b'"problem"', b'"Disorder"'))) for n in notes]

    train([Corpus(renamed(tiny.english(3)))], tmp_path, recipe=tiny.small(n_epochs=1, learning_rate=1e-4), start=folder)
    assert scores_on(tmp_path, renamed(tiny.english(10, seed=2)))["mentions/Disorder"] > 90


def test_starting_from_a_model_keeps_what_it_knew(folder, tmp_path):
    train(
        [Corpus(tiny.english(3))], tmp_path / "model", recipe=tiny.small(n_epochs=1, learning_rate=1e-4), start=folder
    )
    assert scores_on(tmp_path / "model", tiny.english(10, seed=2))["mentions/problem"] > 90


@pytest.mark.parametrize(("notes", "cause"), [([], "no text"), ([Document(text="No fever.")], "no mentions")])
def test_a_useless_corpus_is_refused(notes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(as_corpora([notes]), tmp_path / "model", recipe=tiny.small())
    assert not any(tmp_path.iterdir())


def test_a_folder_that_is_not_a_model_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="neither an empty folder nor a model"):
        train([Corpus(tiny.english())], tmp_path, recipe=tiny.small())


def test_the_dev_part_is_a_tenth_and_apart():
    [kept], dev = split_dev([tiny.english(30)], seed=0)
    assert len(dev) == 3
    assert sorted(int(note.id) for note in kept + dev) == list(range(30))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_uses_the_gpu(folder):
    assert torch.cuda.max_memory_allocated() > 0
