import pytest

from anamnex import Document, InputError
from anamnex.schema import infer_schema

MENTIONS = [{"id": "n", "label": "negation", "spans": [[0, 2]]}, {"id": "p", "label": "problem", "spans": [[3, 8]]}]
RECORD = {"text": "No fever", "mentions": MENTIONS, "relations": [{"label": "attrOf", "source": "n", "target": "p"}]}


def test_a_linked_denial_counts_where_there_are_no_context_fields():
    [entity] = Document.from_dict(RECORD).entities
    assert (entity.assertion, entity.affirmed) == ("absent", False)


@pytest.mark.parametrize(
    ("fields", "affirmed"),
    [
        ({"Status": "Denied"}, False),
        ({"status": "Ruled out"}, False),
        ({"status": "suspected"}, False),
        ({"Polarity": "negative"}, False),
        ({"negated": True}, False),
        ({"Experiencer": "Family member"}, False),
        ({"否定": "true"}, False),
        ({"negated": False}, True),
        ({"status": "historical"}, True),
        ({"ER": "negative"}, True),
        ({"assertion": "Present ", "subject": "PATIENT"}, True),
        ({"assertion": "affirmed"}, True),
        ({"assertion": "Absent"}, False),
        ({"assertion": "hypothetical", "status": "present"}, False),
    ],
)
def test_a_corpus_s_own_field_can_deny(fields, affirmed):
    document = Document.from_dict({"text": "No fever", "mentions": [MENTIONS[1] | fields]})
    assert document.entities[0].affirmed is affirmed
    assert set(document.mentions[0].context) == set(fields)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "No"}, "outside the text"),
        ({"mentions": MENTIONS[1:]}, "no mention"),
        ({"mentions": MENTIONS * 2}, "share an id"),
    ],
)
def test_annotations_that_do_not_fit_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        Document.from_dict(RECORD | change)


def test_a_repr_holds_no_text():
    assert "fever" not in repr(Document.from_dict(RECORD))


def test_modality_is_a_field_to_learn_only_where_it_is_not_derived():
    def fields(**context):
        return set(
            infer_schema([Document.from_dict({"text": "No fever", "mentions": [MENTIONS[1] | context]})]).context
        )

    assert fields(modality="negative") == {"modality"}
    assert "modality" not in fields(assertion="absent", subject="patient", temporality="current", modality="negative")
