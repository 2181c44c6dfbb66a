import csv
import datetime
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from anamnex import Code, Document, InputError, Mention, Quantity, Relation
from anamnex.formats.options import ReadOptions
from anamnex.formats.reading import Inputs, read_corpus
from anamnex.formats.tables import excel
from anamnex.formats.tables.rows import COLUMNS, finding_rows
from anamnex.formats.tables.sheets import open_sheets, read_rows
from anamnex.formats.writing import write_documents

NOTE = 'No fever; cough, "dry".\r\nCRP 42.'
FOUND = Document(
    id="007",
    lang="en",
    text="Results:\nNo fever. CRP <5 mg/L.",
    mentions=(
        Mention("T1", "negation", ((9, 11),)),
        Mention("T2", "problem", ((12, 17),), assertion="absent", codes=(Code("ICD-10-CM", "R50.9", "Fever"),)),
        Mention("T3", "labtest", ((19, 22),), assertion="present", fields={"fasting": "yes"}),
        Mention("T4", "value", ((23, 30),), quantity=Quantity(comparator="<", number=5, unit="mg/L")),
    ),
    relations=(Relation("attrOf", "T1", "T2"), Relation("valueOf", "T4", "T3")),
).checked()


def saved(tmp_path, rows, delimiter=",", encoding="utf-8"):
    with (path := tmp_path / "notes.csv").open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", [[], [["Clinical notes"], [], ["Exported 1 May, by ward"]]])
@pytest.mark.parametrize(("header", "encoding"), [("Note Text", "utf-16"), ("本文", "cp932"), ("病历", "utf-8-sig")])
def test_tables_as_people_save_them(tmp_path, delimiter, above, header, encoding):
    rows = [*above, ["ID", "kind", header], ["007", "Progress note", NOTE], ["", "", ""], ["008", "Note", ""]]
    documents = list(Inputs([saved(tmp_path, rows, delimiter, encoding)], ReadOptions(encoding)))
    expected = [("007", NOTE, {"kind": "Progress note"}), ("008", "", {"kind": "Note"})]
    assert [(d.id, d.text, d.meta) for d in documents] == expected


def test_one_column_keeps_its_separators_empty_cells_and_long_cells(tmp_path):
    notes = ["a; b", "", "c | d, e", "long " * 100_000]
    assert [d.text for d in read_corpus(saved(tmp_path, [["text"], *([note] for note in notes)]))] == notes


def test_the_one_long_column_is_the_text(tmp_path):
    [document] = read_corpus(saved(tmp_path, [["k", "kind", "blob"], ["1", "Report", NOTE]]))
    assert document.text == NOTE


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["before", "after"], [NOTE, NOTE]], "--text-column one of: before, after"),
        ([["notes", "blob"], ["seen", NOTE]], "--text-column one of: notes, blob"),
        ([["1", NOTE], ["2", NOTE]], "Add a header row"),
        ([], "empty"),
    ],
)
def test_an_unclear_table_is_refused_without_its_notes(tmp_path, rows, message):
    with pytest.raises(InputError, match=message) as caught:
        read_corpus(saved(tmp_path, rows))
    assert "fever" not in str(caught.value)


def test_broken_rows_are_reported_and_the_rest_read(tmp_path):
    (path := tmp_path / "a.csv").write_text('id,text\n1,good\n2,no fever, no cough\n3,good\n4,"open\n5,lost\n')
    first, unquoted, third, unclosed = Inputs([path])
    assert (first.id, third.id) == ("1", "3")
    assert "line 3: the row has 3 cells" in str(unquoted)
    assert "line 5: a quote is not closed" in str(unclosed)


