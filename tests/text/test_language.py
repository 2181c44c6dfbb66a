import pytest

from anamnex.text.language import detect_language


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("No fever.", "en"),
        ("Na 138, K 4.1, LA size nl, MI 2019", "en"),
        ("", "en"),
        ("Cardiology, Virgen de las Nieves Hospital", "en"),
        ("Mr 王 has had a cough for three days.", "en"),
        ("β-blocker started; 5 µg", "en"),
        ("患者无发热", "zh"),
        ("病人否認發燒", "zh"),
        ("WBC 12.3, CRP 45, ALT 30, AST 28, LDH 200, PLT 150, 无发热", "zh"),
        ("昨日から発熱がある", "ja"),
        ("発熱無、頭痛有", "ja"),
        ("既往歴：糖尿病、高血圧", "ja"),
        ("腹痛、下痢、嘔吐", "ja"),
        ("BT 38.2, HR 110, BP 90/60, SpO2 92%, WBC 15000, CRP 12 と高値", "ja"),
        ("Paciente con fiebre y dolor de cabeza.", None),
        ("Le patient n'a pas de fièvre depuis hier.", None),
        ("Der Patient hat kein Fieber.", None),
        ("환자는 발열이 없습니다", None),
        ("У пациента нет температуры", None),
    ],
)
def test_language(text, lang):
    assert detect_language(text) == lang
