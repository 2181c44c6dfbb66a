"""word2vec vectors: train them on text, and start a network's word embeddings from them."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from anamnex.errors import InputError, needs_extra
from anamnex.nn.embedders import ColumnEmbedder
from anamnex.nn.network import Network
from anamnex.task.features.hashed import WORD, HashedFeatures
from anamnex.task.task import Task
from anamnex.text.sentences import SENTENCE_BREAK, find_breaks
from anamnex.text.tokens import tokenize

_SPREAD = 0.3


def train_vectors(texts: Sequence[str], output: Path, *, width: int, n_epochs: int, seed: int) -> int:
    """Write skip-gram vectors in word2vec's text format, and return the number of words."""
    with needs_extra("papers"):
        from gensim.models import Word2Vec

    tokens = tokenize(texts)
    words = [word.lower() for word in tokens.words()]
    edges = [*np.flatnonzero(find_breaks(tokens).kinds == SENTENCE_BREAK).tolist(), len(words)]
    sentences = [words[start:end] for start, end in pairwise(edges)]
    try:
        # One worker, since with more the result differs from run to run.
        model = Word2Vec(
            sentences, vector_size=width, sg=1, window=3, min_count=2, epochs=n_epochs, seed=seed, workers=1
        )
    except RuntimeError:
        raise InputError("no word occurs twice in the text. Give more text.") from None
    model.wv.save_word2vec_format(output)
    return len(model.wv)


@torch.no_grad()
def copy_vectors(path: Path, network: Network, task: Task) -> None:
    """Vectors wider than the embedding are cut to their main components."""
    with needs_extra("papers"):
        from gensim.models import KeyedVectors

    try:
        loaded = KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
    except (OSError, ValueError, EOFError):
        raise InputError.at(
            path, "not a readable word2vec file. Give one as text, or as binary ending in .bin."
        ) from None
    tokens = task.tokenize(loaded.index_to_key)
    is_one_token = np.diff(tokens.token_offsets) == 1
    rows = HashedFeatures(task.recipe.features.n_rows).rows(tokens)[tokens.token_offsets[:-1][is_one_token], WORD]
    # Files list the commonest word first, and it wins a shared row.
    rows, winners = np.unique(rows, return_index=True)
    vectors = loaded.vectors[is_one_token][winners]
    vectors = vectors - vectors.mean(axis=0)
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False).Vh.T
    tables: list[Any] = [
        module.columns["word"].weight for module in network.modules() if isinstance(module, ColumnEmbedder)
    ]
    for table in tables or [network.table]:
        kept = vectors[:, : table.shape[1]]
        table[torch.from_numpy(rows), : kept.shape[1]] = torch.from_numpy(kept * _SPREAD / (kept.std() + 1e-9)).float()
