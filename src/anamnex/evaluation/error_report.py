"""One HTML page of scores, and of mistakes in their sentences. It has no script and loads nothing."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import pairwise

from anamnex.document import Span, span_text
from anamnex.evaluation.assessment import Assessment
from anamnex.evaluation.mistakes import KINDS, Mistake
from anamnex.evaluation.scores import MentionKey, overlaps
from anamnex.text.sentences import sentence_spans

MAX_SHOWN = 200
_MARGIN_CHARACTERS = 200
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>anamnex evaluation</title>
<style>
body { font: 15px/1.6 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1c2330; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #dde1e7; text-align: right; }
tr > :first-child, .errors tr > :last-child { text-align: left; }
summary { cursor: pointer; font-weight: 600; margin-top: .7rem; }
li { margin: .7rem 0; overflow-wrap: anywhere; }
small { display: block; color: #566072; }
.gold { background: #ffe9a8; }
.predicted { border-bottom: 3px solid #1d62d1; }
</style>"""


def render_report(assessment: Assessment) -> str:
    sentences = cache(sentence_spans)
    parts = [
        _HEAD,
        f"<h1>Evaluation on {assessment.n_documents:,} documents</h1><h2>Scores</h2>",
        _table(assessment.score_table(), "scores"),
        "<h2>Errors</h2>",
        _table(assessment.error_table(), "errors"),
        '<p>Below, <span class="gold">gold is shaded</span> and <span class="predicted">predictions are underlined'
        "</span>. This page quotes the notes: keep it as you keep them.</p>",
    ]
    for name, kinds in KINDS.items():
        for kind in kinds:
            mistakes = [mistake for mistake in assessment.mistakes if mistake.kind == kind]
            shown = sorted(random.Random(0).sample(range(len(mistakes)), min(len(mistakes), MAX_SHOWN)))
            sample = f", {len(shown)} shown at random" if len(shown) < len(mistakes) else ""
            items = "\n".join(_item(mistakes[n], sentences(mistakes[n].document.text)) for n in shown)
            if mistakes:
                title = f"{name}: {kind.replace('_', ' ')} ({len(mistakes):,}{sample})"
                parts.append(f"<details{' open' * (not sample)}><summary>{title}</summary><ol>{items}</ol></details>")
    return "\n".join([*parts, "</html>\n"])


def _table(rows: Sequence[Sequence[str]], name: str) -> str:
    tags = ["th", *["td"] * len(rows)]
    lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=False))
    return f'<table class="{name}">' + "\n".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _item(mistake: Mistake, sentences: list[Span]) -> str:
    document = mistake.document

    def named(side: str, keys: tuple[MentionKey, ...]) -> str:
        names = " → ".join(f"{label} “{span_text(document.text, spans)}”" for label, spans in keys)
        return names and f"{side}: {names}"

    facts = [document.id, named("gold", mistake.gold), named("predicted", mistake.predicted), mistake.detail]
    sentence = f'<span lang="{escape(document.lang or "")}">{"".join(_excerpt(mistake, sentences))}</span>'
    return f"<li>{sentence}<small>{escape(' · '.join(filter(None, facts)))}</small></li>"


def _excerpt(mistake: Mistake, sentences: list[Span]) -> Iterator[str]:
    text = mistake.document.text
    sides = {
        side: [span for _, spans in keys for span in spans]
        for side, keys in (("gold", mistake.gold), ("predicted", mistake.predicted))
    }
    edges = sorted({edge for spans in sides.values() for span in spans for edge in span})
    first, last = (bisect_right(sentences, (edge, len(text))) - 1 for edge in (edges[0], edges[-1] - 1))
    start = max(sentences[first][0] if first >= 0 else 0, edges[0] - _MARGIN_CHARACTERS)
    end = min(sentences[last][1] if last >= 0 else 0, edges[-1] + _MARGIN_CHARACTERS)
    for span in pairwise([start, *edges, end]):
        piece = text[span[0] : span[1]]
        if len(piece) > 2 * _MARGIN_CHARACTERS:
            piece = f"{piece[:_MARGIN_CHARACTERS]} … {piece[-_MARGIN_CHARACTERS:]}"
        classes = " ".join(side for side, spans in sides.items() if piece and overlaps([span], spans))
        yield f'<span class="{classes}">{escape(piece)}</span>' if classes else escape(piece)
