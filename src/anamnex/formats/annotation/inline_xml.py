"""Read XML whose tags stand in the text: MedTxt's, the P and N tags of MedEX/J and MedNER-J, and our own."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from anamnex.document import Code, Document, Mention, Relation, Span
from anamnex.errors import InputError
from anamnex.formats.annotation.offsets import joined_across
from anamnex.formats.annotation.remarks import remarks
from anamnex.formats.decoding import read_text
from anamnex.formats.options import ReadOptions
from anamnex.synonyms import standard_context, standard_label

MAX_DEPTH = 200
# A note's element may keep its text in a child of this name, beside other fields.
TEXT_TAG = "text"
_NOTE_TAGS = ("article", "document", "doc", "note", "report", "record", TEXT_TAG)
# For a label that is no XML name. Mention elements that share an `id` are fragments of one mention.
MENTION_TAG = "mention"
MEDNER_TAGS = {"C": "P", "CN": "N"}

_DECLARATION = re.compile(r"\s*<\?xml[^>]*\?>")
_OFFSET_NAMES = {"start", "begin", "offset", "spans"}


def read(path: Path, options: ReadOptions) -> Iterator[Document | InputError]:
    root = _parse(read_text(path, options.encoding), path)
    if any(not e.text and _OFFSET_NAMES & e.attrib.keys() for e in root.iter()):
        cause = "its annotations are offsets, not tags in the text. Convert this standoff XML to brat or JSONL first."
        raise InputError.at(path, cause)
    notes = _notes(root)
    for number, note in enumerate(notes, 1):
        try:
            document = _Note(note).document()
            yield document.replace(id=document.id or (path.stem if len(notes) == 1 else ""))
        except InputError as error:
            yield InputError.at(f"{path}, note {number}", str(error))


def _parse(source: str, path: Path) -> Element:
    """Tagged text often has no root element, so it gets one."""
    if declaration := _DECLARATION.match(source):
        source = "\n" * declaration[0].count("\n") + source[declaration.end() :]
    is_whole = "<!DOCTYPE" in source
    events, depth = iterparse(io.StringIO(source if is_whole else f"<_>{source}</_>"), ("start", "end")), 0
    try:
        for event, _ in events:
            if (depth := depth + (1 if event == "start" else -1)) > MAX_DEPTH + (not is_whole):
                raise InputError.at(path, f"the tags nest over {MAX_DEPTH} levels deep. Flatten them.")
    except DefusedXmlException:
        raise InputError.at(path, "it declares XML entities, which are never expanded. Write out their text.") from None
    except ParseError as error:
        cause = f"broken XML ({ErrorString(error.code)}). Close each tag, and write < as &lt; and & as &amp;."
        raise InputError.at(path, cause, line=error.position[0]) from None
    root = events.root
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if is_whole or len(root) != 1 or _has_own_text(root) or root[0].tag in ("P", "N", *MEDNER_TAGS):
        return root
    return root[0]


def _notes(root: Element) -> list[Element]:
    """The outermost elements that have the likeliest name for a note."""
    for tag in _NOTE_TAGS:
        found, pending = [], [] if _has_own_text(root) else list(root)[::-1]
        while pending:
            if (element := pending.pop()).tag.lower() == tag:
                found.append(element)
            elif not _has_own_text(element):
                pending += list(element)[::-1]
        if found:
            return found
    return [] if [child.tag for child in root] == ["articles"] else [root]


def _has_own_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(child.tail for child in element)))


class _Note:
    def __init__(self, element: Element) -> None:
        self._element = element
        self._pieces: list[str] = []
        self._length = 0
        self._tagged: list[tuple[Element, list[int]]] = []
        wrappers = [child for child in element if child.tag.lower() == TEXT_TAG]
        is_wrapped = len(wrappers) == 1 and not _has_own_text(element)
        self._fields = {c.tag: "".join(c.itertext()) for c in element if c is not wrappers[0]} if is_wrapped else {}
        self._walk(wrappers[0] if is_wrapped else element)

    def document(self) -> Document:
        text, taken = "".join(self._pieces), {element.get("id") for element, _ in self._tagged}
        fresh_ids = (f"T{n}" for n in range(1, 2 * len(self._tagged) + 2) if f"T{n}" not in taken)
        spans: dict[str, list[Span]] = defaultdict(list)
        elements: dict[str, Element] = {}
        codes, relations = defaultdict(list), []
        for element, (start, end) in self._tagged:
            get = element.attrib.get
            if start < end:
                name = get("id") or next(fresh_ids)
                if elements.setdefault(name, element).tag != element.tag:
                    raise InputError("two tags of different kinds share an id. Give each its own.")
                spans[name].append((start, end))
            elif element.tag == "relation":
                relations.append(Relation(get("label", ""), get("source", ""), get("target", "")))
            elif element.tag == "code":
                codes[get("mention")].append(Code(get("system", ""), get("code", ""), get("name")))
        mentions = tuple(
            _mention(name, element, joined_across(text, tuple(spans[name]), lambda gap: not gap), codes[name])
            for name, element in elements.items()
        )
        # MedTxt mends OCR errors in an attribute. As context, it would put words of the notes into a model.
        comments = {name: f"correction: {e.get('correction')}" for name, e in elements.items() if e.get("correction")}
        meta = self._fields | self._element.attrib
        return Document(
            id=meta.pop("id", ""),
            lang=meta.pop("lang", None),
            text=text,
            mentions=mentions,
            relations=tuple(relations),
            meta=meta | remarks(comments=comments),
        ).checked()

    def _walk(self, element: Element) -> None:
        self._add(element.text)
        for child in element:
            edges = [self._length]
            self._tagged.append((child, edges))
            self._walk(child)
            edges.append(self._length)
            self._add("\n" if child.tag == "br" and edges[0] == edges[1] else None)
            self._add(child.tail)

    def _add(self, text: str | None) -> None:
        self._pieces.append(text or "")
        self._length += len(text or "")


def _mention(name: str, element: Element, spans: tuple[Span, ...], codes: list[Code]) -> Mention:
    marks = {key: value for key, value in element.attrib.items() if key not in ("id", "correction")}
    context: dict[str, str] = {}
    if element.tag == MENTION_TAG and "label" in marks:
        label = marks.pop("label")
    else:
        label, context = standard_label(MEDNER_TAGS.get(element.tag, element.tag))
    return Mention(name, label, spans, codes=tuple(codes)).with_context(context | standard_context(marks.items()))
