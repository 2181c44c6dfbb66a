import pytest

from anamnex.text.sections import find_sections


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("CHIEF COMPLAINT\r\n\r\nCough.\r\n\r\n**Family Hx:** none", ["chief_complaint", "family_history"]),
        ("Cough. PMH: asthma. Assessment & Plan: rest", ["past_history", "assessment_and_plan"]),
        ("Exam:\nLungs: clear\nP: 80\n\nBILLING:\nnone", ["examination", "other"]),
        ("S: cough\nO: clear\nA: cold\nP: rest", ["subjective", "objective", "assessment", "plan"]),
        ("Diagnoses:\n- PE\n- allergies\nThe plan is rest.", ["diagnosis"]),
        ("主诉：咳嗽。既往史：无。\n三、辅助检查\n正常", ["chief_complaint", "past_history", "results"]),
        (
            "【主　訴】咳【既往歴】なし\n＜家族歴＞父\n【備考】",
            ["chief_complaint", "past_history", "family_history", "other"],
        ),
        ("現病歴：咳。\n[身体所見] 正常", ["present_illness", "examination"]),
        ("", []),
    ],
)
def test_headers_are_found(text, names):
    assert [section.name for section in find_sections(text)] == names


def test_a_section_starts_at_its_header():
    text = "主诉：咳嗽。既往史：无\n【家族歴】父"
    assert [text[section.start :][:2] for section in find_sections(text)] == ["主诉", "既往", "【家"]
