import json
from collections import Counter

import pytest
from fhir.resources.R4B.bundle import Bundle

from anamnex import Code, Document, Quantity
from anamnex.formats.writer import WriteOptions
from anamnex.formats.writing import make_writer
from tests.formats.annotated import ASTHMA, CONTEXTS, every_context, note

THE_PATIENTS = {
    "problem": {"present": "Condition", "possible": "Condition", "absent": "Observation"},
    "labtest": dict.fromkeys(["present", "absent"], "Observation")
    | dict.fromkeys(["possible", "conditional"], "ServiceRequest"),
    "procedure": dict.fromkeys(["present", "absent"], "Procedure")
    | dict.fromkeys(["possible", "conditional"], "ServiceRequest"),
    "medicine": dict.fromkeys(["present", "absent"], "MedicationStatement")
    | dict.fromkeys(["possible", "conditional"], "MedicationRequest"),
}
A_RELATIVES = {"present": "FamilyMemberHistory", "absent": "Observation", "possible": "Observation"}


def bundle(document, losses=None, options=None):
    """Validate a note's bundle, and return its Patient and then its other resources."""
    [line] = make_writer("fhir", options).render([document], Counter() if losses is None else losses)
    assert line.count(b"\n") == 1
    Bundle.model_validate_json(line)
    entries = json.loads(line, object_hook=without_empty_fields)["entry"]
    assert len({entry["fullUrl"] for entry in entries}) == len(entries)
    patient, *others = [entry["resource"] for entry in entries]
    for resource in others:
        assert (resource.get("subject") or resource["patient"])["reference"] == entries[0]["fullUrl"]
        # Invariant obs-6, which the library does not check.
        assert not ("dataAbsentReason" in resource and any(name.startswith("value") for name in resource))
    return patient, *others


def without_empty_fields(element):
    assert element and not any(value in (None, "", []) for value in element.values())
    return element


def only(document):
    _, resource = bundle(document)
    return resource


def code(concept):
    return concept["coding"][0]["code"]


def test_every_label_and_context_has_its_resource_or_is_counted():
    for document, (label, assertion, subject, _) in zip(every_context(), CONTEXTS, strict=True):
        kinds = A_RELATIVES if (subject, label) == ("family", "problem") else {}
        if subject == "patient":
            kinds = THE_PATIENTS[label] | {"allergen": "AllergyIntolerance"}
        _, *found = bundle(document, losses := Counter())
        assert [resource["resourceType"] for resource in found] == ([kinds[assertion]] if assertion in kinds else [])
        assert losses.total() == (not found)


@pytest.mark.parametrize(
    ("label", "context", "status"),
    [
        ("medicine", {}, "active"),
        ("medicine", {"temporality": "past"}, "completed"),
        ("medicine", {"assertion": "absent"}, "not-taken"),
        ("medicine", {"assertion": "conditional"}, "draft"),
        ("procedure", {"temporality": "past"}, "completed"),
        ("procedure", {"assertion": "absent"}, "not-done"),
        ("procedure", {"assertion": "conditional"}, "draft"),
        ("labtest", {"assertion": "absent"}, "cancelled"),
    ],
)
def test_statuses(label, context, status):
    assert only(note("it", label, **context))["status"] == status


def test_a_condition_has_its_best_code_sites_severity_and_statuses():
    found = only(note("asthma", codes=ASTHMA, attributes=[("severity", "Severe"), ("body", "left"), ("body", "lung")]))
    assert [(c["system"], c["code"]) for c in found["code"]["coding"]] == [
        ("http://hl7.org/fhir/sid/icd-10-cm", "J45.909")
    ]
    assert [code(found[name]) for name in ("severity", "clinicalStatus", "verificationStatus")] == [
        "24484000", "active", "confirmed",
    ]  # fmt: skip
    assert found["bodySite"] == [{"text": "left"}, {"text": "lung"}]
    assert only(note("pain", attributes=[("severity", "mild to severe")]))["severity"] == {"text": "mild to severe"}
    assert code(only(note("fever", temporality="resolved"))["clinicalStatus"]) == "resolved"
    assert "clinicalStatus" not in only(note("diabetes", temporality="past"))
    assert code(only(note("gout", assertion="possible"))["verificationStatus"]) == "unconfirmed"


