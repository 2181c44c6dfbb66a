"""A corpus small enough to learn in a second or two."""

import random

from anamnex import Document
from anamnex.task.recipe_files import load_recipe
from data.corpus.markup import parse_note

_PROBLEMS = ["fever", "cough", "nausea", "zygomycosis", "{chest|b} pain", "{knee|b} swelling"]
_SENTENCES = [
    "{{No|neg>}} {{{problem}|P}}.",
    "She has {{{problem}|P}}.",
    "{{Severe|sev>}} {{{problem}|P}} today.",
    "{{Mother|sub>}} had {{{problem}|P}}.",
    "{{CRP|T}} {{{number} mg/L|v<}}.",
]
_JAPANESE = ["{{{problem}|P}}を認めた。", "{{{problem}|P absent}}は認めない。", "経過は良好である。"]


def english(n_notes=24, seed=0):
    rng = random.Random(seed)
    return [_note(number, _SENTENCES, _PROBLEMS, rng) for number in range(n_notes)]


def japanese(n_notes=24, seed=0):
    """Problems with their modality alone, as in the Japanese paper."""
    rng = random.Random(seed)
    notes = [_note(number, _JAPANESE, ["発熱", "咳嗽", "頭痛", "肺炎"], rng) for number in range(n_notes)]
    return [note.replace(mentions=tuple(map(_with_modality, note.mentions))) for note in notes]


def small(name="fast", **training):
    sizes = {"features": {"n_rows": 2000, "row_width": 16}, "encoder": {"conv_width": 32, "lstm_width": 32}}
    settings = {
        "n_epochs": 25,
        "batch_tokens": 120,
        "learning_rate": 0.01,
        "table_learning_rate": 0.05,
        "dropout_prob": 0.05,
        "word_dropout_prob": 0.05,
        "start_from_bundled": False,
    }
    return load_recipe(name).changed(**sizes, training=settings | training)


def _note(number, sentences, problems, rng):
    chosen = [rng.choice(sentences).format(problem=rng.choice(problems), number=rng.randint(1, 99)) for _ in range(4)]
    return Document.from_dict(parse_note(" ".join(chosen)) | {"id": str(number)})


def _with_modality(mention):
    return mention.with_context({"modality": "negative" if mention.assertion == "absent" else "positive"})
