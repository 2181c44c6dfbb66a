"""The papers' inputs: one id a token for each of word, part of speech, character type and ICD-10 code."""

from collections.abc import Callable, Iterable

import numpy as np

from anamnex.task.batches import Batch
from anamnex.task.features.grammar import dependencies, parts_of_speech
from anamnex.task.features.hashed import WORD, HashedFeatures
from anamnex.task.features.inputs import Inputs
from anamnex.task.features.lexicon import Lexicon, stable_hash
from anamnex.task.recipe import Features
from anamnex.text.characters import HAN, HIRAGANA, KATAKANA, KIND_SHIFT
from anamnex.text.tokens import Indices, Tokens

COLUMN_ROWS = {"pos": 2048, "character_type": 5, "icd": 15040, "dependency": 512}


class ColumnFeatures:
    def __init__(self, features: Features, lang: str, lexicon: Lexicon | None) -> None:
        self._features, self._lang, self._lexicon = features, lang, lexicon

    def __call__(self, tokens: Tokens) -> Callable[[Batch], Inputs]:
        columns = {
            "word": HashedFeatures(self._features.n_rows).rows(tokens)[:, WORD].astype(np.int64),
            "character_type": character_types(tokens),
        }
        if "pos" in self._features.columns:
            columns["pos"] = hashes(parts_of_speech(tokens, self._lang)) % COLUMN_ROWS["pos"]
        if self._lexicon:
            columns["icd"] = self._lexicon.codes(tokens) % COLUMN_ROWS["icd"]
        if self._features.parser:
            columns["head_steps"], labels = dependencies(tokens, self._features.parser)
            columns["dependency"] = hashes(labels) % COLUMN_ROWS["dependency"]
        return lambda batch: {name: batch.gather(column) for name, column in columns.items()}


def character_types(tokens: Tokens) -> Indices:
    """1 to 3 for kanji, hiragana and katakana, and 4 for the rest."""
    kinds = tokens.characters[tokens.starts] >> KIND_SHIFT
    return np.select([kinds == HAN, kinds == HIRAGANA, kinds == KATAKANA], [1, 2, 3], 4)


def hashes(texts: Iterable[str]) -> Indices:
    return np.array([stable_hash(text) for text in texts], np.int64)
