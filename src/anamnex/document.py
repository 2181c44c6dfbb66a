"""Documents, mentions and relations as plain immutable data. Offsets are half-open code points."""

from collections.abc import Mapping
from typing import Any

import msgspec

from anamnex.errors import InputError
from anamnex.labels import ATTRIBUTE_LABELS, CONTEXT_FIELDS, CUE_VALUES, NEGATIVE_CONTEXT
from anamnex.synonyms import implied_context

Span = tuple[int, int]


# The small records hold no cycles, and millions are made: keep them from the garbage collector.
class _Record(msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    pass


class Code(_Record, frozen=True):
    system: str
    code: str
    name: str | None = None
    score: float | None = None


class Quantity(_Record, frozen=True, kw_only=True):
    """A result as a number. A range has `high`; a blood pressure has its diastolic reading in `diastolic`."""

    comparator: str | None = None
    number: int | float
    high: int | float | None = None
    diastolic: int | float | None = None
    unit: str | None = None


class Mention(_Record, frozen=True):
    """A labelled stretch of text. `fields` holds a corpus's own context fields; JSON has them beside the others."""

    id: str
    label: str
    spans: tuple[Span, ...]
    text: str = ""
    score: float | None = None
    assertion: str | None = None
    subject: str | None = None
    temporality: str | None = None
    modality: str | None = None
    codes: tuple[Code, ...] = ()
    quantity: Quantity | None = None
    fields: dict[str, str] | None = None

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]

    @property
    def context(self) -> dict[str, str]:
        """Every context field that is set, standard or not."""
        standard = {name: value for name in CONTEXT_FIELDS if (value := getattr(self, name)) is not None}
        return standard | (self.fields or {})

    @property
    def affirmed(self) -> bool:
        """Whether the patient has or had it: present and theirs, be it current, past or resolved."""
        if self.assertion is None:
            return self.modality != "negative" and self.subject in (None, "patient")
        return self.assertion == "present" and self.subject in (None, "patient")

    def with_context(self, context: Mapping[str, str]) -> "Mention":
        """Return a copy that has these context fields and no others."""
        return msgspec.structs.replace(
            self,
            **{name: context.get(name) for name in CONTEXT_FIELDS},
            fields={name: value for name, value in context.items() if name not in CONTEXT_FIELDS} or None,
        )


class Entity(Mention, frozen=True):
    """A mention together with the attribute mentions that are linked to it."""

    attributes: tuple[Mention, ...] = ()


class Relation(_Record, frozen=True):
    """A link from an attribute (`source`) to an entity (`target`), by mention id."""

    label: str
    source: str
    target: str
    score: float | None = None


