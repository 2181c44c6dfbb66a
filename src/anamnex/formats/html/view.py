"""The view of a note: as a self-contained HTML file, in Jupyter, and in the server's page."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from anamnex.document import Document, Entity, Mention
from anamnex.formats.decoding import without_surrogates
from anamnex.formats.html.marks import Mark, marked_text, text_html
from anamnex.formats.status import ATTRIBUTE_NAMES, TYPE_NAMES, assertion_of, status_words
from anamnex.formats.writer import Writer

# More would stall a notebook or the page. A file holds everything.
PREVIEW_CHARACTERS = 200_000

_LEGEND = {
    "present": "present",
    "past": "past or resolved",
    "absent": "absent",
    "possible": "possible",
    "unreal": "hypothetical or general",
    "others": "someone else’s",
    "allergen": "allergy",
}
_STYLES = {"absent": "absent", "negative": "absent", "possible": "possible", "allergen": "allergen"}
# A card is repeated on each piece of its mention, so its size is bounded.
_CARD_LINES, _CARD_WIDTH, _TAG_NUMBERS = 14, 100, 4


class HtmlWriter(Writer):
    holds_errors = True

    def header(self) -> bytes:
        digest = base64.b64encode(hashlib.sha256(asset("js").encode()).digest()).decode()
        policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<title>anamnex findings</title>{_assets()}</head>\n<body><main class="anamnex">{_legend()}\n'
        ).encode()

    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        return [f"{note_html(document)}\n".encode() for document in documents]

    def footer(self) -> bytes:
        return b"</main></body></html>\n"


def preview_html(documents: Iterable[Document]) -> str:
    """The view, for a page that has loaded both `asset`s. Very long notes are cut short."""
    notes = "".join(note_html(document, PREVIEW_CHARACTERS) for document in documents)
    # The other classes keep a notebook from reading "$5 ... $6" as mathematics.
    return f'<div class="anamnex tex2jax_ignore mathjax_ignore">{_legend()}{notes}</div>'


def notebook_html(document: Document) -> str:
    return preview_html([document]) + _assets()


@cache
def asset(ending: str) -> str:
    """The view's `css` or `js`."""
    return Path(__file__).with_name(f"view.{ending}").read_text(encoding="utf-8")


def note_html(document: Document, limit: int | None = None) -> str:
    text = document.text[:limit]
    every = sorted(document.entities, key=lambda entity: entity.spans)
    entities = [entity for entity in every if entity.start < len(text)]
    facts = [document.lang, f"{len(every):,} finding{'s' * (len(every) != 1)}"]
    remarks = [f"Not analysed: {document.error}"] if document.error else []
    if len(text) < len(document.text):
        remarks.append(f"Only the first {len(text):,} of {len(document.text):,} characters are shown.")
    return without_surrogates(
        f"<article><h2>Note {text_html(document.id)} <small>{text_html(' · '.join(filter(None, facts)))}</small></h2>"
        + "".join(f'<p class="remark">{text_html(remark)}</p>' for remark in remarks)
        + f'<div class="panes"><div class="text" lang="{text_html(document.lang or "")}">'
        + f"{marked_text(text, _marks(document, entities))}</div>{_table(entities, document.lang)}</div></article>"
    )


def _marks(document: Document, entities: list[Entity]) -> list[Mark]:
    """The entities in order, then the other mentions."""
    places = {entity.id: place for place, entity in enumerate(entities)}
    attributes = [mention for mention in document.mentions if mention.id not in places]
    places |= {mention.id: place for place, mention in enumerate(attributes, len(entities))}
    marks, owners = [], defaultdict(list)
    for number, entity in enumerate(entities, 1):
        status = status_words(entity)
        lines = [entity.text, f"{TYPE_NAMES.get(entity.label, entity.label)}, {status}"]
        lines += [f"{code.code} {code.name or ''}" for code in entity.codes[:1]]
        lines += [f"{name}: {words}" for name, words in _details(entity)]
        tag = str(number) if status == "present" else f"{number} {status}"
        marks.append(Mark(entity.spans, _style(entity), tag, _card(lines), [places[a.id] for a in entity.attributes]))
        for attribute in entity.attributes:
            owners[attribute.id].append(number)
    for attribute in attributes:
        numbers, name = owners[attribute.id], _name(attribute)
        shown = ",".join(map(str, numbers[:_TAG_NUMBERS])) + "…" * (len(numbers) > _TAG_NUMBERS)
        lines = [attribute.text, name, *(f"of {n}: {_short(entities[n - 1].text)}" for n in numbers)]
        # A tag within its own entity would only split a word, as in 胃癌.
        is_within = len(numbers) == 1 and _holds(entities[numbers[0] - 1], attribute)
        marks.append(Mark(attribute.spans, "", "" if is_within else f"{name} {shown}".strip(), _card(lines)))
    return marks


def _holds(entity: Entity, attribute: Mention) -> bool:
    return len(entity.spans) == 1 and entity.start <= attribute.start and attribute.end <= entity.end


def _table(entities: list[Entity], lang: str | None) -> str:
    rows = []
    for place, entity in enumerate(entities):
        details = "".join(f"<span><i>{text_html(k)}</i> {text_html(_short(v))}</span> " for k, v in _details(entity))
        codes = (f'<span title="{text_html(c.name or "")}">{text_html(c.code)}</span>' for c in entity.codes[:1])
        rows.append(
            f'<tr data-marks="{place}"><td>{place + 1}</td><td><b>{text_html(_short(entity.text))}</b> '
            f"<i>{text_html(TYPE_NAMES.get(entity.label, entity.label))}</i></td>"
            f'<td><span class="status {_style(entity)}">{text_html(status_words(entity))}</span></td>'
            f"<td>{details}</td><td>{''.join(codes)}</td></tr>"
        )
    head = "".join(f"<th>{name}</th>" for name in ("#", "Finding", "Status", "Details", "Code"))
    table = (
        f'<table><thead><tr>{head}</tr></thead><tbody lang="{text_html(lang or "")}">{"".join(rows)}</tbody></table>'
    )
    return f'<div class="findings">{table}</div>' if rows else ""


def _style(entity: Entity) -> str:
    if entity.affirmed:
        return "past" if entity.temporality in ("past", "resolved") else "present"
    return _STYLES.get(assertion_of(entity), "unreal") if entity.subject in (None, "patient") else "others"


def _details(entity: Entity) -> list[tuple[str, str]]:
    attributes = sorted(entity.attributes, key=lambda attribute: attribute.spans)
    return [*((_name(attribute), attribute.text) for attribute in attributes), *(entity.fields or {}).items()]


def _name(attribute: Mention) -> str:
    return ATTRIBUTE_NAMES.get(attribute.label, attribute.label)


def _card(lines: list[str]) -> str:
    return "\n".join(map(_short, lines[:_CARD_LINES])) + "\n…" * (len(lines) > _CARD_LINES)


def _short(words: str) -> str:
    return " ".join(words[:_CARD_WIDTH].split()) + "…" * (len(words) > _CARD_WIDTH)


def _legend() -> str:
    keys = "".join(f'<span class="entity {style}">{words}</span> ' for style, words in _LEGEND.items())
    return f'<p class="legend">{keys}<span class="cue">attribute</span></p>'


def _assets() -> str:
    return f"<style>{asset('css')}</style><script>{asset('js')}</script>"