def test_a_denial_is_an_absent_finding_and_a_relatives_denial_has_no_disease_code():
    own = only(note("asthma", assertion="absent", codes=ASTHMA))
    theirs = only(note("asthma", assertion="absent", subject="family", codes=ASTHMA, attributes=[("subject", "mom")]))
    assert code(own["valueCodeableConcept"]) == code(theirs["valueCodeableConcept"]) == "2667000"
    assert (theirs["code"], theirs["focus"]) == ({"text": "Family history of asthma"}, [{"display": "mom"}])


def test_what_no_resource_can_say_is_left_out_and_counted():
    documents = [
        note("penicillin", "medicine", assertion="absent", before="No allergy to "),
        note("fever", assertion=None, modality="negative"),
        note("BRCA1", "gene"),
    ]
    losses = Counter()
    assert [len(bundle(document, losses)) for document in documents] == [1, 1, 1]
    assert list(losses) == ["denied drug allergies", "entities that are not affirmed", "entities labelled gene"]


@pytest.mark.parametrize(
    ("cues", "codes"),
    [
        (["Her mother"], ["MTH"]),
        (["maternal grandmother"], ["GRMTH"]),
        (["mother's sister"], ["FAMMEMB"]),
        (["家族歴", "父", "母方の祖母"], ["FTH", "GRMTH"]),
        (["其母亲"], ["MTH"]),
        ([], ["FAMMEMB"]),
    ],
)
def test_relationships(cues, codes):
    _, *found = bundle(note("gout", subject="family", attributes=[("subject", cue) for cue in cues]))
    assert [code(resource["relationship"]) for resource in found] == codes


def test_each_result_of_a_test_is_an_observation():
    values = [
        ("value", "<5 mg/L", Quantity(comparator="<", number=5, unit="mg/L")),
        ("value", "0-2", Quantity(number=0, high=2)),
        ("value", "120/80", Quantity(number=120, diastolic=80, unit="mmHg")),
        ("value", "negative"),
        ("value", "9-3", Quantity(number=9, high=3)),
        ("value", "huge", Quantity(number=10**400)),
    ]
    _, single, interval, pressure, *words = bundle(note("it", "labtest", attributes=values))
    assert single["valueQuantity"] == {"value": 5, "unit": "mg/L", "comparator": "<"}
    assert interval["valueRange"] == {"low": {"value": 0}, "high": {"value": 2}}
    assert {code(c["code"]): c["valueQuantity"]["value"] for c in pressure["component"]} == {
        "8480-6": 120,
        "8462-4": 80,
    }
    assert [resource["valueString"] for resource in words] == ["negative", "9-3", "huge"]


def test_dosage_and_route():
    found = only(note("aspirin", "medicine", attributes=[("dosage", "81 mg"), ("route", "PO"), ("dosage", "daily")]))
    assert found["dosage"] == [{"text": "81 mg; daily", "route": {"text": "PO"}}]


def test_a_patient_is_the_same_across_notes_and_unknown_patients_differ():
    first, second = (note(words).replace(meta={"Subject No": "007"}) for words in ("fever", "cough"))
    options = WriteOptions(patient_column="subject_no")
    assert bundle(first, options=options)[0] == bundle(second, options=options)[0]
    assert bundle(first.replace(meta={"Patient ID": "007"}))[0]["identifier"][0]["value"] == "007"
    assert bundle(first)[0]["id"] != bundle(second)[0]["id"]
    assert bundle(first) == bundle(first)


def test_odd_ids_and_text_stay_valid_and_stay_text():
    odd = note("a\0\r\nb", note_id="診療録 / 1\n", after=" <b>x</b> [y](z) <5", codes=(Code("my codes", " A  1 "),))
    found = only(odd)
    assert found["identifier"][0]["value"] == "診療録 / 1 #T1"
    assert found["note"][0]["text"] == r"a b \<b>x\</b> \[y\](z) <5"
    assert len(bundle(Document(text=""))) == 1
