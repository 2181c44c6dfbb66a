"""Inputs for a Hugging Face encoder: its own pieces, and the piece that each of our tokens starts in."""

from collections.abc import Callable

import numpy as np

from anamnex.errors import needs_extra
from anamnex.task.batches import Batch
from anamnex.task.features.hashed import HashedFeatures
from anamnex.task.features.inputs import Inputs
from anamnex.text.tokens import Tokens

MAX_PIECES = 510


class WordpieceFeatures:
    def __init__(self, tokenizer_json: str, hashed: HashedFeatures) -> None:
        with needs_extra("transformer"):
            from tokenizers import Tokenizer, normalizers

        self._hashed = hashed
        self._tokenizer = tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), *filter(None, [tokenizer.normalizer])])
        framed = tokenizer.encode("a")
        inner = [index for index, special in enumerate(framed.special_tokens_mask) if not special]
        self._opening, self._closing = framed.ids[: inner[0]], framed.ids[inner[-1] + 1 :]
        self._filler = framed.ids[inner[0]]

    def __call__(self, tokens: Tokens) -> Callable[[Batch], Inputs]:
        hashed_inputs = self._hashed(tokens)
        ids, ends = [], []
        for text, offset in zip(tokens.texts, tokens.text_offsets.tolist(), strict=False):
            encoding = self._tokenizer.encode(text, add_special_tokens=False)
            # The filler closes each text, so that a token which the tokenizer drops never borrows from the next one.
            ids += [*encoding.ids, self._filler]
            ends += [*(offset + end for _, end in encoding.offsets), offset + len(text)]
        piece_ids, piece_ends = np.array(ids, np.int64), np.array(ends, np.int64)
        first_pieces = piece_ends.searchsorted(tokens.starts, "right")
        last_pieces = piece_ends.searchsorted(tokens.ends)

        def inputs(batch: Batch) -> Inputs:
            rows = []
            positions = np.zeros((len(batch.starts), batch.width), np.int64)
            for row, (start, length) in enumerate(zip(batch.starts, batch.lengths, strict=True)):
                firsts = first_pieces[start : start + length]
                kept = np.arange(firsts[0], last_pieces[start + length - 1] + 1)
                if len(kept) > MAX_PIECES:
                    kept = np.unique(firsts)
                rows.append([*self._opening, *piece_ids[kept].tolist(), *self._closing])
                positions[row, :length] = kept.searchsorted(firsts) + len(self._opening)
            mask = np.arange(max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
            pieces = np.zeros(mask.shape, np.int64)
            pieces[mask] = np.concatenate(rows)
            return hashed_inputs(batch) | {
                "pieces": pieces,
                "piece_mask": mask.astype(np.int64),
                "piece_positions": positions,
            }

        return inputs
