import re

import pytest

from anamnex.terms.coding import load_coder
from anamnex.terms.lists import NO_CODE, read_list, split_terms


@pytest.mark.parametrize("lang", ["en", "zh", "ja"])
def test_every_listed_term_gets_its_own_code(lang):
    listed = [(term, code) for code, *cells in read_list(lang) for cell in cells for term in split_terms(cell)]
    found = load_coder(lang).code([(term, ()) for term, _ in listed])
    assert [
        (term, codes[0].code[:3] if codes else NO_CODE) for (term, _), codes in zip(listed, found, strict=True)
    ] == [(term, code[:3]) for term, code in listed]


@pytest.mark.parametrize("lang", ["zh", "ja"])
def test_the_lists_have_1500_well_formed_rows(lang):
    codes = [row[0] for row in read_list(lang) if row[0] != NO_CODE]
    assert len(codes) >= 1500
    assert all(re.fullmatch(r"[A-Z]\d\d(\.\d)?", code) for code in codes)


def test_every_finding_has_real_codes_at_real_sites():
    sites, titles = {row[0] for row in read_list("sites")}, load_coder("en")._index.titles
    cells = [cell.split(":") for *_, table in read_list("findings") for cell in table.split()]
    assert [site for site, _ in cells if site not in sites] == []
    assert [code for _, code in cells if code != NO_CODE and code.split("/")[-1] not in titles] == []
