"""The spaCy component: `nlp.add_pipe("anamnex")`.

spaCy imports this module for every pipeline that it builds, so the runtime is imported only where it is used.
"""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast
from weakref import WeakKeyDictionary

import msgspec

import anamnex
from anamnex.document import Document, Entity, Mention
from anamnex.errors import InputError, ModelError, needs_extra

with needs_extra("spacy"):
    from spacy.language import Language
    from spacy.tokens import Doc, Span, SpanGroup
    from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from anamnex.runtime.extractor import Extractor

KEY = "anamnex"
_SHIPMENT = "shipment.json"


@Language.factory(KEY, assigns=["doc.ents", "doc.spans"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None = None,
    lang: str | None = None,
    dictionary: str | None = None,
    keep_mentions: bool = False,
    spans_key: str | None = None,
    labels: dict[str, str] | None = None,
    errors: Literal["raise", "keep"] = "raise",
) -> "Component":
    if not keep_mentions and (spans_key or labels):
        raise InputError("spans_key and labels describe entities that are already there. Set keep_mentions too.")
    return Component(model, lang, dictionary, keep_mentions, spans_key, labels or {}, errors)


class Component:
    """Adds entities or, with `keep_mentions`, judges those of `doc.ents` or of `doc.spans[spans_key]`."""

    def __init__(
        self,
        model: str | None,
        lang: str | None,
        dictionary: str | None,
        keep_mentions: bool,
        spans_key: str | None,
        labels: dict[str, str],
        errors: Literal["raise", "keep"],
    ) -> None:
        self._model, self._lang, self._dictionary = model, lang, dictionary
        self._keep_mentions, self._spans_key, self._labels, self._errors = keep_mentions, spans_key, labels, errors

    @cached_property
    def extractor(self) -> "Extractor":
        # Not before it is needed: a saved pipeline's config has the paths of the machine that saved it.
        return anamnex.load(self._model, lang=self._lang, dictionary=self._dictionary)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(enumerate(stream, 1), batch_size):
            given = [self._given(doc) for _, doc in batch]
            notes = (
                Document(id=str(number), text=doc.text, mentions=tuple(map(self._mention, spans, spans.values())))
                for (number, doc), spans in zip(batch, given, strict=True)
            )
            documents = self.extractor.pipe(notes, keep_mentions=self._keep_mentions, errors=self._errors)
            for (_, doc), spans, document in zip(batch, given, documents, strict=True):
                yield self._annotated(doc, document, spans)

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy a user's model and dictionary, so that the saved pipeline works on any machine."""
        from anamnex.integrations.shipping import Shipment, own_files

        path.mkdir(parents=True, exist_ok=True)
        for place, source in own_files(self.extractor).items():
            if (target := path / place).resolve() != source.resolve():
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(source, target)
        (path / _SHIPMENT).write_bytes(msgspec.json.encode(Shipment.of(self.extractor)._asdict()))

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "Component":
        from anamnex.integrations.shipping import Shipment

        try:
            saved = Shipment(**msgspec.json.decode((path / _SHIPMENT).read_bytes()))
        except (OSError, TypeError, msgspec.DecodeError):
            raise ModelError(f"{path / _SHIPMENT}: the file is missing or damaged. Save the pipeline again.") from None
        self.extractor = saved._replace(lang=self._lang).load(path)
        return self

    def _given(self, doc: Doc) -> dict[str, Span]:
        if not self._keep_mentions:
            return {}
        if self._spans_key and self._spans_key not in doc.spans:
            raise InputError(
                f"no span group is named '{self._spans_key}'. Add anamnex after the component that makes it."
            )
        spans = doc.spans[self._spans_key] if self._spans_key else doc.ents
        return {f"T{number}": span for number, span in enumerate(spans, 1) if len(span)}

    def _mention(self, mention_id: str, span: Span) -> Mention:
        return Mention(mention_id, self._labels.get(span.label_, span.label_), ((span.start_char, span.end_char),))

    def _annotated(self, doc: Doc, document: Document, given: dict[str, Span]) -> Doc:
        spans = [_span(doc, e, given[e.id].label_ if e.id in given else e.label) for e in document.entities]
        # Unlike `user_data`, a span group's attrs are saved by a default DocBin.
        doc.spans[KEY] = SpanGroup(doc, name=KEY, attrs={"document": msgspec.json.encode(document)}, spans=spans)
        if not self._keep_mentions:
            earlier = doc.ents
            taken = {index for span in earlier for index in range(span.start, span.end)}
            free = [span for span in spans if taken.isdisjoint(range(span.start, span.end))] if taken else spans
            doc.ents = (*earlier, *filter_spans(free))
        return doc


def _span(doc: Doc, entity: Entity, label: str) -> Span:
    """The whole tokens around an entity, of which there is always one. Its exact offsets stay in the document."""
    code = entity.codes[0].code if entity.codes else 0
    return cast(Span, doc.char_span(entity.start, entity.end, label, code, span_id=entity.id, alignment_mode="expand"))


class _Decoded(NamedTuple):
    source: bytes
    document: Document
    entities: dict[tuple[Any, ...], Entity]


_decoded: WeakKeyDictionary[Doc, _Decoded] = WeakKeyDictionary()


def _decode(doc: Doc) -> _Decoded | None:
    source = doc.spans[KEY].attrs.get("document") if KEY in doc.spans else None
    if source is None:
        return None
    if doc not in _decoded or _decoded[doc].source is not source:
        document = msgspec.json.decode(source, type=Document)
        by_id = {entity.id: entity for entity in document.entities}
        entities: dict[tuple[Any, ...], Entity] = {}
        for span in doc.spans[KEY]:
            if entity := by_id.get(span.id_):
                entities.setdefault(_place(span), entity)
                entities[*_place(span), span.id_] = entity
        _decoded[doc] = _Decoded(source, document, entities)
    return _decoded[doc]


def _place(span: Span) -> tuple[int, int, str]:
    return span.start_char, span.end_char, span.label_


def _document_of(doc: Doc) -> Document | None:
    return decoded.document if (decoded := _decode(doc)) else None


def _entity_of(span: Span) -> Entity | None:
    entities = decoded.entities if (decoded := _decode(span.doc)) else {}
    # The id tells apart entities within one token. Another component's span has an id of its own, or none.
    return entities.get((*_place(span), span.id_)) or entities.get(_place(span))


Doc.set_extension(KEY, getter=_document_of, force=True)
Span.set_extension(KEY, getter=_entity_of, force=True)
