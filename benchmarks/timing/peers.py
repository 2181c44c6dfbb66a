"""Runs in the peers' own environment: `peers.py train MODELS BENCH`, or `peers.py PEER MODELS NOTES`.

A peer's clock covers only tokenising and tagging notes that are in memory, after it has loaded and warmed up.
Each is trained, if briefly, because a tagger's speed depends on its labels and on what it finds.
"""

import json
import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

CORPORA = {"en": "maccrobat", "zh": "cehrner", "ja": "medtxt-cr"}
ENTITIES = ("problem", "labtest", "procedure", "medicine")
SPACY_EPOCHS, SPACY_BATCH_SIZES, CRF_ITERATIONS, CRF_NOTES = 2, (32, 8), 30, 300

_WORD = re.compile(r"\w+|[^\w\s]")


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def entities(record: dict[str, Any]) -> Iterator[tuple[int, int, str]]:
    """Flat mentions of the four entity types: the fewer the labels, the faster a peer runs."""
    reach = 0
    for start, end, label in sorted((*m["spans"][0], m["label"]) for m in record["mentions"] if m["label"] in ENTITIES):
        if start >= reach:
            reach = end
            yield start, end, label


@cache
def _shape(character: str) -> str:
    return unicodedata.category(character) + unicodedata.name(character, "")[:2]


def features(text: str, lang: str) -> list[tuple[str, ...]]:
    """A window of two units each way, the two bigrams around the unit, and its kind of character."""
    units = _WORD.findall(text) if lang == "en" else list(text)
    padded = ["", "", *(map(str.lower, units) if lang == "en" else units), "", ""]
    return [
        ("a" + a, "b" + b, "c" + c, "d" + d, "e" + e, f"f{b} {c}", f"g{c} {d}", _shape(unit[0]))
        for unit, a, b, c, d, e in zip(units, *(padded[shift:] for shift in range(5)), strict=False)
    ]


def train_crf(records: list[dict[str, Any]], lang: str, path: Path) -> None:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.01, "max_iterations": CRF_ITERATIONS}, verbose=False)
    for record in records[:CRF_NOTES]:
        text = record["text"]
        tags = ["O"] * len(text)
        for start, end, label in entities(record):
            tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        trainer.append(features(text, lang), [tags[m.start()] for m in _WORD.finditer(text)] if lang == "en" else tags)
    trainer.train(str(path))


def train_spacy(records: list[dict[str, Any]], path: Path) -> None:
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = []
    for record in records:
        gold = nlp.make_doc(record["text"])
        gold.ents = [span for entity in entities(record) if (span := gold.char_span(*entity))]
        examples.append(Example(nlp.make_doc(record["text"]), gold))
    optimizer = nlp.initialize(lambda: examples)
    for example in examples * SPACY_EPOCHS:
        nlp.update([example], sgd=optimizer)
    nlp.to_disk(path)


def train(models: Path, bench: Path) -> None:
    models.mkdir(exist_ok=True)
    corpora = {lang: read(bench / name / "train.jsonl") for lang, name in CORPORA.items()}
    for lang, records in corpora.items():
        train_crf(records, lang, models / f"{lang}.crfsuite")
    train_spacy(corpora["en"], models / "spacy")
    terms = {r["text"][start:end].lower(): label for r in corpora["en"] for start, end, label in entities(r)}
    (models / "terms.json").write_text(json.dumps(terms))
    names = ("spacy", "medspacy", "python-crfsuite")
    (models / "versions.txt").write_text(", ".join(f"{name} {version(name)}" for name in names))


def timed(work: Callable[..., int], *arguments: Any) -> dict[str, float]:
    start = time.process_time()
    n_found = work(*arguments)
    return {"seconds": time.process_time() - start, "n_found": n_found}


def time_pipeline(nlp: Any, notes: list[str], batch_size: int) -> dict[str, float]:
    nlp("No fever.")
    return timed(lambda: sum(len(doc.ents) for doc in nlp.pipe(notes, batch_size=batch_size)))


def time_spacy(models: Path, notes: list[str]) -> dict[str, float]:
    """At the best of the batch sizes. The later one finds the tokeniser's cache full, which is in spaCy's favour."""
    import spacy

    nlp = spacy.load(models / "spacy")
    return min((time_pipeline(nlp, notes, size) for size in SPACY_BATCH_SIZES), key=lambda run: run["seconds"])


def time_spacy_sentence(models: Path, notes: list[str]) -> dict[str, float]:
    import spacy

    nlp = spacy.load(models / "spacy")
    return {"seconds": median(timed(lambda note: len(nlp(note).ents), note)["seconds"] for note in notes)}


def time_medspacy(models: Path, notes: list[str]) -> dict[str, float]:
    import medspacy
    from loguru import logger
    from medspacy.ner import TargetRule

    # Its sentence splitter logs every token, which would be most of its time.
    logger.remove()
    nlp = medspacy.load()
    terms = json.loads((models / "terms.json").read_text())
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, label) for term, label in terms.items()])
    return time_pipeline(nlp, notes, max(SPACY_BATCH_SIZES))


def time_crf(models: Path, notes: list[str], lang: str) -> dict[str, float]:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(models / f"{lang}.crfsuite"))
    return timed(lambda: sum("".join(tagger.tag(features(note, lang))).count("B-") for note in notes))


if __name__ == "__main__":
    peer, folder, source = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if peer == "train":
        train(folder, source)
    else:
        texts = [record["text"] for record in read(source)]
        timers = {"spacy": time_spacy, "spacy-sentence": time_spacy_sentence, "medspacy": time_medspacy}
        print(json.dumps(timers[peer](folder, texts) if peer in timers else time_crf(folder, texts, peer[-2:])))
