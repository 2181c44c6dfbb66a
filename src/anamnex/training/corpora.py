"""Get users' corpora ready for training: what each one labels, its language, and a dev part."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotation.unmarked import with_unmarked_filled
from anamnex.text.language import LANGUAGES, detect_language
from anamnex.training.examples import Corpus

_DEV_SHARE = 0.1
# With fewer notes, a dev part costs more training data than its noisy verdict is worth.
_MIN_DOCUMENTS_TO_SPLIT = 10
# In a smaller set of files, a label is missing by chance and not by design.
_MIN_MENTIONS_TO_TELL_LABELS = 300


def refuse_unusable(documents: Sequence[Document]) -> None:
    if not any(document.text.strip() for document in documents):
        raise InputError("the corpus has no text. Give annotated notes, as JSONL, brat or another corpus format.")
    if not any(document.mentions for document in documents):
        raise InputError("the corpus has no mentions, so there is nothing to learn. Give notes with their annotations.")


def languages_of(documents: Sequence[Document]) -> tuple[str, ...]:
    """The commonest first. A language with under a twentieth of the text is taken for stray lines."""
    lengths: Counter[str | None] = Counter()
    for document in documents:
        lengths[document.lang if document.lang in LANGUAGES else detect_language(document.text)] += len(document.text)
    found = tuple(lang for lang, length in lengths.most_common() if lang and length >= lengths.total() / 20)
    if not found:
        raise InputError("the corpus is not English, Chinese or Japanese. If it is, give its documents a 'lang' field.")
    return found


def as_corpora(parts: Sequence[Sequence[Document]]) -> list[Corpus]:
    """Where a sizeable corpus never uses a label that another has, that label is unknown there, not absent."""
    corpora = []
    pooled: list[Document] = []
    for documents in parts:
        labels = [mention.label for document in documents for mention in document.mentions]
        if len(labels) >= _MIN_MENTIONS_TO_TELL_LABELS:
            corpora.append(Corpus(documents, frozenset(labels)))
        else:
            pooled += documents
    return [*corpora, Corpus(pooled)] if pooled else corpora


def with_defaults_filled(corpora: Sequence[Corpus]) -> list[Corpus]:
    """A JSONL corpus that marks only `absent` would teach that everything is. So there, too, the rest is `present`."""
    gold = [document for corpus in corpora if not corpus.silver for document in corpus.documents]
    filled = iter(with_unmarked_filled(gold, keeps_unknown=True))
    return [
        corpus if corpus.silver else replace(corpus, documents=list(islice(filled, len(corpus.documents))))
        for corpus in corpora
    ]


def split_dev(parts: Sequence[Sequence[Document]], seed: int) -> tuple[list[list[Document]], list[Document]]:
    """Hold out a tenth of the documents, but none that has the only examples of a label."""
    places = [(part, index) for part, documents in enumerate(parts) for index in range(len(documents))]
    n_wanted = round(len(places) * _DEV_SHARE) if len(places) >= _MIN_DOCUMENTS_TO_SPLIT else 0
    labels = {place: {mention.label for mention in parts[place[0]][place[1]].mentions} for place in places}
    n_holders = Counter(label for held in labels.values() for label in held)
    held_out: set[tuple[int, int]] = set()
    for place in random.Random(seed).sample(places, len(places)):
        if len(held_out) < n_wanted and all(n_holders[label] > 1 for label in labels[place]):
            held_out.add(place)
            n_holders.subtract(labels[place])
    kept = [
        [d for index, d in enumerate(documents) if (part, index) not in held_out]
        for part, documents in enumerate(parts)
    ]
    return kept, [parts[part][index] for part, index in sorted(held_out)]
