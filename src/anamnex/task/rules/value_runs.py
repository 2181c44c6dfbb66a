"""Settle runs of numbers by their syntax: "BUN/Cr 32/1.4" is a value for each test, and "BP 120/80" is one value."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from anamnex.labels import ATTRIBUTE_LABELS
from anamnex.task.findings import NO_VALUE, Findings, Links, Spans
from anamnex.task.task import Task
from anamnex.text.characters import CODE_MASK, DIGIT, KIND_SHIFT
from anamnex.text.tokens import Indices, Tokens

_SLASH, _COMMA, _LIST_COMMA = map(ord, "/,、")
_THOUSANDS_DIGITS = 3


def settle_value_runs(findings: Findings, tokens: Tokens, task: Task) -> Findings:
    """Findings are in reading order.

    A corpus with other labels than ours has its own conventions, and is left alone.
    """
    if not {"labtest", *ATTRIBUTE_LABELS} <= set(task.schema.labels) or "valueOf" not in task.relations:
        return findings
    spans, values, links = findings
    results = np.flatnonzero(spans.kinds == task.whole("value"))
    is_from_result = spans.kinds[links.sources] == task.whole("value")
    value_of = links.take(is_from_result & (links.relations == task.relations.index("valueOf")))
    is_slashed = _marks(tokens, spans.lasts[results[:-1]] + 1) == _SLASH
    continues = np.zeros(len(results), bool)
    continues[1:] = is_slashed & (spans.firsts[results[1:]] == spans.lasts[results[:-1]] + 2)
    run_of = np.full(len(spans.kinds), -1)
    run_of[results] = np.cumsum(~continues)
    # Most values stand alone and have one test.
    doubtful = value_of.take(np.bincount(run_of[value_of.sources])[run_of[value_of.sources]] > 1)
    tests_of = defaultdict(set)
    for run, test in zip(run_of[doubtful.sources].tolist(), doubtful.targets.tolist(), strict=True):
        tests_of[run].add(test)

    runs, replaced, new = run_of[results], [], []
    for run, linked in tests_of.items():
        members, tests = results[slice(*runs.searchsorted([run, run + 1]))], sorted(linked)
        parts = _parts(
            tokens, spans.firsts[members[0]], spans.lasts[members[-1]], spans.firsts[tests], spans.lasts[tests]
        )
        if parts:
            replaced += members.tolist()
            new += [(*part, members[0], test) for part, test in zip(parts, tests, strict=True)]
    if not new:
        return findings
    firsts, lasts, models, targets = np.array(new, np.int64).T
    added = spans.take(models)._replace(firsts=firsts, lasts=lasts)
    margins = np.zeros(len(spans.kinds), np.float32)
    np.maximum.at(margins, value_of.targets, value_of.margins)
    new_links = Links(
        len(values) + np.arange(len(new)), targets, value_of.relations[:1].repeat(len(new)), margins[targets]
    )
    spans = Spans.joined([spans, added])
    values = np.vstack([values, np.full((len(new), values.shape[1]), NO_VALUE)])
    order = spans.reading_order()
    return Findings(spans, values, Links.joined([links, new_links])).take(order[~np.isin(order, replaced)])


def _parts(tokens: Tokens, first: int, last: int, test_firsts: Indices, test_lasts: Indices) -> list[tuple[int, int]]:
    """The run's value for each test, as first and last token; or nothing, where the syntax does not tell."""
    inner = np.arange(first + 1, last)
    is_number = tokens.characters[tokens.starts[first : last + 1]] >> KIND_SHIFT == DIGIT
    marks = np.where(is_number[:-2] & is_number[2:], _marks(tokens, inner), 0)
    tests_have_slash = (_marks(tokens, np.arange(test_firsts[0], test_lasts[-1] + 1)) == _SLASH).any()
    if len(test_firsts) == 1:
        return [(first, last)] if (marks == _SLASH).sum() == 1 and not tests_have_slash else []
    is_thousands = (tokens.ends[inner + 1] - tokens.ends[inner] == _THOUSANDS_DIGITS) & (marks == _COMMA)
    cuts = inner[(marks == _SLASH) if tests_have_slash else np.isin(marks, [_COMMA, _LIST_COMMA]) & ~is_thousands]
    edges = [first - 1, *cuts.tolist(), last + 1]
    return [(low + 1, high - 1) for low, high in pairwise(edges)] if len(cuts) + 1 == len(test_firsts) else []


def _marks(tokens: Tokens, indices: Indices) -> Indices:
    return tokens.characters[tokens.starts[indices]] & CODE_MASK
