"""The extraction path that every interface shares: route each note to its model, in batches, in order."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.runtime.folder import locate_model
from anamnex.runtime.model import Model
from anamnex.terms.coding import Coder, load_coder
from anamnex.text.language import LANGUAGES, detect_language

Note = str | Document | Mapping[str, Any] | None

MAX_NOTE_CHARACTERS = 50_000_000
# Enough passages of each width to fill batches, in little memory.
CHUNK_CHARACTERS, CHUNK_NOTES = 400_000, 2000


class Extractor:
    """Finds entities and their attributes. It can be pickled, and shared between threads."""

    def __init__(
        self, model: str | Path | None = None, *, lang: str | None = None, dictionary: str | Path | None = None
    ) -> None:
        if lang not in (None, *LANGUAGES):
            raise InputError(f"'{lang}' is not a supported language. Choose among {', '.join(LANGUAGES)}.")
        self.lang = lang
        self.folder = None if model is None else locate_model(model).resolve()
        self.dictionary = None if dictionary is None else Path(dictionary).resolve()
        if self.dictionary and not self.dictionary.is_file():
            raise InputError.at(self.dictionary, "no such file. Give a table of terms and codes.")
        self._model = Model.load(self.folder) if self.folder else None
        self._coders: dict[str, Coder] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Extractor, self.folder, lang=self.lang, dictionary=self.dictionary), ()

    def __call__(self, note: Note, *, keep_mentions: bool = False) -> Document:
        return next(self.pipe([note], keep_mentions=keep_mentions))

    def pipe(
        self, notes: Iterable[Note], *, keep_mentions: bool = False, errors: Literal["raise", "keep"] = "raise"
    ) -> Iterator[Document]:
        """Analyse strings, documents or JSON records lazily and in order.

        A note that cannot be analysed raises InputError, or with `errors="keep"` comes back empty with its `error` set.
        """
        if isinstance(notes, str):
            raise InputError(
                "pipe takes many notes, and was given one string. Call the extractor itself, or pass a list."
            )
        for chunk in chunked(_as_document(note, number) for number, note in enumerate(notes, 1)):
            for document in self.annotate(chunk, keep_mentions=keep_mentions):
                if document.error and errors == "raise":
                    raise InputError(f"document {document.id}: {document.error}")
                yield document

    def annotate(self, documents: Sequence[Document], *, keep_mentions: bool = False) -> list[Document]:
        """Analyse one batch. A document that cannot be analysed comes back with its `error` set."""
        results = [self._admit(document) for document in documents]
        by_language = defaultdict(list)
        for index, document in enumerate(results):
            if not document.error:
                by_language[str(document.lang)].append(index)
        for lang, indices in by_language.items():
            model = self._model or _bundled_model(lang)
            coder = self._coder(lang) if "problem" in model.manifest.schema.labels else None
            annotated = model.annotate([results[index] for index in indices], keep_mentions=keep_mentions, coder=coder)
            for index, document in zip(indices, annotated, strict=True):
                results[index] = document
        return results

    def _admit(self, document: Document) -> Document:
        lang = self.lang or (document.lang and document.lang.lower().replace("_", "-").partition("-")[0])
        lang = lang or detect_language(document.text)
        if len(document.text) > MAX_NOTE_CHARACTERS:
            error = f"the note has over {MAX_NOTE_CHARACTERS:,} characters. Split it into several notes."
        elif lang not in LANGUAGES:
            error = "the text is not English, Chinese or Japanese. If it is, say which with --lang (lang= in Python)."
        else:
            return document.replace(lang=lang, error=None)
        return document.replace(mentions=(), relations=(), error=error)

    def _coder(self, lang: str) -> Coder:
        if lang not in self._coders:
            self._coders[lang] = load_coder(lang, self.dictionary)
        return self._coders[lang]


def chunked(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Group documents into batches of bounded size, reading no further ahead than one batch."""
    chunk, n_characters = [], 0
    for document in documents:
        chunk.append(document)
        n_characters += len(document.text)
        if n_characters >= CHUNK_CHARACTERS or len(chunk) == CHUNK_NOTES:
            yield chunk
            chunk, n_characters = [], 0
    if chunk:
        yield chunk


@cache
def _bundled_model(lang: str) -> Model:
    return Model.load(locate_model(lang))


def _as_document(note: Note, number: int) -> Document:
    if isinstance(note, str):
        return Document(id=str(number), text=note)
    if note is None or (isinstance(note, float) and math.isnan(note)) or type(note).__name__ == "NAType":
        return Document(id=str(number), text="")
    if not isinstance(note, Document | Mapping):
        raise InputError(
            f"note {number} is of type {type(note).__name__}. Give a string, a Document or a dict with 'text'."
        )
    document = note.checked() if isinstance(note, Document) else Document.from_dict(note)
    return document if document.id else document.replace(id=str(number))
