import json
from pathlib import Path

import pytest

from anamnex import Code, InputError
from anamnex.formats.options import ReadOptions
from anamnex.formats.reading import Inputs, read_corpus

SAMPLES = Path(__file__).parents[3] / "examples" / "annotated"


@pytest.fixture
def read(tmp_path):
    def read(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return read_corpus(tmp_path / name)

    return read


def found(document):
    return [(mention.label, mention.text, *mention.context.values()) for mention in document.mentions]


def links(document):
    texts = {mention.id: mention.text for mention in document.mentions}
    return [(relation.label, texts[relation.source], texts[relation.target]) for relation in document.relations]


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
@pytest.mark.parametrize("tags", ["B I B", "I I B", "B L U", "B E S"])
def test_conll_schemes(read, name, tags):
    rows = [f"{word} NN {tag}-problem" for word, tag in zip(["chest", "pain", "cough"], tags.split(), strict=True)]
    first, second = read(name, "\r\n".join([*rows, "today NN O", "", *["well JJ O"] * 8]))
    assert (first.text, found(first)) == ("chest pain cough today", [("problem", "chest pain"), ("problem", "cough")])
    assert not second.mentions


def test_conll_by_character_with_modality_tags(read):
    [document] = read("a.conll", "-DOCSTART- O\n\nC O\nT O\nで O\n肺 B-N\n炎 I-N\n\n咳 B-P\n")
    assert document.text == "CTで肺炎\n咳"
    assert found(document) == [("problem", "肺炎", "negative"), ("problem", "咳", "positive")]


def test_conll_without_a_tag(read):
    with pytest.raises(InputError, match="line 2: the last column is no tag"):
        read("a.conll", "No O\nfever\n")


def test_a_note_that_ends_like_a_tag_is_a_note(read):
    assert read("a.txt", "Blood group O\nNo fever\n")[0].text == "Blood group O\nNo fever\n"


def test_medtxt():
    first, second = read_corpus(SAMPLES / "inline.xml")
    assert (first.id, first.text) == ("ja-1", "昨夜から右下腹部に痛みがある。嘔吐はない。")
    assert found(first) == [
        ("a", "右下腹部"),
        ("d", "痛み", "present", "positive"),
        ("d", "嘔吐", "absent", "negative"),
    ]
    assert second.mentions[0].assertion == "possible"


@pytest.mark.parametrize(
    "source", ["<P>咳</P>があるが<N>熱</N>はない", "<doc><C>咳</C>があるが<CN>熱</CN>はない</doc>"]
)
def test_modality_tags_with_or_without_a_root(read, source):
    [document] = read("a.xml", f'<?xml version="1.0" encoding="UTF-16"?>{source}', "utf-16")
    assert found(document) == [("problem", "咳", "positive"), ("problem", "熱", "negative")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY x "secret"><!ENTITY y "&x;&x;">]><a>&y;</a>', "never expanded"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a>&x;</a>', "never expanded"),
        ('<!DOCTYPE a SYSTEM "other.txt"><a>&secret;</a>', "broken XML"),
        ("<a>\n<d>secret</a>", "line 2: broken XML"),
        ("<d>x" * 5000 + "</d>" * 5000, "nest over"),
        ('<a><TEXT>secret</TEXT><TAGS><d start="0" end="6"/></TAGS></a>', "standoff"),
    ],
    ids=range(6),
)
def test_xml_that_is_refused(read, tmp_path, source, cause):
    (tmp_path / "other.txt").write_text('<!ENTITY secret "expanded">')
    with pytest.raises(InputError, match=cause) as raised:
        read("a.xml", source)
    assert "secret" not in str(raised.value)


def region(name, start, end, text, **value):
    return {"id": name, "from_name": "flags", "value": {"start": start, "end": end, "text": text, **value}}


def test_label_studio_export():
    [document] = read_corpus(SAMPLES / "label-studio.json")
    assert found(document) == [("problem", "Itch", "present"), ("body", "scalp"), ("problem", "rash", "absent")]
    assert links(document) == [("attrOf", "scalp", "Itch")]


