import pickle
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import anamnex
from anamnex.runtime.folder import BUNDLED

NOTES = [
    "No fever. Severe pain in the left knee. CRP 42 mg/L.",
    "",
    "🤒 Her mother has diabetes.\r\nShe denies chest pain.",
    "患者无发热，咳嗽3天。",
    "発熱はない。咳嗽あり。",
]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("anamnex", config=config)
    return nlp


def entities(doc):
    return [span._.anamnex for span in doc.spans["anamnex"]]


@pytest.fixture(scope="module")
def expected():
    return [document.entities for document in anamnex.load().pipe(NOTES)]


def test_spacy_finds_the_factory_without_loading_the_runtime():
    code = "import spacy, sys; assert spacy.blank('en').has_factory('anamnex'); assert 'onnxruntime' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_entities_have_their_context_attributes_and_codes(expected):
    doc = pipeline()(NOTES[0])
    fever = doc.ents[0]
    assert (fever.text, fever.label_, fever.kb_id_, fever._.anamnex.assertion) == (
        "fever",
        "problem",
        "R50.9",
        "absent",
    )
    assert [attribute.text for attribute in fever._.anamnex.attributes] == ["No"]
    assert [span._.anamnex for span in doc.ents] == doc._.anamnex.entities == expected[0]
    assert doc[:1]._.anamnex is None
    assert spacy.blank("en")(NOTES[0])._.anamnex is None


@pytest.mark.parametrize("n_process", [1, 2])
def test_pipe_gives_the_extractors_results(expected, n_process):
    docs = pipeline().pipe(NOTES, batch_size=2, n_process=n_process)
    assert list(map(entities, docs)) == expected


def test_results_survive_docbin_pickling_and_copying(expected):
    docs = list(pipeline().pipe(NOTES))
    restored = list(DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(spacy.blank("en").vocab))
    assert list(map(entities, restored)) == expected
    for doc in (restored[0], pickle.loads(pickle.dumps(docs[0])), docs[0].copy()):
        assert [span._.anamnex for span in doc.ents] == expected[0]


def test_entities_within_one_token_are_all_kept(expected):
    nlp = pipeline()
    doc = nlp(Doc(nlp.vocab, [NOTES[3]], [False]))
    assert len(doc.ents) == 1 < len(expected[3])
    assert entities(doc) == expected[3]
    assert doc.ents[0]._.anamnex in expected[3]


def test_entities_keep_their_context_when_tokens_are_merged(expected):
    nlp = pipeline()
    nlp.add_pipe("merge_entities")
    assert [span._.anamnex for span in nlp(NOTES[2]).ents] == expected[2]


def test_earlier_entities_stay(expected):
    nlp = pipeline()
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "ORG", "pattern": "CRP"}])
    doc = nlp(NOTES[0])
    assert (doc.ents[0].label_, doc.ents[-1].label_, doc.ents[-1]._.anamnex) == ("problem", "ORG", None)
    assert entities(doc) == expected[0]


@pytest.mark.parametrize(("ruler", "spans_key"), [("entity_ruler", None), ("span_ruler", "ruler")])
def test_given_entities_are_judged_and_none_is_added(ruler, spans_key):
    nlp = pipeline(keep_mentions=True, spans_key=spans_key, labels={"DISEASE": "problem"})
    patterns = [{"label": "DISEASE", "pattern": word, "id": "T1"} for word in ("fever", "cough")]
    nlp.add_pipe(ruler, first=True).add_patterns(patterns)
    doc = nlp("No fever. She has a cough and nausea.")
    given = doc.spans[spans_key] if spans_key else doc.ents
    assert [(span.label_, span.id_, span._.anamnex.assertion) for span in given] == [
        ("DISEASE", "T1", "absent"),
        ("DISEASE", "T1", "present"),
    ]
    assert [entity.codes[0].code[:3] for entity in entities(doc)] == ["R50", "R05"]


def test_a_saved_pipeline_takes_the_users_model_and_dictionary(tmp_path):
    shutil.copytree(BUNDLED / "en", tmp_path / "mine/model")
    (tmp_path / "mine/model/notes.txt").write_text("private")
    (tmp_path / "mine/local.csv").write_text("term,code\nfever,R50.81\n")
    nlp = pipeline(model=str(tmp_path / "mine/model"), dictionary=str(tmp_path / "mine/local.csv"))
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "mine")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    loaded = pickle.loads(pickle.dumps(spacy.load(tmp_path / "saved")))
    assert loaded(NOTES[0]).ents[0].kb_id_ == "R50.81"
    assert not list(tmp_path.rglob("notes.txt"))


def test_a_note_in_another_language_raises_or_is_marked():
    note = "У пациента нет температуры."
    with pytest.raises(anamnex.InputError, match="not English"):
        pipeline()(note)
    assert "not English" in pipeline(errors="keep")(note)._.anamnex.error


def test_wrong_settings_say_what_to_do():
    with pytest.raises(anamnex.InputError, match="Set keep_mentions"):
        pipeline(spans_key="sc")
    with pytest.raises(anamnex.InputError, match="no span group is named 'sc'"):
        pipeline(keep_mentions=True, spans_key="sc")(NOTES[0])
