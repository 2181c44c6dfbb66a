import pytest

from anamnex import InputError
from anamnex.formats.settings import read_schema

SCHEMA = '# 退院時の要約に使うラベルです。\r\nentities = ["病名", "くすり"]\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_schema_as_people_save_it(tmp_path, encoding):
    (path := tmp_path / "a.toml").write_bytes(SCHEMA.encode(encoding))
    assert read_schema(path).entities == ("病名", "くすり")


@pytest.mark.parametrize(
    "content",
    ["entities = [", "entities = 3", "entities = " + "[" * 2000, "entities = " + "9" * 5000],
    ids=["syntax", "type", "nesting", "digits"],
)
def test_a_bad_schema_is_named(tmp_path, content):
    (path := tmp_path / "a.toml").write_text(content)
    with pytest.raises(InputError, match=r"a\.toml: .*A schema is"):
        read_schema(path)
