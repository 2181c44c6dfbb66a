"""Vary labelled notes: longer lists, lists under a header, bare lists, and short notes run together.

Written notes have few long lists, and a cue must still reach the last item of one.
New items are placeholders for `swap_names`.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from anamnex.document import Document, Mention
from data.corpus.edits import Edit, edited_with, strung
from data.corpus.swaps import PLACEHOLDER

_SEPARATOR = re.compile(r"[,，、;；/・] ?|,? (?:and|or|nor) |[及或和やと]|\n *[-*•・]? ?", re.IGNORECASE)
_BULLETS = ["- ", "- ", "* ", "• ", "  ", "", "・", "{}. ", "{}) "]
_MAX_ADDED_ITEMS = 12


def relist(document: Document, rng: random.Random) -> Document:
    """Lengthen one of the note's lists, and perhaps set it out one item a line under its cue."""
    if not (lists := list(_lists(document))):
        return document
    items, cues = rng.choice(lists)
    text, first = document.text, items[0]
    separator = text[first.end : items[1].start]
    if any(map(str.isalpha, separator)):
        separator = ", " if document.lang == "en" else "、"
    n_added = rng.randint(0, rng.choice([3, _MAX_ADDED_ITEMS]))
    separators, edits = [separator] * n_added, []

    header = next(
        (cue for cue in cues if re.fullmatch(r"[:：]?\s*", text[cue.end : first.start]) and cue.end <= first.start),
        None,
    )
    ending = re.compile(r"[.。．]? ?(?=\n|$)|[.。．] ?").match(text, items[-1].end)
    if header and ending and rng.random() < 0.5:
        bullet = rng.choice(_BULLETS)
        lines = [f"\n{bullet.format(number + 1)}" for number in range(len(items) + n_added)]
        lead = (
            rng.choice(["", "", " the following", " any of the following"])
            if document.lang == "en" and header.label == "negation"
            else ""
        )
        separators = lines[1 : n_added + 1]
        edits = [
            Edit(header.end, first.start, f"{lead}:{lines[0]}"),
            *(Edit(a.end, b.start, line) for (a, b), line in zip(pairwise(items), lines[n_added + 1 :], strict=True)),
            Edit(*ending.span(), "\n" * rng.randint(1, 2)),
        ]
    insertion = Edit(first.end, first.end, "".join(separator + PLACEHOLDER for separator in separators))
    edited = edited_with(document, sorted([insertion, *edits]))

    position = next(mention.end for mention in edited.mentions if mention.id == first.id)
    mentions, relations = list(edited.mentions), list(edited.relations)
    shared = [r for r in edited.relations if r.target == first.id and r.source in {cue.id for cue in cues}]
    for number, separator in enumerate(separators):
        position += len(separator) + 1
        mentions.append(replace(first, id=f"L{number}", spans=((position - 1, position),), text=PLACEHOLDER))
        relations += [replace(relation, target=f"L{number}") for relation in shared]
    return edited.replace(mentions=tuple(mentions), relations=tuple(relations))


def bare_list(lang: str, rng: random.Random) -> Document:
    """A note that is only a name or a few names, as a problem list or a spreadsheet cell is."""
    label = rng.choice(["problem", "problem", "problem", "medicine", "procedure"])
    bullet = rng.choice(["", "", "", "* ", "• ", "# ", "・", "1. ", "+ ", chr(rng.randint(0x1F300, 0x1F9FF)) + " "])
    separator = f"\n{bullet}" if bullet else rng.choice(["\n", ", " if lang == "en" else "、"])
    text = bullet + separator.join([PLACEHOLDER] * rng.choice([1, 1, 2, 3]))
    context = {"assertion": "present", "subject": "patient", "temporality": "current"}
    mentions = (
        Mention(f"T{m.start()}", label, (m.span(),), m[0]).with_context(context) for m in re.finditer(PLACEHOLDER, text)
    )
    return Document(lang=lang, text=text, mentions=tuple(mentions))


def joined(documents: Sequence[Document], rng: random.Random) -> Document:
    """Run notes together, so that a cue learns to stop where its own sentence does."""

    def gap_after(document: Document) -> str:
        is_sentence = document.text[-1] in ".。．" and not re.search("[:：\n]", document.text)
        return rng.choice([" " * (document.lang == "en"), "\n"]) if is_sentence else "\n\n"

    return strung(documents, ["", *map(gap_after, documents[:-1])])


def _lists(document: Document) -> Iterator[tuple[list[Mention], list[Mention]]]:
    """Runs of like entities with only separators between them, and the attributes that they all share."""
    by_id = {mention.id: mention for mention in document.mentions}
    attributes = defaultdict(set)
    for relation in document.relations:
        if by_id[relation.source].label not in ("body", "value"):
            attributes[relation.target].add(relation.source)
    entities = sorted((m for m in document.mentions if m.assertion and m.label != "labtest"), key=lambda m: m.start)
    runs: list[list[Mention]] = []
    for entity in entities:
        last = runs[-1][-1] if runs else None
        is_alike = last and (last.label, last.context, attributes[last.id]) == (
            entity.label,
            entity.context,
            attributes[entity.id],
        )
        if is_alike and _SEPARATOR.fullmatch(document.text, last.end, entity.start):
            runs[-1].append(entity)
        else:
            runs.append([entity])
    for run in runs:
        cues = [by_id[source] for source in sorted(attributes[run[0].id])]
        if len(run) > 1 and (run[0].assertion != "absent" or any(cue.label == "negation" for cue in cues)):
            yield run, cues
