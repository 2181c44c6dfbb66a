import pandas as pd
import polars as pl
import pytest

import anamnex

NOTES = {"note_id": ["001", "002", "003"], "mrn": [7, 7, 8], "text": ["No fever.", "He has fever.", None]}


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_comes_back_in_its_own_kind_with_its_other_columns(library):
    findings, patients = anamnex.extract_frame(library.DataFrame(NOTES), patient_column="MRN")
    assert type(findings) is type(patients) is library.DataFrame
    assert (list(findings["note_id"]), list(findings["mrn"])) == (NOTES["note_id"], NOTES["mrn"])
    assert list(findings["assertion"])[:2] == ["absent", "present"]
    assert [list(patients[name]) for name in ("mrn", "n_affirmed", "n_denied")] == [["7", "8"], [1, 0], [1, 0]]


@pytest.mark.parametrize("library", [pd, pl])
def test_an_empty_frame_has_the_same_columns(library):
    frame = library.DataFrame(NOTES)
    assert list(anamnex.extract_frame(frame[:0]).columns) == list(anamnex.extract_frame(frame).columns)


def test_a_named_index_and_missing_values():
    notes = pd.Series(["No fever.", float("nan"), pd.NA], pd.Index([30, 20, 10], name="id"))
    assert list(anamnex.extract_frame(notes)["note_id"]) == ["30", "20", "10"]


def test_a_bad_note_raises_or_keeps_its_row():
    frame = pd.DataFrame({"text": ["У пациента высокая температура."]})
    with pytest.raises(anamnex.InputError, match="not English"):
        anamnex.extract_frame(frame)
    assert "not English" in anamnex.extract_frame(frame, errors="keep")["error"][0]


def test_a_missing_column_lists_the_others():
    with pytest.raises(anamnex.InputError, match="text_column one of: note_id, mrn, text"):
        anamnex.extract_frame(pd.DataFrame(NOTES), "body")
