"""Vary labelled notes: other names and cues in the same sentences."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from anamnex.document import Document, Mention, Relation, Span
from anamnex.labels import ENTITY_LABELS
from data.corpus.edits import Edit, edited_with

_SWAP_PROBS = {
    "problem": 0.5, "medicine": 0.6, "procedure": 0.4, "labtest": 0.3, "body": 0.3, "dosage": 0.3, "severity": 0.2,
    "negation": 0.2, "uncertain": 0.4, "conditional": 0.25, "subject": 0.4, "change": 0.25,
}  # fmt: skip
# A mention of this text is always replaced.
PLACEHOLDER = "\ufffc"
_CUES = ("negation", "uncertain", "conditional", "subject", "change")
_MAX_CUE_GAP, _MIN_CUES_OF_A_ROLE = 2, 10


class Name(NamedTuple):
    """A mention's text and the body sites inside it, which are None where nobody has marked them."""

    text: str
    sites: tuple[Span, ...] | None


def names_in(documents: Iterable[Document], *, min_score: float = 0.0) -> dict[str, list[Name]]:
    names = defaultdict(set)
    for document in documents:
        for mention, inner, role in _swappable(document):
            if mention.label not in _CUES and (mention.score or 1) >= min_score:
                sites = tuple((m.start - mention.start, m.end - mention.start) for m in inner)
                names[role].add(Name(mention.text, sites))
    return {role: sorted(found) for role, found in names.items()}


def cues_in(documents: Sequence[Document]) -> dict[str, list[Name]]:
    """Cues whose words have that role in most places where they occur, and so can stand in other sentences."""
    whole = "\n".join(document.text for document in documents)
    counts = Counter((role, m.text) for d in documents for m, _, role in _swappable(d) if m.label in _CUES)
    cues = defaultdict(list)
    for (role, text), count in sorted(counts.items()):
        if 2 * count > whole.count(text):
            cues[role].append(Name(text, ()))
    return {role: found for role, found in cues.items() if len(found) >= _MIN_CUES_OF_A_ROLE}


def swap_names(document: Document, pools: Sequence[dict[str, list[Name]]], rng: random.Random) -> Document:
    """Replace some mentions by names from one of the pools that has their role."""
    swaps = [
        (mention, inner, rng.choice(rng.choice(offered)))
        for mention, inner, role in _swappable(document)
        if (mention.text == PLACEHOLDER or rng.random() < _SWAP_PROBS[mention.label])
        and (offered := [p[role] for p in pools if role in p])
    ]
    dropped = {site.id for _, inner, _ in swaps for site in inner}
    kept = document.replace(
        mentions=tuple(mention for mention in document.mentions if mention.id not in dropped),
        relations=tuple(relation for relation in document.relations if relation.source not in dropped),
    )
    edited = edited_with(kept, [Edit(mention.start, mention.end, name.text) for mention, _, name in swaps])
    starts = {mention.id: mention.start for mention in edited.mentions}
    sites, links, unknown = [], [], []
    for mention, _, name in swaps:
        start = starts[mention.id]
        if name.sites is None:
            unknown.append((start, start + len(name.text)))
        for low, high in name.sites or ():
            sites.append(Mention(f"S{len(sites)}", "body", ((start + low, start + high),)))
            links.append(Relation("attrOf", sites[-1].id, mention.id))
    return edited.replace(
        mentions=(*edited.mentions, *sites),
        relations=(*edited.relations, *links),
        unlabelled=(*edited.unlabelled, *unknown),
    )


def _swappable(document: Document) -> Iterable[tuple[Mention, list[Mention], str]]:
    """Mentions that another of the same *role* can replace, each with the body sites inside it.

    An entity qualifies unless its own words set its context, as "afebrile" does.
    """
    by_id = {mention.id: mention for mention in document.mentions}
    negated = {relation.target for relation in document.relations if by_id[relation.source].label == "negation"}
    targets = defaultdict(list)
    for relation in document.relations:
        targets[relation.source].append(by_id[relation.target])
    ordered = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end, mention.label == "body"))
    covered_to = 0
    for index, mention in enumerate(ordered):
        inner = [other for other in ordered[index + 1 : index + 5] if other.start < mention.end]
        is_plain = all(m.label == "body" and m.end <= mention.end and mention.label in ENTITY_LABELS for m in inner)
        is_self_denying = mention.assertion == "absent" and mention.id not in negated
        role = _cue_role(mention, targets[mention.id]) if mention.label in _CUES else mention.label
        if role and mention.start >= covered_to and mention.label in _SWAP_PROBS and is_plain and not is_self_denying:
            yield mention, inner, role
        covered_to = max(covered_to, mention.end)


def _cue_role(cue: Mention, targets: Sequence[Mention]) -> str | None:
    """Cues are alike if they stand on the same side of like entities and give them the same context."""
    if not targets:
        return None
    nearest = min(targets, key=lambda target: max(target.start - cue.end, cue.start - target.end))
    if max(nearest.start - cue.end, cue.start - nearest.end) > _MAX_CUE_GAP:
        return None
    context = f"{nearest.assertion} {nearest.subject} {nearest.temporality}"
    return f"{cue.label} {cue.start < nearest.start} {nearest.label} {context}"
