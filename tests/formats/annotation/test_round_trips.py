import random

import pytest

from anamnex import Code, Document, Mention, Relation
from anamnex.formats.reading import read_corpus
from anamnex.formats.writing import write_documents

WORDS = ["fever", "E. coli", "発熱", "𠮷田", "🤒", "<5", "a&b", '"x"', "]]>", "é", "\\n", "C:\\n1"]
GAPS = [" ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u2028", ". ", ""]
LABELS = ["problem", "body", "text", "article", "P", "code", "病名", "3rd"]
STANDARD = {"assertion": "present", "subject": "patient", "temporality": "current", "modality": "positive"}
CONTEXTS = [STANDARD | {"side": "left"}, {"assertion": "absent", "side": "true"}]
PATHS = {"brat": "out", "xml": "out.xml", "label-studio": "out.json"}


def random_document(rng, name):
    text, words = rng.choice(["", "\n"]), []
    for word in rng.choices(WORDS, k=14):
        words.append((len(text), len(text) + len(word)))
        text += word + rng.choice(GAPS)
    mentions = []
    for number in range(1, rng.randrange(1, 8)):
        first = rng.randrange(8)
        spans = [(words[first][0], words[first + rng.randrange(3)][1]), words[first + 4 + rng.randrange(2)]]
        codes = (Code("ICD-10", "R50.9", "Fever, <unspecified>"),) * rng.randrange(2)
        mention = Mention(f"T{number}", rng.choice(LABELS), tuple(spans[: rng.choice([1, 1, 2])]), codes=codes)
        mentions.append(mention.with_context(rng.choice(CONTEXTS)))
    relations = {Relation("attrOf", *(m.id for m in rng.sample(mentions, 2))) for _ in mentions[1:]}
    return Document(id=name, text=text, mentions=tuple(mentions), relations=tuple(relations)).checked()


def content(document):
    return document.id, document.text, sorted(document.mentions, key=lambda m: m.id), set(document.relations)


@pytest.mark.parametrize("name", PATHS)
def test_nothing_is_lost(tmp_path, name):
    rng = random.Random(0)
    documents = [random_document(rng, f"note-{number:03}") for number in range(200)]
    assert not write_documents(documents, tmp_path / PATHS[name], name)
    assert list(map(content, read_corpus(tmp_path / PATHS[name]))) == list(map(content, documents))


def test_conll_keeps_each_mention_or_counts_it(tmp_path):
    def solid(document):
        return {(mention.label.replace("P", "problem"), "".join(mention.text.split())) for mention in document.mentions}

    rng = random.Random(1)
    documents = [random_document(rng, str(number)) for number in range(100)]
    losses = write_documents(documents, tmp_path / "out.conll")
    read = read_corpus(tmp_path / "out.conll")
    for before, after in zip(documents, read, strict=True):
        assert "".join(after.text.split()) == "".join(before.text.split())
        assert solid(after) <= solid(before)
    n_lost = sum(len(d.mentions) for d in documents) - sum(len(d.mentions) for d in read)
    assert n_lost == losses["discontinuous mentions"] + losses["overlapping mentions"] > 0
    assert losses["relations"] == sum(len(d.relations) for d in documents)


def test_what_brat_and_xml_cannot_hold_is_counted(tmp_path):
    mention = Mention("m", "chest pain", ((2, 6),), score=0.5)
    document = Document(id="../up", text="a\0pain", mentions=(mention,), unlabelled=((0, 1),))
    common = {"scores": 1, "unlabelled ranges": 1}
    assert write_documents([document], tmp_path / "a.xml") == common | {"control characters": 1}
    losses = write_documents([document], tmp_path / "brat", "brat")
    assert losses == common | {"spaces in names": 1, "ids that are no file names": 1}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.xml", "brat"]
    assert "[entities]\nchest_pain\n" in (tmp_path / "brat" / "annotation.conf").read_text()


def test_modality_follows_a_corrected_assertion(tmp_path):
    mention = Mention("T1", "problem", ((3, 8),)).with_context(STANDARD)
    write_documents([Document(id="a", text="No fever", mentions=(mention,))], tmp_path / "out", "brat")
    annotations = tmp_path / "out" / "a.ann"
    annotations.write_text(annotations.read_text().replace("present", "absent"))
    assert read_corpus(annotations)[0].mentions[0].modality == "negative"