class Document(msgspec.Struct, frozen=True, kw_only=True):
    """A note and its annotations.

    `unlabelled` marks ranges of a gold document where the truth is unknown, `meta` carries the input's other
    columns, and `error` says why a document could not be analysed.
    """

    id: str = ""
    lang: str | None = None
    text: str
    mentions: tuple[Mention, ...] = ()
    relations: tuple[Relation, ...] = ()
    unlabelled: tuple[Span, ...] = ()
    meta: dict[str, Any] = {}
    error: str | None = None

    def __repr__(self) -> str:
        # No text: a repr ends up in logs and tracebacks.
        return (
            f"Document(id={self.id!r}, lang={self.lang!r}, {len(self.text)} characters, {len(self.mentions)} mentions)"
        )

    def _repr_html_(self) -> str:
        """The view that Jupyter shows."""
        from anamnex.formats.html.view import notebook_html

        return notebook_html(self)

    @property
    def entities(self) -> list[Entity]:
        """The mentions that are not attributes, each with its attributes."""
        by_id = {mention.id: mention for mention in self.mentions}
        attributes: dict[str, list[Mention]] = {}
        for relation in self.relations:
            attributes.setdefault(relation.target, []).append(by_id[relation.source])
        sources = {relation.source for relation in self.relations}
        return [
            _entity(mention, tuple(attributes.get(mention.id, ())))
            for mention in self.mentions
            if mention.assertion
            or mention.id in attributes
            or not (mention.id in sources or mention.label in ATTRIBUTE_LABELS)
        ]

    def replace(self, **changes: Any) -> "Document":
        return msgspec.structs.replace(self, **changes)

    def to_json(self) -> bytes:
        """One line of JSONL, without its line break."""
        mentions: Any = self.mentions
        if any(mention.fields for mention in mentions):
            mentions = [_with_flat_fields(mention) for mention in mentions]
        record = {
            "id": self.id,
            "lang": self.lang,
            "text": self.text,
            "mentions": mentions,
            "relations": self.relations,
        }
        optional = {"unlabelled": self.unlabelled, "meta": self.meta, "error": self.error}
        return _ENCODER.encode(record | {name: value for name, value in optional.items() if value})

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_json())

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Document":
        """Check and convert a JSON record. Keys that are not ours become `meta`, or a mention's `fields`."""
        known = {name: record[name] for name in cls.__struct_fields__ if record.get(name) is not None}
        if isinstance(known.get("id"), int):
            known["id"] = str(known["id"])
        if isinstance(known.get("mentions"), list):
            known["mentions"] = [_with_nested_fields(m, number) for number, m in enumerate(known["mentions"], 1)]
        try:
            document = msgspec.convert(known, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{error}. Mend the record to follow the JSONL format.") from None
        others = {name: value for name, value in record.items() if name not in cls.__struct_fields__}
        return document.replace(meta=document.meta | others).checked()

    def checked(self) -> "Document":
        """Refuse annotations that do not fit the text, and fill in the text of each mention."""
        ids = {mention.id for mention in self.mentions}
        if len(ids) < len(self.mentions):
            raise InputError("two mentions share an id. Give each its own.")
        for mention in self.mentions:
            if not mention.spans or not all(0 <= start < end <= len(self.text) for start, end in mention.spans):
                raise InputError(
                    f"mention {mention.id} has offsets {[list(span) for span in mention.spans]}, which are empty or "
                    f"outside the text ({len(self.text)} characters). Count code points from 0, the end excluded."
                )
        for relation in self.relations:
            if missing := {relation.source, relation.target} - ids:
                raise InputError(f"a relation points at {min(missing)}, which is no mention. Add it or drop the link.")
        mentions = tuple(
            msgspec.structs.replace(mention, spans=spans, text=span_text(self.text, spans))
            for mention in self.mentions
            for spans in [tuple(sorted(mention.spans))]
        )
        return self.replace(mentions=mentions)


_OUR_ASSERTIONS = {"present", "possible", *NEGATIVE_CONTEXT["assertion"]}
_OUR_SUBJECTS = {"patient", *NEGATIVE_CONTEXT["subject"]}
_ENCODER = msgspec.json.Encoder(enc_hook=str)


def span_text(text: str, spans: tuple[Span, ...]) -> str:
    return " ".join(text[start:end] for start, end in spans)


def _entity(mention: Mention, attributes: tuple[Mention, ...]) -> Entity:
    entity = Entity(*msgspec.structs.astuple(mention), attributes)  # type: ignore[call-arg]
    if mention.assertion in _OUR_ASSERTIONS and mention.subject in _OUR_SUBJECTS:
        return entity
    # Many corpora, and the models trained on them, have cues or fields of their own instead. A denial must still count.
    cued = (CUE_VALUES[attribute.label] for attribute in attributes if attribute.label in CUE_VALUES)
    by_cues = {name: values[0] for name, values in cued if not getattr(mention, name)}
    return msgspec.structs.replace(entity, **implied_context(mention.context) | by_cues)


def _with_flat_fields(mention: Mention) -> dict[str, Any]:
    record = msgspec.to_builtins(mention)
    return record.pop("fields", {}) | record


def _with_nested_fields(record: Any, number: int) -> Any:
    if not isinstance(record, dict):
        return record
    fields = {
        name: value if isinstance(value, str) else str(value).lower()
        for name, value in record.items()
        if name not in Mention.__struct_fields__ and isinstance(value, str | bool)
    }
    return {"fields": fields or None} | record | {"id": str(record.get("id", f"T{number}"))}
