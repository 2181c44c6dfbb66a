import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import anamnex
from anamnex import ModelError
from anamnex.formats.reading import read_corpus
from anamnex.runtime.folder import read_manifest, write_manifest

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMAT_1 / "model", tmp_path / "model"))


def test_a_model_and_documents_of_format_1_still_open():
    stored = read_corpus(FORMAT_1 / "documents.jsonl")
    lines = (FORMAT_1 / "documents.jsonl").read_text(encoding="utf-8").splitlines()
    assert [document.to_dict() for document in stored] == list(map(json.loads, lines))
    for document, found in zip(stored, anamnex.load(FORMAT_1 / "model").pipe(stored), strict=True):
        assert [(m.label, m.spans, m.context) for m in found.mentions] == [
            (m.label, m.spans, m.context) for m in document.mentions
        ]
        assert [(r.source, r.target) for r in found.relations] == [(r.source, r.target) for r in document.relations]


@pytest.mark.parametrize("name", ["encoder.onnx", "table.npy", "manifest.json"])
def test_a_damaged_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(ModelError, match=f"{name}.*damaged"):
        anamnex.load(folder)


@pytest.mark.parametrize(
    "edit",
    [
        {"languages": []},
        {"layout": {"chains": [], "reach": {}}},
        {"layout": {"chains": [[{"label": "unknown"}]], "reach": {}}},
        {"layout": {"chains": [[{"label": "problem"}, {"label": "labtest"}], []], "reach": {}}},
    ],
)
def test_a_manifest_that_does_not_fit_its_weights_is_refused(folder, edit):
    (folder / "manifest.json").write_text(json.dumps(json.loads((folder / "manifest.json").read_text()) | edit))
    with pytest.raises(ModelError, match="no longer fits"):
        anamnex.load(folder)


@pytest.mark.parametrize(("old", "new"), [('"attrOf"', '"another"'), ('"n_rows": ', '"n_rows": 1')])
def test_relations_or_rows_that_the_weights_lack_are_refused(folder, old, new):
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    with pytest.raises(ModelError, match="no longer fits"):
        anamnex.load(folder)


@pytest.mark.parametrize("before", ['"max_passage_tokens": ', '"reach": {\n   "body": ', '"table.npy'])
def test_an_endless_number_or_name_is_refused(folder, before):
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace(before, before + "9" * 400, 1))
    with pytest.raises(ModelError, match="damaged"):
        anamnex.load(folder)


def test_a_manifest_that_nests_without_end_is_refused(folder):
    (folder / "manifest.json").write_text('{"a": ' + "[" * 100_000)
    with pytest.raises(ModelError, match="damaged"):
        anamnex.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(ModelError, match="Upgrade anamnex"):
        anamnex.load(folder)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="nowhere"):
        anamnex.load(tmp_path / "nowhere")


def test_loading_never_unpickles(folder):
    class Touch:
        def __reduce__(self):
            return Path.touch, (folder / "ran",)

    np.savez(folder / "transitions.npz", np.array([Touch()], object))
    write_manifest(folder, read_manifest(FORMAT_1 / "model"))
    with pytest.raises(ModelError):
        anamnex.load(folder)
    assert not (folder / "ran").exists()
