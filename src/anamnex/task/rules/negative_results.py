"""We read "HIV negative" as a test and its value. Where a caller gives HIV as a problem, that value denies it."""

import re

import numpy as np

from anamnex.task.findings import Findings, Links
from anamnex.task.task import Task
from anamnex.text.characters import CODE_MASK
from anamnex.text.tokens import Indices, Tokens

_NEGATIVE = re.compile(r"neg(ative)?|non-?reactive|not detected|undetect\w+|[陰阴]性|未[検检]出|検出されず|\(?-\)?")
_MAX_GAP = 3
_LINK_MARGIN = 8.0


def deny_by_results(findings: Findings, imposed: Indices, tokens: Tokens, task: Task) -> Findings:
    """`imposed` are mentions that the model would not have found. Findings are in reading order."""
    schema = task.schema
    can_deny = "assertion" in schema.context and "absent" in schema.context["assertion"].values
    if not (can_deny and {"problem", "value", "negation"} <= set(schema.labels) and "attrOf" in task.relations):
        return findings
    spans, values, links = findings
    field, assertions = list(schema.context).index("assertion"), schema.context["assertion"].values
    problems = imposed[(spans.kinds[imposed] == task.whole("problem")) & (values[imposed, field] == 0)]
    pairs = [
        (result, problem)
        for problem, result in zip(problems, spans.firsts.searchsorted(spans.lasts[problems], "right"), strict=True)
        if result < len(spans.kinds)
        and spans.kinds[result] == task.whole("value")
        and spans.firsts[result] - spans.lasts[problem] <= _MAX_GAP
        and tokens.texts_of(spans.firsts[result]) == tokens.texts_of(spans.firsts[problem])
        and _NEGATIVE.fullmatch(_folded(tokens, spans.firsts[result], spans.lasts[result]))
    ]
    results, denied = np.array(pairs, np.int64).reshape(-1, 2).T
    spans.kinds[results], values[denied, field] = task.whole("negation"), assertions.index("absent")
    relations = np.full(len(pairs), task.relations.index("attrOf"))
    cues = Links(results, denied, relations, np.full(len(pairs), _LINK_MARGIN, np.float32))
    others = links.take(~np.isin(links.sources, results))
    return Findings(spans, values, Links.joined([others, cues]))


def _folded(tokens: Tokens, first: int, last: int) -> str:
    return "".join(map(chr, tokens.characters[tokens.starts[first] : tokens.ends[last]] & CODE_MASK))