def test_a_workbook_reads_as_it_looks(tmp_path):
    rows = [["Export"], [], ["id", "day", "text"], [7, datetime.datetime(2025, 1, 2), "a_x000D_\nb"], [8.0]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", About=[["version", 2]], Notes=rows))
    book["Notes"]["A4"].number_format = "0000"
    book.save(path)
    expected = [("0007", "a\r\nb", {"day": datetime.date(2025, 1, 2)}), ("8", "", {"day": None})]
    assert [(d.id, d.text, d.meta) for d in read_corpus(path)] == expected
    assert list(read_rows(path))[:2] == [["version", "2"], ["Export"]]


def test_a_second_sheet_of_notes_is_not_dropped_in_silence(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[["text"], ["a"]], June=[["text"], ["b"]])
    with pytest.raises(InputError, match="--sheet one of: May, June"):
        read_corpus(path)
    assert [d.text for d in Inputs([path], ReadOptions(sheet="june"))] == ["b"]


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=[["text"], ["a"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("x", "w") as part:
        for _ in range(110):
            part.write(bytes(1_000_000))
    with pytest.raises(InputError, match="unpacks to over"):
        read_corpus(path)


def test_xml_entities_in_a_workbook_are_not_expanded(tmp_path):
    sound = zipfile.ZipFile(workbook(tmp_path / "a.xlsx", Notes=[["text"], ["WORD"]]))
    with sound, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as archive:
        for name in sound.namelist():
            xml = sound.read(name)
            entity = b'<!DOCTYPE a [<!ENTITY e "expanded">]>' + xml.replace(b"WORD", b"&e;")
            archive.writestr(name, entity if b"WORD" in xml else xml)
    with pytest.raises(InputError, match="not a sound"):
        read_corpus(tmp_path / "b.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_a_damaged_file_is_refused(tmp_path, ending):
    (path := tmp_path / f"a.{ending}").write_text("id,text\n1,SECRET")
    with pytest.raises(InputError, match="damaged") as caught:
        read_corpus(path)
    assert "SECRET" not in str(caught.value)


def test_parquet_keeps_empty_rows_and_types(tmp_path):
    pq.write_table(pa.table({"text": ["a", None], "age": [61, None]}), tmp_path / "a.parquet")
    assert [(d.text, d.meta) for d in read_corpus(tmp_path / "a.parquet")] == [("a", {"age": 61}), ("", {"age": None})]


def test_a_row_holds_the_entity_and_why():
    [[fever, crp], [empty]] = [
        [{name: cell for name, cell in zip(COLUMNS, row, strict=True) if cell is not None} for row in rows]
        for rows in finding_rows([FOUND, Document(id="2", text="")])
    ]
    assert fever.items() >= {"negation_cue": "No", "affirmed": False, "code": "R50.9", "sentence": "No fever."}.items()
    assert crp.items() >= {"comparator": "<", "number": 5, "unit": "mg/L", "section": "results", "start": 19}.items()
    assert (crp["other"], empty) == ("fasting: yes", {"note_id": "2"})


def test_an_endless_sentence_is_cut():
    document = Document(text="word " * 1000, mentions=(Mention("T1", "problem", ((2500, 2504),)),))
    [[row]] = finding_rows([document])
    sentence = row[list(COLUMNS).index("sentence")]
    assert (sentence[0], sentence[-1], len(sentence) < 700) == ("…", "…", True)


def test_formulas_stay_text_and_ids_keep_their_zeros(tmp_path):
    meta = {"a": "=1+1", "b": " @x", "c": "-2.5", "=d": "<r><t>x</t></r>", "text": "mine", "big": 10**17 + 1}
    for ending in ("csv", "xlsx"):
        write_documents([FOUND.replace(meta=meta)], tmp_path / f"a.{ending}")
    header, row, _ = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert header[:6] == ["note_id", "a", "b", "c", "'=d", "input_text"]
    assert row[:4] == ["007", "'=1+1", "' @x", "-2.5"]
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2][:7]
    assert [cell.value.rstrip() for cell in cells] == ["007", *map(str, meta.values())]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_full_sheet_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 3)
    write_documents([Document(id=str(n), text="") for n in range(5)], tmp_path / "a.xlsx")
    sheets = [[row[0] for row in sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")]
    assert sheets == [["note_id", "0", "1"], ["note_id", "2", "3"], ["note_id", "4"]]


def test_parquet_columns_hold_the_values_of_every_batch(tmp_path):
    metas = [{"late": None, "wide": 1, "mixed": 1}] * 500 + [{"late": True, "wide": 1.5, "mixed": "x", "new": 1}]
    losses = write_documents([Document(text="", meta=meta) for meta in metas], tmp_path / "a.parquet")
    rows = pq.read_table(tmp_path / "a.parquet", columns=["late", "wide", "mixed"]).to_pylist()
    assert rows[-2:] == [{"late": None, "wide": 1, "mixed": "1"}, {"late": True, "wide": 1.5, "mixed": "x"}]
    assert losses.total() == 1


def test_parquet_that_unpacks_to_too_much_is_refused(tmp_path):
    plain = {"use_dictionary": False, "write_statistics": False, "compression": "zstd"}
    pq.write_table(pa.table({"text": ["a" * 101_000_000]}), tmp_path / "a.parquet", **plain)
    with pytest.raises(InputError, match="unpacks to over"):
        read_corpus(tmp_path / "a.parquet")


def test_a_long_cell_that_parquet_stores_once_is_not_unpacked_for_every_row_at_once(tmp_path):
    column = pa.DictionaryArray.from_arrays([0] * 60, ["a" * 20_000_000])
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet", store_schema=False)
    with open_sheets(tmp_path / "a.parquet") as [sheet]:
        _, (_, [cell]) = next(sheet.rows), next(sheet.rows)
        assert (len(cell), pa.total_allocated_bytes() < 800_000_000) == (20_000_000, True)


def test_a_separator_at_the_end_of_each_line_adds_no_column(tmp_path):
    path = saved(tmp_path, [["id", "ward", "text", ""], ["1", "", NOTE, ""], ["2", "4B", NOTE, "kept"]])
    assert [note.meta for note in read_corpus(path)] == [{"ward": None}, {"ward": "4B", "column_4": "kept"}]


def test_parquet_with_a_damaged_footer_is_refused_and_does_not_abort(tmp_path):
    schema = pa.schema([pa.field("text", pa.string())])
    pq.write_table(pa.table({"text": ["a", None]}, schema), tmp_path / "a.parquet", store_schema=False)
    # In the footer's schema, the column turns from optional to required, which its statistics contradict.
    sound = (tmp_path / "a.parquet").read_bytes()
    (tmp_path / "a.parquet").write_bytes(sound.replace(b"\x25\x02\x18\x04text", b"\x25\x00\x18\x04text"))
    with pytest.raises(InputError, match="damaged"):
        read_corpus(tmp_path / "a.parquet")
