import random

import pytest

from anamnex import Document, InputError, Mention, Relation
from anamnex.evaluation.assessment import Assessment
from anamnex.evaluation.error_report import render_report
from anamnex.evaluation.pairing import check_pairing
from anamnex.evaluation.scores import Tally, overlapping_pairs, overlaps, score

TEXT = "Seen today. Severe chest pain, mild cough, <b>fever</b>, rash and aspirin. Home."


def note(*mentions, links=(), name="1", **fields):
    built = tuple(
        Mention(words, label, ((TEXT.index(words), TEXT.index(words) + len(words)),)).with_context(dict(context))
        for label, words, *context in mentions
    )
    relations = tuple(Relation("attrOf", *link) for link in links)
    return Document(id=name, text=TEXT, mentions=built, relations=relations, **fields).checked()


GOLD = note(
    ("severity", "Severe"),
    ("problem", "chest pain"),
    ("severity", "mild"),
    ("problem", "cough", ("assertion", "present")),
    ("problem", "fever"),
    ("medicine", "aspirin"),
    links=[("Severe", "chest pain"), ("mild", "cough")],
)
PREDICTED = note(
    ("severity", "Severe"),
    ("problem", "pain"),
    ("severity", "mild"),
    ("problem", "cough", ("assertion", "absent")),
    ("problem", "rash"),
    ("problem", "aspirin"),
    ("temporal", "today"),
    links=[("Severe", "pain"), ("Severe", "cough")],
)


def test_scores():
    scores = score([GOLD], [PREDICTED])
    assert (scores["mentions"], scores["overlap"]) == (Tally(3, 6, 6), Tally(4, 6, 6))
    assert scores["relations"] == scores["relations/attrOf"] == Tally(0, 2, 2)
    assert (scores["assertion/present"], scores["assertion/absent"]) == (Tally(0, 1, 0), Tally(0, 0, 1))


def test_unlabelled_ranges_and_resolved_problems():
    gold = note(("problem", "cough", ("assertion", "absent")), unlabelled=((42, len(TEXT)),))
    predicted = note(("problem", "cough", ("assertion", "present"), ("temporality", "resolved")), ("problem", "rash"))
    scores = score([gold], [predicted])
    assert scores["mentions"] == scores["assertion/absent"] == Tally(1, 1, 1)


def test_each_error_has_one_kind():
    errors = Assessment([GOLD], [PREDICTED]).errors
    assert {name: set(counts.values()) for name, counts in errors.items()} == {"mentions": {1}, "relations": {1}}


def test_overlap_matching_agrees_with_a_plain_search():
    rng = random.Random(0)

    def keys():
        edges = (sorted(rng.sample(range(30), rng.choice([2, 4]))) for _ in range(8))
        return {(rng.choice("ab"), tuple(zip(e[::2], e[1::2], strict=True))) for e in edges}

    for _ in range(200):
        gold, predicted, expected = keys(), keys(), {}
        for key in sorted(gold):
            free = [p for p in sorted(predicted - {*expected.values()}) if p[0] == key[0] and overlaps(p[1], key[1])]
            expected |= {key: free[0]} if free else {}
        assert overlapping_pairs(gold, predicted) == expected


def test_intervals_narrow_as_documents_are_added():
    def interval(n_documents):
        gold = [GOLD.replace(id=str(n)) for n in range(n_documents)]
        row = Assessment(gold, [PREDICTED.replace(id=d.id) if int(d.id) % 2 else d for d in gold]).to_dict()["mentions"]
        return row["f1_low"], row["f1_high"]

    # F1 is 50 plus half the percentage of perfect documents, whose standard error at 100 documents is 5.
    assert interval(100) == pytest.approx((70.1, 79.9), abs=1)
    assert interval(10)[0] < 65
    assert interval(1) == (None, None)


def test_the_report_shows_errors_in_their_sentence_as_text():
    page = render_report(Assessment([GOLD], [PREDICTED]))
    assert '&lt;b&gt;<span class="gold">fever</span>&lt;/b&gt;, rash and aspirin.' in page
    assert "<b>" not in page
    assert "Seen today" not in page


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([GOLD, GOLD], r"repeat ids \(1\)"),
        ([GOLD.replace(id="x")], "gold ids are 1; the predicted are x"),
        ([], "the predicted are none"),
        ([GOLD.replace(text=f" {TEXT}")], "texts differ"),
    ],
)
def test_documents_that_cannot_be_paired(predicted, message):
    with pytest.raises(InputError, match=message):
        check_pairing([GOLD], predicted)


def test_missing_and_extra_documents_are_named():
    missing, extra = check_pairing([GOLD, note(name="2")], [GOLD, note(name="3")])
    assert "1 of 2 gold documents have no prediction with their id (2)" in missing
    assert "(3)" in extra