def test_an_older_label_studio_export(read):
    result = [
        region("a", 3, 7, "rash", labels=["problem"]),
        region("a", 3, 7, "rash", choices=["Negated"]),
        region("b", 11, 14, "arm", labels=["body"]),
        {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left"},
    ]
    completions = [{"result": result}, {"result": [], "was_cancelled": True}]
    [document] = read("a.json", [{"id": 7, "data": {"note": "🤒 rash on arm"}, "completions": completions}])
    assert (document.id, found(document)) == ("7", [("problem", "rash", "absent"), ("body", "arm")])
    assert links(document) == [("related", "arm", "rash")]


def test_an_unannotated_task_is_unlabelled_whatever_was_predicted(read):
    predictions = [{"result": [region("a", 0, 4, "rash", labels=["problem"])]}]
    [document] = read("a.json", [{"data": {"text": "rash"}, "annotations": [], "predictions": predictions}])
    assert (document.mentions, document.unlabelled) == ((), ((0, 4),))


def test_label_studio_json_min(read):
    spans = [{"start": 0, "end": 4, "text": "rash", "labels": ["problem"]}]
    [document] = read("a.json", [{"id": 3, "text": "rash", "label": spans, "annotator": 1, "annotation_id": 9}])
    assert (document.id, found(document)) == ("3", [("problem", "rash")])


def test_doccano_relations():
    [document] = read_corpus(SAMPLES / "doccano.jsonl")
    assert links(document) == [("attrOf", "三天", "咳嗽"), ("attrOf", "右下肺", "湿啰音")]


@pytest.mark.parametrize("start", [2, 3])
def test_doccano_offsets_in_either_unit(read, start):
    [document] = read("a.jsonl", {"text": "🤒 fever today", "label": [[start, start + 5, "problem"]]})
    assert found(document) == [("problem", "fever")]


def test_doccano_offsets_that_nothing_decides_are_flagged(read):
    [document] = read("a.jsonl", {"text": "𠮷田さん発熱あり", "label": [[4, 6, "problem"]]})
    assert found(document) == [("problem", "発熱")]
    assert "UTF-16" in document.meta["warnings"][0]


def test_a_notes_classes_are_not_spans(read):
    assert read("a.jsonl", {"text": "rash", "label": ["skin"]})[0].meta == {"label": ["skin"]}


def test_jsonl_offsets_must_match_a_quoted_text(read):
    with pytest.raises(InputError, match="line 1: the offsets of mention T1 do not match"):
        read("a.jsonl", {"text": "No fever.", "mentions": [{"label": "problem", "spans": [[4, 9]], "text": "fever"}]})


def test_semeval_cues_become_linked_mentions_in_paragraphs():
    history, exam = read_corpus(SAMPLES / "semeval")
    assert (history.id, exam.text) == ("visit:1", "EXAM\nThere is no jaundice.\n")
    assert links(history) == [("attrOf", "mild", "swelling"), ("attrOf", "both ankles", "swelling")]
    jaundice, cue = exam.mentions
    assert (jaundice.assertion, jaundice.codes, cue.label) == ("absent", (Code("UMLS", "C0022346"),), "negation")


def test_semeval_keeps_a_link_across_a_blank_line(read, tmp_path):
    (tmp_path / "a.text").write_text("Mother:\n\nasthma")
    slots = "no|null|family_member|0-6|no|null|unmarked|null|unmarked|null|false|null|false|null|NULL|null"
    [document] = read("a.pipe", f"a.text|9-15|CUI-less|{slots}")
    assert (links(document), document.mentions[0].subject) == ([("attrOf", "Mother", "asthma")], "family")
    with pytest.raises(InputError, match="line 1: a line needs 19 fields"):
        read("a.pipe", "a.text|9-15|CUI-less")


def test_a_text_is_read_once_when_annotations_are_not_wanted():
    assert [d.id for d in Inputs([SAMPLES / "semeval"], ReadOptions(annotations=False))] == ["visit"]


def test_pubtator(read):
    [document] = read("a.txt", "\n12|t|Gout.\n12|a|No anemia.\n12\t9\t15\tanemia\tDisease\tD000740\n")
    assert (document.id, found(document)) == ("12", [("Disease", "anemia")])
    assert document.mentions[0].codes == (Code("MESH", "D000740"),)


def test_semeval_refuses_a_text_that_has_shifted(read, tmp_path):
    (tmp_path / "a.text").write_text(" " + (SAMPLES / "semeval" / "visit.text").read_text())
    with pytest.raises(InputError, match="cut words in two"):
        read("a.pipe", (SAMPLES / "semeval" / "visit.pipe").read_text())
