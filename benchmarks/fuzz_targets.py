"""What `fuzz.py` runs: for each parser, good inputs to start from and a function that takes any bytes."""

import io
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.formats.annotation.label_map import LabelMap
from anamnex.formats.reading import Inputs, read_corpus
from anamnex.formats.settings import read_schema
from anamnex.formats.writer import WriteOptions
from anamnex.formats.writing import WRITERS, make_writer, meta_columns, to_bytes
from anamnex.runtime.folder import MANIFEST
from anamnex.runtime.model import Model
from anamnex.task.recipe_files import RECIPES, load_recipe
from anamnex.terms.dictionary import dictionary_language, read_dictionary
from anamnex.terms.quantities import parse_quantity
from anamnex.text.language import detect_language
from anamnex.text.sections import find_sections
from anamnex.text.sentences import sentence_spans
from anamnex.text.tokens import tokenize

ROOT = Path(__file__).parents[1]
EXAMPLES, FORMAT_1 = ROOT / "examples", ROOT / "tests" / "fixtures" / "format-1"
ANNOTATED = EXAMPLES / "annotated"
CORPUS = read_corpus(ANNOTATED / "brat")
# Parts an input that stands for two files.
AND = b"\n=====\n"
SHEET = "xl/worksheets/sheet1.xml"
WORKBOOK = zipfile.ZipFile(io.BytesIO(to_bytes(CORPUS[:1], "xlsx")))
PUBTATOR = b"12|t|Gout.\n12|a|No anemia.\n12\t9\t15\tanemia\tDisease\tD000740\n12\tCID\tD1\tD2\n"
SCHEMA = b"""entities = ["problem"]
attributes = ["negation"]
links = [{ label = "attrOf", source = "negation", target = "problem" }]
context.assertion = { values = ["present", "absent"], labels = ["problem"] }
"""
DICTIONARIES = [
    "term,code,name\ngout,M10.9,Gout\nflu,J11;J10,\n",
    "M10.900 痛风\nR50 发热\n",
    "発熱\tR509\n咳\t-1\nかぜ\tJ00\n",
]
QUANTITIES = [
    "<5 mg/L",
    "120/80 mmHg",
    "1.5-2,000.5 x10^9/L",
    "３８．５℃以上",
    "1 1/2 cm",
    "at least two",
    "1.2万/μl",
    "1:640",
]

# Every writer is loaded now, while imports are instrumented.
for _name in WRITERS:
    make_writer(_name)


class Target(NamedTuple):
    parse: Callable[[bytes, Path], None]
    seeds: list[bytes]


def saved(content: bytes, path: Path) -> Path:
    path.write_bytes(content)
    return path


def notes(endings: list[str], content: bytes, folder: Path) -> None:
    """Read a file, and give whatever it yields to one of the writers."""
    parts = [*content.split(AND, len(endings) - 1), b""]
    paths = [saved(part, folder / f"a{ending}") for ending, part in zip(endings, parts, strict=False)]
    items = list(Inputs(paths[:1]))
    documents = [item for item in items if isinstance(item, Document)]
    for document in documents:
        assert document.checked().mentions == document.mentions
        document.to_json()
    name = list(WRITERS)[len(content) % len(WRITERS)]
    make_writer(name, WriteOptions(meta_columns(documents))).render(documents, Counter())
    if fault := next((item for item in items if isinstance(item, InputError)), None):
        raise fault


def workbook(sheet: bytes, folder: Path) -> None:
    """The sheet's XML is fuzzed, since a flipped byte of the archive only fails its checksum."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in WORKBOOK.namelist():
            archive.writestr(name, sheet if name == SHEET else WORKBOOK.read(name))
    notes([".xlsx"], packed.getvalue(), folder)


def label_map(content: bytes, folder: Path) -> None:
    rename = LabelMap(saved(content, folder / "a.toml"))
    for document in CORPUS:
        rename(document).checked().to_json()
    rename.summary()


def dictionary(content: bytes, folder: Path) -> None:
    path = saved(content, folder / "a.txt")
    dictionary_language(path)
    assert all(entry.term for entry in read_dictionary(path))


def recipe(content: bytes, folder: Path) -> None:
    load_recipe(saved(content, folder / "a.toml"))


def schema(content: bytes, folder: Path) -> None:
    read_schema(saved(content, folder / "a.toml"))


def manifest(content: bytes, folder: Path) -> None:
    if not (folder / MANIFEST).exists():
        shutil.copytree(FORMAT_1 / "model", folder, dirs_exist_ok=True)
    saved(content, folder / MANIFEST)
    for document in Model.load(folder).annotate(read_corpus(FORMAT_1 / "documents.jsonl")):
        document.checked().to_json()


def quantity(content: bytes, folder: Path) -> None:
    if found := parse_quantity(content.decode(errors="replace")):
        assert abs(found.number) < float("inf")


def text(content: bytes, folder: Path) -> None:
    note = content.decode(errors="surrogateescape")
    detect_language(note)
    assert all(0 <= section.start < len(note) for section in find_sections(note))
    assert all(0 <= start < end <= len(note) for start, end in sentence_spans(note))
    assert all(tokenize([note, "", note], by_character=len(note) % 2 == 0).words())


def files(folder: Path, pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob(pattern))]


def reader(ending: str, *seeds: bytes) -> Target:
    return Target(partial(notes, [ending]), list(seeds))


def standoff(folder: Path, *endings: str) -> Target:
    pairs = zip(*(files(folder, f"*{ending}") for ending in endings), strict=True)
    return Target(partial(notes, list(endings)), [AND.join(pair) for pair in pairs])


TARGETS = {
    "jsonl": reader(".jsonl", *files(FORMAT_1, "*.jsonl"), to_bytes(CORPUS, "jsonl"), b'[{"text": "a", "b": [1]}]'),
    "delimited": reader(".csv", *files(EXAMPLES, "*.csv"), "表\n\nid;本文;lang\r\n1;発熱あり;ja\r\n".encode("utf-16")),
    "excel": Target(workbook, [WORKBOOK.read(SHEET)]),
    "parquet": reader(".parquet", to_bytes(CORPUS[:1], "parquet")),
    "brat": standoff(ANNOTATED / "brat", ".ann", ".txt"),
    "conll": reader(".conll", *files(ANNOTATED, "*.conll"), to_bytes(CORPUS, "conll")),
    "xml": reader(".xml", *files(ANNOTATED, "*.xml"), to_bytes(CORPUS, "xml")),
    "label-studio": reader(".json", *files(ANNOTATED, "label-studio.json"), to_bytes(CORPUS[:1], "label-studio")),
    "doccano": reader(
        ".jsonl", *files(ANNOTATED, "doccano.jsonl"), '{"text": "🤒 flu", "label": [[3, 6, "a"]]}'.encode()
    ),
    "semeval": standoff(ANNOTATED / "semeval", ".pipe", ".text"),
    "pubtator": reader(".pubtator", PUBTATOR),
    "label-map": Target(label_map, files(ANNOTATED, "*.toml")),
    "dictionary": Target(dictionary, [table.encode() for table in DICTIONARIES]),
    "recipe": Target(recipe, files(RECIPES, "*.toml")),
    "schema": Target(schema, [SCHEMA]),
    "manifest": Target(manifest, files(FORMAT_1 / "model", MANIFEST)),
    "quantities": Target(quantity, [value.encode() for value in QUANTITIES]),
    "text": Target(text, files(EXAMPLES / "notes", "*.txt")),
}
