"""The bundled models, through the Python interface."""

import itertools
import pickle
import subprocess
import sys
import traceback

import cloudpickle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anamnex
from anamnex import InputError
from anamnex.labels import CUE_VALUES
from anamnex.runtime.folder import BUNDLED
from anamnex.text.language import LANGUAGES
from data.corpus.own import written_notes


def states(text, field="assertion"):
    return {entity.text: getattr(entity, field) for entity in anamnex.extract(text).entities}


def attributes(text):
    return {
        entity.text: [attribute.text for attribute in entity.attributes] for entity in anamnex.extract(text).entities
    }


def test_the_main_job():
    fever, pain, crp = anamnex.extract("No fever. Severe pain in the left knee. CRP 42 mg/L.").entities
    assert (fever.text, fever.assertion, fever.modality, fever.codes[0].code) == (
        "fever",
        "absent",
        "negative",
        "R50.9",
    )
    assert [(a.label, a.text) for a in pain.attributes] == [("severity", "Severe"), ("body", "left knee")]
    assert (crp.label, crp.attributes[0].quantity) == ("labtest", anamnex.Quantity(number=42, unit="mg/L"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("🤒 fever", {"fever": "present"}),
        ("𠮷田さん 発熱", {"発熱": "present"}),
        ("No chest\r\npain.", {"chest\r\npain": "absent"}),
        ("Had a myocardial\ninfarction.", {"myocardial\ninfarction": "present"}),
        ("Had a myocardial\u00a0 infarction.", {"myocardial\u00a0 infarction": "present"}),
        ("He doesn’t have fever.", {"fever": "absent"}),
        ("\ufeffNo\0fever.", {"fever": "absent"}),
        ("Admitted with E. coli sepsis.", {"E. coli sepsis": "present"}),
        ("昨日から発熱がある", {"発熱": "present"}),
        ("患者无发热", {"发热": "absent"}),
        ("Denies the following:\n- cough\n- fever\n- nausea", dict.fromkeys(["cough", "fever", "nausea"], "absent")),
    ],
)
def test_text_as_people_type_it(text, expected):
    assert states(text) == expected


def test_sites_and_values_reach_their_entities():
    assert {"knee", "hip"} <= set(itertools.chain(*attributes("She has knee and hip pain.").values()))
    assert attributes("Pain and swelling of the right knee") == {"Pain": ["right knee"], "swelling": ["right knee"]}
    assert "5.2 mg/dL" in attributes("CRP 5.2 mg/dLと高値")["CRP"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("H/H 9.8/29.5, BP 120/80", {"H/H": ["9.8", "29.5"], "BP": ["120/80"]}),
        ("BUN/Cre 32/1.4であった", {"BUN": ["32"], "Cre": ["1.4"]}),
        ("AST，ALTはそれぞれ45，62であった", {"AST": ["45"], "ALT": ["62"]}),
    ],
)
def test_a_run_of_numbers_is_shared_out_among_its_tests(text, expected):
    assert attributes(text) == expected


def test_a_long_note_is_read_to_its_end_and_a_cue_does_not_run_on():
    assert states("no fever " + "she went to the shop and came home " * 700 + "she has sepsis") == {
        "fever": "absent",
        "sepsis": "present",
    }


def test_given_mentions_keep_their_ids_and_spans_and_are_judged_afresh():
    mentions = [
        {"id": "a", "label": "problem", "spans": [[0, 4]], "assertion": "absent"},
        {"id": "T1", "label": "problem", "spans": [[10, 17]]},
    ]
    document = anamnex.extract({"text": "Itch with no rash. Has a cough.", "mentions": mentions}, keep_mentions=True)
    assert [(e.id, e.text, e.assertion) for e in document.entities] == [
        ("a", "Itch", "present"),
        ("T1", "no rash", "absent"),
    ]
    assert document.checked() == document


@pytest.mark.parametrize(("result", "assertion"), [("阴性", "absent"), ("阳性", "present")])
def test_a_test_that_is_given_as_a_problem_is_denied_by_a_negative_result(result, assertion):
    note = {"text": f"查HBsAg{result}。", "mentions": [{"label": "problem", "spans": [[1, 6]]}]}
    assert anamnex.extract(note, keep_mentions=True).entities[0].assertion == assertion


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_note_alone_equals_the_note_in_a_batch_and_cues_agree_with_context(lang):
    notes, extractor = written_notes(lang)[::12], anamnex.load()
    batched = list(extractor.pipe(notes))
    assert batched == [extractor(note) for note in notes]
    cued = [
        (e, *CUE_VALUES[a.label]) for d in batched for e in d.entities for a in e.attributes if a.label in CUE_VALUES
    ]
    assert len(cued) > 50
    assert all(getattr(entity, field) in values for entity, field, values in cued)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.sampled_from(["no ", "fever", "発熱", "无", "\r\n", "🤒", "CRP 5", ". "]) | st.text(max_size=5), max_size=20
    )
)
def test_offsets_always_point_at_the_mention(parts):
    document = next(anamnex.load().pipe(["".join(parts)], errors="keep"))
    assert document.text == "".join(parts)
    assert document.checked() == document


def test_pipe_is_lazy_and_keeps_empty_notes():
    documents = anamnex.load().pipe(itertools.chain([None, float("nan"), ""], itertools.repeat("No fever.")))
    assert [len(document.entities) for document in itertools.islice(documents, 4)] == [0, 0, 0, 1]


def test_another_language_is_reported_without_its_text():
    with pytest.raises(InputError, match="not English, Chinese or Japanese") as error:
        anamnex.extract("Paciente con fiebre y dolor de cabeza.")
    assert "fiebre" not in str(error.value)


def test_an_extractor_can_be_pickled():
    assert pickle.loads(cloudpickle.dumps(anamnex.load("en")))("No fever.") == anamnex.extract("No fever.")


def test_extraction_needs_no_torch_opens_no_connection_and_prints_nothing():
    program = """
import sys
sys.modules.update(torch=None, transformers=None, onnx=None, sklearn=None)
def refuse(event, arguments):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
import anamnex
assert all(anamnex.extract(text).entities for text in ["No fever.", "患者无发热", "発熱はない"])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_bundled_model_is_under_15_mb(lang):
    assert sum(path.stat().st_size for path in (BUNDLED / lang).iterdir()) < 15e6


@pytest.mark.parametrize(
    "damage",
    [
        {"lang": "fr"},
        {"mentions": [{"label": "problem", "spans": [[0, 99]]}]},
        {"mentions": "SECRET"},
        {"text": ["SECRET"]},
    ],
)
def test_a_traceback_and_a_repr_quote_no_note(damage):
    with pytest.raises(InputError) as caught:
        anamnex.extract({"text": "SECRET"} | damage, keep_mentions=True)
    # With no lines of source, which here hold the word.
    shown = traceback.format_exception(caught.value, limit=0)
    assert "SECRET" not in "".join(shown) + repr(anamnex.Document(text="SECRET"))
