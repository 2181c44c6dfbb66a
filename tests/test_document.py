import pytest

from anamnex import Document, InputError
from anamnex.schema import infer_schema

MENTIONS = [{"id": "n", "label": "negation", "spans": [[0, 2]]}, {"id": "p", "label": "problem", "spans": [[3, 8]]}]
RECORD = {"text": "No fever", "mentions": MENTIONS, "relations": [{"label": "attrOf", "source": "n", "target": "p"}]}


def test_a_linked_denial_counts_where_there_are_no_context_fields():
    [entity] = Document.from_dict(RECORD).entities
    assert (entity.assertion, entity.affirmed) == ("absent", False)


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
