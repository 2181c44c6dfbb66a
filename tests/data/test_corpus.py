import random

import pytest

from anamnex import Document
from anamnex.text.language import LANGUAGES
from data.corpus.clauses import clauses_in, item_list, run_on
from data.corpus.lab_tables import Result, lab_table
from data.corpus.layouts import joined, relist
from data.corpus.markup import MarkupError, parse_note
from data.corpus.own import standoff_records, written_notes
from data.corpus.swaps import PLACEHOLDER, Name, cues_in, names_in, swap_names
from data.corpus.typing_habits import retype


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_note_parses_and_has_an_id_of_its_own(lang):
    ids = [note.id for note in written_notes(lang)]
    assert len(set(ids)) == len(ids) > 500


@pytest.mark.parametrize("lang", LANGUAGES)
def test_labels_on_public_text_hold_offsets_and_no_text(lang):
    records = list(standoff_records(lang))
    assert records
    for record in records:
        assert "text" not in record and not any("text" in mention for mention in record["mentions"])
        Document.from_dict(record | {"text": "x" * (record["end"] - record["start"])})


def test_context_follows_from_cues_and_flags():
    note = Document.from_dict(parse_note("{No|neg1} {FHx|sub2} of {{bowel|b} cancer|P1,2}"))
    [entity] = note.entities
    assert (note.text, entity.assertion, entity.subject) == ("No FHx of bowel cancer", "absent", "family")
    assert [attribute.text for attribute in entity.attributes] == ["No", "FHx", "bowel"]


@pytest.mark.parametrize(
    "body", ["{fever|P", "{No|neg>}", "{fever|P1}", "{fever|X}", "{No|neg>} {maybe|unc>} {fever|P}"]
)
def test_bad_markup_is_refused(body):
    with pytest.raises(MarkupError):
        parse_note(body)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_variations_keep_labels_on_their_words(lang):
    def letters(mention):
        return "".join(filter(str.isalnum, mention.text.lower()))

    notes, rng = written_notes(lang)[::10], random.Random(0)
    pools = [names_in(notes), cues_in(notes), {"problem": [Name("gout", None)]}]
    for note in notes:
        swapped = swap_names(note, pools, rng).checked()
        cues = [[m.text for m in d.mentions if m.label == "temporal"] for d in (note, swapped)]
        assert cues[0] == cues[1]
        assert [len(letters(m)) for m in retype(swapped, rng).checked().mentions] == [
            len(letters(m)) for m in swapped.mentions
        ]


def test_a_lengthened_list_shares_its_cue_and_joined_notes_keep_their_own():
    note = Document.from_dict(parse_note("{Denies|neg1} {cough|P1} or {fever|P1}. Has {gout|P}.") | {"lang": "en"})
    pools, sizes = [{"problem": [Name("rash", ())]}], set()
    for rng in map(random.Random, range(20)):
        longer = swap_names(relist(note, rng), pools, rng)
        *denied, last = sorted(joined([longer, note], rng).checked().entities, key=lambda entity: entity.start)[:-3]
        assert PLACEHOLDER not in longer.text and not last.attributes
        assert all(e.text in ("cough", "fever", "rash") and e.attributes[0].spans == ((0, 6),) for e in denied)
        sizes.add(len(denied))
    assert max(sizes) > 8


@pytest.mark.parametrize("lang", LANGUAGES)
def test_drills_and_probes_parse_and_no_probe_is_trained_on(lang):
    texts = {folder: {note.text for note in written_notes(lang, folder)} for folder in ("drills", "given", "probes")}
    assert texts["drills"] and texts["probes"]
    assert len(texts["probes"] & (texts["drills"] | texts["given"])) <= len(texts["probes"]) // 50


def test_only_clauses_that_hold_their_own_context_are_put_together_anew():
    body = "{No|neg1} {cough|P1}, {fever|P1}. {Gout|P past}. {No|neg>} {rash|P}. {Nausea|P}. Has {acne|P}."
    clauses = clauses_in([Document.from_dict(parse_note(body) | {"lang": "en"})])
    assert [clause.text for clause in clauses] == ["No rash", "Nausea", "Has acne"]
    notes = [make(clauses * 5, random.Random(seed)).checked() for make in (item_list, run_on) for seed in range(20)]
    assert {(e.text, e.assertion) for note in notes for e in note.entities} == {
        ("rash", "absent"),
        ("Nausea", "present"),
        ("acne", "present"),
    }
    assert not any("No rash, Nausea" in note.text for note in notes)


def test_a_lab_table_gives_each_test_its_result_and_not_its_range():
    results = [Result(f"test{n}", f"{n}.5", "mg") for n in range(6)]
    for seed in range(20):
        for entity in lab_table(results, "en", random.Random(seed)).entities:
            assert [a.text.removesuffix(" mg") for a in entity.attributes] == [f"{entity.text[-1]}.5"]
