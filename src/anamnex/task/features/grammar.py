"""Parts of speech and dependency parses from outside tools, aligned with our tokens.

Only the papers' recipes use them.
"""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from anamnex.errors import ModelError, needs_extra
from anamnex.text.tokens import Indices, Tokens


def parts_of_speech(tokens: Tokens, lang: str, *, rank: int = 1) -> list[str]:
    """Each token's tag, after its place in the word: Single, Begin, Inside or End.

    `rank` 2 asks for the second-best analysis, which only the Japanese analyser has.
    """
    tags = [""] * len(tokens.starts)
    for index, text in enumerate(tokens.texts):
        position = 0
        for word, tag in _tagged_words(text, lang, rank):
            if (start := text.find(word, position)) >= 0:
                position = start + len(word)
                first, last = tokens.covering(index, start, position)
                places = "S" if first == last else "B" + "I" * (last - first - 1) + "E"
                for token, place in zip(range(first, last + 1), places, strict=False):
                    tags[token] = f"{place}-{tag}"
    return tags


def dependencies(tokens: Tokens, parser: str) -> tuple[Indices, list[str]]:
    """The step from each token to its head, and the arc's label. A word of several tokens is headed by its last."""
    steps, labels = np.zeros(len(tokens.starts), np.int64), [""] * len(tokens.starts)
    for index, parsed in enumerate(load_parser(parser).pipe(tokens.texts)):
        covered = [tokens.covering(index, word.idx, word.idx + len(word)) for word in parsed]
        for word, (first, last) in zip(parsed, covered, strict=True):
            if first <= last:
                steps[first:last] = np.arange(last - first, 0, -1)
                steps[last], labels[last] = covered[word.head.i][1] - last, word.dep_
    return steps, labels


def _tagged_words(text: str, lang: str, rank: int) -> Iterator[tuple[str, str]]:
    with needs_extra("papers"):
        if lang == "en":
            from textblob.en import tag

            yield from tag(text)
        elif lang == "zh":
            import jieba.posseg

            jieba.setLogLevel(logging.ERROR)
            yield from jieba.posseg.cut(text)
        else:
            for line in filter(str.strip, text.splitlines()):
                analysis = _mecab().nbest(line, rank).removesuffix("EOS").strip().split("EOS\n")[-1]
                for row in analysis.splitlines():
                    if len(cells := row.split("\t")) > 4:
                        yield cells[0], cells[4]


@cache
def _mecab() -> Any:
    from fugashi import Tagger

    return Tagger()


@cache
def load_parser(name: str) -> Any:
    with needs_extra("papers"):
        import spacy

    try:
        pipeline = spacy.load(name, exclude=["ner", "lemmatizer"])
    except OSError:
        raise ModelError(
            f"{name}: no such spaCy pipeline. Install one that has a parser, or give its folder."
        ) from None
    if not pipeline.has_pipe("parser"):
        raise ModelError(f"{name}: this spaCy pipeline has no parser. Name one that has.")
    return pipeline
