import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anamnex.document import Quantity
from anamnex.terms.quantities import parse_quantity

NUMBERS = [
    ("141", 141, None), ("3.9 mmol/L", 3.9, "mmol/L"), (".5 mg", 0.5, "mg"), ("-2.5", -2.5, None),
    ("−3 mEq/L", -3, "mEq/L"), ("+2 mmol/L", 2, "mmol/L"), ("1.025", 1.025, None), ("37,8 °C", 37.8, "°C"),
    ("0,125 mg", 0.125, "mg"), ("7·4", 7.4, None), ("312,000/mm³", 312000, "/mm3"), ("1,50,000", 150000, None),
    ("312 000 /µL", 312000, "/μL"), ("1.234,5", 1234.5, None), ("1,234.5 pg/mL", 1234.5, "pg/mL"),
    ("３９．１℃", 39.1, "°C"), ("38度5分", 38.5, "度"), ("37度8", 37.8, "度"), ("1米75", 1.75, "米"),
    ("23.4万/μL", 234000, "/μL"), ("1万2千", 12000, None), ("1万2300/μl", 12300, "/μl"), ("2万5", 25000, None),
    ("60千克", 60, "千克"), ("6.1×10^9/L", 6.1, "×10^9/L"), ("6.1 x 10⁹/L", 6.1, "×10^9/L"),
    ("6.1*109/l", 6.1, "×10^9/l"), ("4.2 10^12/L", 4.2, "×10^12/L"), ("3.2E+05 IU/mL", 320000, "IU/mL"),
    ("10^5 CFU/mL", 100000, "CFU/mL"), ("2×10^4 copies/mL", 2, "×10^4 copies/mL"),
    ("58 mL/min/1.73 m2", 58, "mL/min/1.73 m2"), ("1.2 g/24h", 1.2, "g/24h"), ("94% on 2L", 94, "%"),
    ("88 beats per minute", 88, "beats per minute"), ("78次/分", 78, "次/分"), ("72/分・整", 72, "/分"),
    ("approximately 3 cm", 3, "cm"), ("elevated at 14.2", 14.2, None), ("约2cm", 2, "cm"), ("15mm大", 15, "mm"),
    ("38℃左右", 38, "°C"), ("13.1 (H)", 13.1, None), ("8.8↑", 8.8, None), ("90s", 90, None), ("13.5 s", 13.5, "s"),
    ("5'10\"", 70, "in"), ("45 ± 3 ms", 45, "ms"), ("26/30", 26, "/30"), ("7 out of 10", 7, "/10"), ("2 L", 2, "L"),
    ("3-cm", 3, "cm"), ("18 cmH2O", 18, "cmH2O"), ("4.4\r\nmg/dL", 4.4, "mg/dL"), ("12.0 mg/dLと高値", 12, "mg/dL"),
]  # fmt: skip
COMPARED = [
    ("<0.04 ng/mL", "<", 0.04), ("≥ 60", ">=", 60), ("＞１００", ">", 100), ("less than 5", "<", 5),
    ("less than or equal to 1.5 x ULN", "<=", 1.5), ("no more than 3", "<=", 3), ("at least 50%", ">=", 50),
    ("10 or more", ">=", 10), ("0.1未満", "<", 0.1), ("38℃以上", ">=", 38), ("5mm以下", "<=", 5),
    ("小于0.5", "<", 0.5), ("不超过38度", "<=", 38), ("大于等于7", ">=", 7), ("elevated to >500", ">", 500),
    ("<-2.5", "<", -2.5), (">10^5", ">", 100000),
]  # fmt: skip
RANGES = [
    ("55-60%", 55, 60, "%"), ("55%–60%", 55, 60, "%"), ("3 to 5 cm", 3, 5, "cm"), ("5～9/HPF", 5, 9, "/HPF"),
    ("between 7 and 9", 7, 9, None), ("3-4万", 30000, 40000, None), ("8000-1万", 8000, 10000, None),
    ("波动于37.5℃至38.5℃", 37.5, 38.5, "°C"), ("5 mg/dL to 7 mg/dL", 5, 7, "mg/dL"), ("-3 to -1", -3, -1, None),
]  # fmt: skip
NOT_NUMBERS = [
    "", "negative", "陰性", "(-)", "2+", "(3+)", "+2", "1-2+", "2级", "2度", "grade 3", "1:160", "1/320", "<1:40",
    "20/40",
    "2021-03-04", "3/4/2021", "2021-03", "3月5日", "2020年", "12 Jan", "10:30", "3rd", "2 x 3 cm", "2cm×3cm", "3×10 cm",
    "9.9/30.2", "62/45 U/L", "45 and 62", "45, 62", "from 1.1 to 2.3", "1.1→2.3", "12.500/mm3", "1.2.3", "T2N0M0",
    "7 lb 8 oz", "120-130/70-80", "not 5", "½", "9" * 40, "5 mg to 7 g", "3×100 mm", "12×105 mm",
]  # fmt: skip


@pytest.mark.parametrize(("text", "number", "unit"), NUMBERS)
def test_numbers(text, number, unit):
    assert parse_quantity(text) == Quantity(number=number, unit=unit)


@pytest.mark.parametrize(("text", "comparator", "number"), COMPARED)
def test_comparators(text, comparator, number):
    quantity = parse_quantity(text)
    assert (quantity.comparator, quantity.number) == (comparator, number)


@pytest.mark.parametrize(("text", "low", "high", "unit"), RANGES)
def test_ranges(text, low, high, unit):
    assert parse_quantity(text) == Quantity(number=low, high=high, unit=unit)


@pytest.mark.parametrize(
    ("text", "unit"),
    [("132/84", None), ("132 over 84", None), ("１３２／８４ｍｍＨｇ", "mmHg"), ("132 / 84 mm Hg", "mm Hg")],
)
def test_blood_pressure(text, unit):
    assert parse_quantity(text) == Quantity(number=132, diastolic=84, unit=unit)


@pytest.mark.parametrize("text", NOT_NUMBERS)
def test_other_results_stay_text(text):
    assert parse_quantity(text) is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789.,/-+<e^×万千 度%m٣²", max_size=14))
def test_any_text_gives_a_finite_number_or_nothing(text):
    quantity = parse_quantity(text)
    assert quantity is None or math.isfinite(quantity.number)
