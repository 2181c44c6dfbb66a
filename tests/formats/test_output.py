import pytest

from anamnex import Document, InputError
from anamnex.formats.reading import read_corpus
from anamnex.formats.writer import FolderWriter
from anamnex.formats.writing import to_bytes, write_documents, write_records

NOTES = [Document(id="1", text="発熱\r\n"), Document(id="2", text="")]


class TextFolder(FolderWriter):
    def files(self, document, losses):
        return {".txt": document.text.encode()}


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_a_failed_run_leaves_the_earlier_output_whole(tmp_path, ending):
    def failing():
        yield from NOTES * 300
        raise InputError("broken")

    (path := tmp_path / f"a.{ending}").write_text("earlier")
    with pytest.raises(InputError, match="broken"):
        write_documents(failing(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_a_replaced_output_keeps_its_permissions(tmp_path):
    (path := tmp_path / "a.jsonl").touch(0o600)
    write_documents(NOTES, path)
    assert (read_corpus(path), path.stat().st_mode & 0o777) == (NOTES, 0o600)
    assert path.read_bytes() == to_bytes(NOTES, "jsonl")


def test_no_name_of_an_input_is_written_to(tmp_path):
    (source := tmp_path / "a.jsonl").write_text("mine")
    (tmp_path / "soft.jsonl").symlink_to(source)
    (tmp_path / "hard.jsonl").hardlink_to(source)
    for name in ("a.jsonl", "soft.jsonl", "hard.jsonl"):
        with pytest.raises(InputError, match="overwrite the input"):
            write_documents(NOTES, tmp_path / name, inputs=[source])
    with pytest.raises(InputError, match="overwrite the input"):
        write_records(TextFolder(), [], tmp_path, [source])
    assert source.read_text() == "mine"


def test_a_folder_of_the_users_is_not_taken_for_a_draft(tmp_path):
    (tmp_path / "a.jsonl.partial").mkdir()
    (mine := tmp_path / "a.jsonl.partial" / "mine").touch()
    with pytest.raises(InputError, match="in the way"):
        write_documents(NOTES, tmp_path / "a.jsonl")
    assert mine.exists()


def test_ids_cannot_steer_files_out_of_their_folder_or_onto_each_other(tmp_path):
    ids = ["../up", str(tmp_path / "absolute"), "..", "", "a\\b", "a/b", "a_b", "a_b", "NUL", "x\0", "長" * 500]
    writer, folder = TextFolder(), tmp_path / "out"
    write_records(writer, [writer.render([Document(id=i, text=str(n)) for n, i in enumerate(ids)], None)], folder)
    assert list(tmp_path.iterdir()) == [folder]
    assert sorted(int(document.text) for document in read_corpus(folder)) == list(range(len(ids)))
