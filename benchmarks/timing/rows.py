"""The cells of one line of the table."""

import operator

Row = tuple[str, ...]
Target = tuple[str, float]

_TESTS = {"≥": operator.ge, "≤": operator.le, ">": operator.gt, "<": operator.lt}


def compared(measure: str, ours: float, unit: str, other: str, theirs: float, target: Target | None = None) -> Row:
    """`target` is a bound on ours over theirs, such as `("≥", 5)`."""
    ratio = ours / theirs
    verdict = (f"{target[0]} {target[1]}", _met(_TESTS[target[0]](ratio, target[1]))) if target else ("", "")
    return measure, f"{_figure(ours)} {unit}", f"{_figure(theirs)}, {other}", f"{ratio:.2f}", *verdict


def stated(measure: str, figure: str, target: str = "", is_met: bool = False) -> Row:
    return measure, figure, "", "", target, _met(is_met) if target else ""


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.2f}"


def _met(is_met: bool) -> str:
    return "yes" if is_met else "no"
