"""The notes to time. None occurs twice in a run, since a repeated note would find its codes in a cache."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

LARGE_WORDS, WARM_UP_WORDS, PEER_WORDS = 500_000, 10_000, 60_000
LONG_NOTE_CHARACTERS, MANY_NOTES, SENTENCES = 10_000_000, 100_000, 500


class Texts:
    def __init__(self, shared: Path, scale: float) -> None:
        self.shared, self.scale = shared.absolute(), scale

    @cached_property
    def codiesp(self) -> list[str]:
        return self._scaled(self._read("text/en/codiesp_en_mt.jsonl"))

    @cached_property
    def large(self) -> list[str]:
        return self.sample(LARGE_WORDS)

    @cached_property
    def english(self) -> list[str]:
        """All the English there is, which is just over 10 MB."""
        return self._scaled(self._read("text/en/*.jsonl", "bench/maccrobat/train.jsonl", "bench/chia/train.jsonl"))

    def sample(self, n_words: int) -> list[str]:
        """About so many words, taken evenly from the whole of `codiesp`."""
        return _spread(self.codiesp, self.scale * n_words / count_words(self.codiesp))

    def warm_up(self, n_words: int = WARM_UP_WORDS) -> list[str]:
        """English from other sources than `codiesp`."""
        notes = self._read("text/en/aci_bench_notes.jsonl", "text/en/me*.jsonl", "text/en/mts*.jsonl")
        return _spread(notes, self.scale * n_words / count_words(notes))

    def cjk(self, lang: str) -> list[str]:
        # The unlabelled Chinese is short trial criteria, so the only record text is added to it.
        return self._scaled(self._read(f"text/{lang}/*.jsonl", *["bench/cehrner/train.jsonl"] * (lang == "zh")))

    def sentences(self) -> list[str]:
        found = dict.fromkeys(
            s for note in self.codiesp for s in re.split(r"(?<=\.)\s+", note) if 8 <= len(s.split()) <= 30
        )
        return _spread(list(found), max(20, self.scale * SENTENCES) / len(found))

    def long_note(self, share: float) -> str:
        """`share` of a 10 MB note, taken evenly so that the short and the long are the same kind of text."""
        return "\n\n".join(_spread(self.english, share))[: round(share * self.scale * LONG_NOTE_CHARACTERS)]

    def many_notes(self, share: float) -> list[str]:
        """`share` of the English cut into 100,000 pieces. There is too little text for as many whole notes."""
        words, n_notes = " ".join(self.english).split(), round(self.scale * MANY_NOTES)
        edges = [len(words) * number // n_notes for number in range(n_notes + 1)]
        # Stretches of a hundred keep the pieces of one note together, as they are in the whole.
        stretches = _spread(range(0, n_notes, 100), share)
        return [
            " ".join(words[edges[n] : edges[n + 1]]) for low in stretches for n in range(low, min(low + 100, n_notes))
        ]

    def mixed(self) -> list[str]:
        """Three languages, and enough batches for the command line to start its workers."""
        sizes = ((self.codiesp, 200), (self.cjk("ja"), 200), (self.cjk("zh"), 4000))
        notes = [note for source, size in sizes for note in _spread(source, self.scale * size / len(source))]
        return [note for start in range(50) for note in notes[start::50]]

    def _scaled(self, notes: list[str]) -> list[str]:
        return _spread(notes, self.scale)

    def _read(self, *patterns: str) -> list[str]:
        paths = [path for pattern in patterns for path in sorted(self.shared.glob(pattern))]
        return list(dict.fromkeys(note for path in paths for note in read_notes(path)))


def read_notes(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()]


def count_words(notes: Iterable[str]) -> int:
    return sum(len(note.split()) for note in notes)


def without_punctuation(note: str) -> str:
    """As dictated: lower case, with no stop and no line break."""
    return " ".join(re.sub(r"[^\w\s]", " ", note).lower().split())


def _spread(items: Sequence[Item], share: float) -> list[Item]:
    n_kept = min(len(items), max(1, round(share * len(items))))
    return [items[number * len(items) // n_kept] for number in range(n_kept)]
