"""Mark each character with the ICD-10 code of the longest dictionary term that covers it."""

import hashlib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from anamnex.text.tokens import Indices, Tokens

_MAX_TERM_TOKENS = 24


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())


class Lexicon:
    """Holds hashes only, so that a model folder does not republish the user's dictionary."""

    def __init__(self, codes: dict[int, int]) -> None:
        self._codes = codes

    @classmethod
    def of(cls, entries: Iterable[tuple[str, str]]) -> "Lexicon":
        return cls({stable_hash(_plain(term)): stable_hash(code) for term, code in entries if code})

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        return cls(dict(np.load(path).tolist()))

    def save(self, path: Path) -> None:
        np.save(path, np.array(list(self._codes.items()), np.int64))

    def codes(self, tokens: Tokens) -> Indices:
        """The hash of each token's code, or 0."""
        words = [_plain(word) for word in tokens.words()]
        codes = np.zeros(len(words), np.int64)
        start = 0
        for stop in tokens.token_offsets[1:].tolist():
            while start < stop:
                ends = range(min(start + _MAX_TERM_TOKENS, stop), start, -1)
                found = ((end, self._codes.get(stable_hash("".join(words[start:end])), 0)) for end in ends)
                end, code = next((match for match in found if match[1]), (start + 1, 0))
                codes[start:end], start = code, end
        return codes


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).lower().split())
