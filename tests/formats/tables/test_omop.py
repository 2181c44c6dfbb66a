from urllib.parse import unquote

import duckdb
import pytest

from anamnex import Document, Quantity
from anamnex.formats.writing import write_documents
from tests.formats.annotated import ASTHMA, CONTEXTS, every_context, note

# DuckDB ignores the length of a VARCHAR, so each is a constraint too, in bytes.
LENGTHS = {
    "snippet": 250, '"offset"': 50, "lexical_variant": 250, "nlp_system": 250,
    "term_exists": 1, "term_temporal": 50, "term_modifiers": 2000,
}  # fmt: skip
TABLE = f"""CREATE TABLE note_nlp (
    note_nlp_id INTEGER PRIMARY KEY, note_id INTEGER NOT NULL, section_concept_id INTEGER, snippet VARCHAR(250),
    "offset" VARCHAR(50), lexical_variant VARCHAR(250) NOT NULL, note_nlp_concept_id INTEGER,
    note_nlp_source_concept_id INTEGER, nlp_system VARCHAR(250), nlp_date DATE NOT NULL, nlp_datetime TIMESTAMP,
    term_exists VARCHAR(1), term_temporal VARCHAR(50), term_modifiers VARCHAR(2000),
    {", ".join(f"CHECK (strlen({name}) <= {length})" for name, length in LENGTHS.items())})"""


@pytest.fixture
def load(tmp_path):
    def load(documents):
        path = tmp_path / "note_nlp.csv"
        load.losses = write_documents(documents, path, "omop")
        with duckdb.connect() as database:
            database.execute(TABLE)
            database.execute(f"COPY note_nlp FROM '{path}' (HEADER, AUTO_DETECT false)")
            rows = database.execute("SELECT * FROM note_nlp ORDER BY note_nlp_id").fetchall()
            names = [column[0] for column in database.description]
        assert path.read_text(encoding="utf-8").partition("\n")[0].split(",") == names
        return [dict(zip(names, row, strict=True)) for row in rows]

    return load


def modifiers(row):
    return {name: unquote(value) for name, value in (pair.split("=") for pair in row["term_modifiers"].split(";"))}


def test_only_what_the_patient_has_or_had_exists(load):
    for row, (label, assertion, subject, time) in zip(load(every_context()), CONTEXTS, strict=True):
        assert row["term_exists"] == ("Y" if (assertion, subject) == ("present", "patient") else "N")
        assert row["term_temporal"] == time
        found = modifiers(row)
        assert (found["Label"], found["Assertion"], found["Subject"]) == (label, assertion, subject)
        assert (found["Negation"] == "true") == (assertion == "absent")


def test_a_cue_or_a_modality_alone_denies(load):
    bare = {"assertion": None, "subject": None, "temporality": None}
    documents = [
        note("fever", attributes=[("negation", "denied")], **bare),
        note("gout", attributes=[("subject", "father")], **bare),
        note("fever", modality="negative", **bare),
        note("fever", **bare),
    ]
    assert [row["term_exists"] for row in load(documents)] == ["N", "N", "N", "Y"]


def test_codes_values_and_offsets_are_kept(load):
    value = ("value", "<5 mg/L; a=b 3%", Quantity(comparator="<", number=5, unit="mg/L"))
    test, problem = load([note("CRP", "labtest", attributes=[value], before="🤒 "), note("asthma", codes=ASTHMA)])
    assert (test["offset"], test["lexical_variant"]) == ("2", "CRP")
    assert [modifiers(test)[name] for name in ("Comparator", "Number", "Unit", "Value")] == ["<", "5", "mg/L", value[1]]
    assert (modifiers(problem)["Code"], problem["note_nlp_concept_id"]) == ("J45.909", 0)


def test_ids_that_are_no_integers_stay_distinct_traceable_and_stable(load):
    ids = ["007", "7", "0012", "2147483647", "2147483648", "9" * 5000, "-3", "１２", "a;b=c\n", "診療録-1", "7"]
    rows = load([note("fever", note_id=note_id) for note_id in ids])
    numbers = [row["note_id"] for row in rows]
    assert [number for number in numbers if number >= 0] == [7, 12, 2147483647, 7]
    assert len(set(numbers)) == len(set(ids))
    assert [modifiers(row)["Note_id"] for row in rows] == [note_id[:500] for note_id in ids]
    assert load([note("cough", note_id="診療録-1")])[0]["note_id"] == numbers[-2]
    assert load([note("cough", note_id="admission-zh")])[0]["note_id"] == -1197338335


def test_ids_whose_hashes_collide_get_numbers_of_their_own(load):
    ids = ["note-5797", "note-26185"]
    assert len({load([note("fever", note_id=note_id)])[0]["note_id"] for note_id in ids}) == 1
    assert len({row["note_id"] for row in load([note("fever", note_id=note_id) for note_id in ids])}) == 2


@pytest.mark.parametrize("filler", ["word ", "発熱", "𠮷", '=",\r\n\0;'])
def test_long_and_odd_text_fits_the_columns(load, filler):
    long = filler * 700
    attributes = [(label, long) for label in ("body", "severity", "change", "temporal", "value")]
    rows = load([note("sepsis", before=long, after=long), note(long, attributes=attributes, temporality=long)])
    assert "sepsis" in rows[0]["snippet"]
    assert [row["term_exists"] for row in rows] == ["Y", "Y"]
    assert not rows[1]["lexical_variant"].startswith("=")
    assert load.losses["ends of terms too long for lexical_variant"] == 1


def test_rows_are_numbered_across_batches_and_empty_notes_have_none(load):
    rows = load([Document(id="0", text=""), *(note("fever", note_id=str(n)) for n in range(1, 1101))])
    assert [(row["note_nlp_id"], row["note_id"]) for row in rows] == [(n, n) for n in range(1, 1101)]
    assert load([]) == []
