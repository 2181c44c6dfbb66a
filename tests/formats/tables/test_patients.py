from anamnex import Code, Document, Mention
from anamnex.formats.tables.patients import patient_columns, patient_rows, sightings


def note(note_id, *contexts, words="asthma", codes=()):
    mentions = [Mention(f"T{n}", "problem", ((0, 1),), words, codes=codes, **c) for n, c in enumerate(contexts)]
    return Document(id=note_id, text=words, mentions=tuple(mentions))


def roll_up(**patients):
    seen = [s for patient, notes in patients.items() for document in notes for s in sightings(document, patient)]
    rows = patient_rows(sorted(seen, key=lambda sighting: sighting[:2]))
    return [dict(zip(patient_columns("patient"), row, strict=True)) for row in rows]


def test_wordings_with_one_code_are_one_problem():
    codes = (Code("ICD-10", "I10"),)
    [row] = roll_up(
        a=[
            note("1", {"assertion": "present", "temporality": "past"}, words="HTN", codes=codes),
            note("2", {"assertion": "absent"}, {"assertion": "absent"}, words="hypertension", codes=codes),
            note("3"),
        ]
    )
    expected = {"status": "affirmed", "n_affirmed": 1, "n_denied": 2, "affirmed_in": "1", "denied_in": "2"}
    assert row.items() >= (expected | {"code": "I10", "temporality": "past", "notes": "1; 2"}).items()


def test_only_the_patients_own_present_problem_is_affirmed():
    rows = roll_up(
        a=[note("1", {"assertion": "present", "subject": "family"}, {"assertion": "absent", "subject": "family"})],
        b=[note("2", {"assertion": "conditional"})],
        c=[note("3", {"assertion": "possible"})],
        d=[note("4")],
    )
    assert [row["status"] for row in rows] == ["others", "hypothetical", "possible", None]
    assert {(row["n_affirmed"], row["n_denied"]) for row in rows} == {(0, 0)}
