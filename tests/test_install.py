"""The product as a user installs it: in a new environment outside the checkout, with no extras.

The wheel gets the lowest versions that we declare, and can write neither its own folder nor a home.
The git URL gets the newest versions. It installs what is committed.
"""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
NOTES = {"en": "No fever.", "zh": "患者无发热。", "ja": "発熱はない。"}


class Install(NamedTuple):
    folder: Path

    def run(self, program, *arguments):
        """Run with no home, no compiler and nothing of the checkout."""
        variables = {"HOME": str(self.folder / "pyvenv.cfg" / "home"), "TMPDIR": str(self.folder / "tmp"), "PATH": ""}
        command = [self.folder / "bin" / program, *arguments]
        return subprocess.run(command, cwd=self.folder / "work", env=variables, capture_output=True, encoding="utf-8")


def uv(*arguments, cwd=ROOT):
    done = subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def install(folder, *requirements):
    uv("venv", "--no-project", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder / "bin" / "python", *requirements, cwd=folder)
    (folder / "tmp").mkdir()
    shutil.copytree(ROOT / "examples", folder / "work")
    # Not UTF-8, so that the oldest chardet has work to do.
    (folder / "work" / "en.txt").write_text(NOTES["en"], "utf-16")
    for lang, encoding in ("zh", "gb18030"), ("ja", "cp932"):
        (folder / "work" / f"{lang}.csv").write_text(f"id,text\na0,{NOTES[lang]}\n", encoding)
    return Install(folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that both are tried."""
    uv("build", "--python", sys.executable, "--out-dir", folder := tmp_path_factory.mktemp("dist"))
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installs(wheel, tmp_path_factory):
    lowest = ["--resolution", "lowest-direct", "--only-binary", ":all:", "-r", ROOT / "pyproject.toml"]
    found = {
        "wheel": install(tmp_path_factory.mktemp("wheel"), wheel, *lowest),
        "git": install(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}"),
    }
    # Permissions do not bind root, but nobody can make a folder where a file has the name.
    for source in list(found["wheel"].folder.glob("lib/*/site-packages/anamnex/**/__init__.py")):
        source.with_name("__pycache__").touch()
    # Each first run compiles, so they go side by side.
    job = ["extract", "en.txt", "zh.csv", "ja.csv", "-o", "found.jsonl"]
    with ThreadPoolExecutor() as pool:
        for done in pool.map(lambda each: each.run("anamnex", *job), found.values()):
            assert (done.returncode, done.stderr) == (0, "Wrote 3 notes to found.jsonl.\n")
    yield found
    for each in found.values():
        shutil.rmtree(each.folder)


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_main_job_in_three_languages(installs, kind):
    documents = map(json.loads, (installs[kind].folder / "work" / "found.jsonl").read_text("utf-8").splitlines())
    assert {
        (document["lang"], document["text"], mention["assertion"], mention["codes"][0]["code"][:3])
        for document in documents
        for mention in document["mentions"]
        if mention["label"] == "problem"
    } == {(lang, note, "absent", "R50") for lang, note in NOTES.items()}


def test_a_read_only_install_keeps_its_compiled_code_in_a_private_folder(installs):
    assert list((installs["wheel"].folder / "tmp" / f"anamnex-{os.getuid()}").rglob("*.nbc"))


def test_the_lowest_versions_write_and_read_every_format(installs):
    program = """
from pathlib import Path
from anamnex.formats.reading import read_corpus
from anamnex.formats.writing import WRITERS, write_documents
documents = read_corpus(Path("found.jsonl"))
for name, (_, endings) in WRITERS.items():
    write_documents(documents, Path(name + "".join(endings[:1])), name)
print(*(len(read_corpus(Path(name))) for name in ("xlsx.xlsx", "parquet.parquet", "xml.xml", "brat")))
"""
    done = installs["wheel"].run("python", "-c", program)
    assert (done.stdout, done.stderr) == ("3 3 3 3\n", "")


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_version_help_and_wrong_usage(installs, kind):
    run = installs[kind].run
    assert run("anamnex", "--version").stdout == f"anamnex {PROJECT['version']}\n"
    assert "Example: anamnex extract" in run("anamnex", "extract", "--help").stdout
    wrong = run("anamnex", "convert")
    assert (wrong.returncode, "Missing argument" in wrong.stderr) == (2, True)


@pytest.mark.parametrize(
    ("kind", "command", "extra"),
    [
        ("wheel", "anamnex train annotated/brat -o model", "train"),
        ("git", "anamnex train annotated/brat -o model", "train"),
        ("git", "anamnex compare annotated/brat --recipes fast", "papers"),
        ("git", "anamnex vectors notes -o vectors.txt", "papers"),
        ("git", "anamnex serve --port 0", "serve"),
        ("git", "python -m anamnex.integrations.spacy", "spacy"),
        ("git", "python -m anamnex.integrations.spark", "spark"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(installs, kind, command, extra):
    done = installs[kind].run(*command.split())
    assert (done.returncode, done.stderr.rstrip().endswith(f'pip install ".[{extra}]"')) == (1, True), done.stderr
    assert extra in PROJECT["optional-dependencies"]


def test_the_base_install_has_no_torch(installs):
    assert not [path for each in installs.values() for path in each.folder.glob("lib/*/site-packages/torch*")]


def test_the_wheel_has_every_file_of_the_package(wheel):
    listing = subprocess.run(["git", "ls-files"], cwd=ROOT / "src", capture_output=True, text=True, check=True)
    with zipfile.ZipFile(wheel) as archive:
        assert {"anamnex/py.typed", *listing.stdout.splitlines()} - set(archive.namelist()) == set()


@pytest.mark.parametrize("folder", ["src", "tests"])
def test_whatever_is_imported_is_declared(folder):
    extras = [names for extra, names in PROJECT["optional-dependencies"].items() if folder != "src" or extra != "dev"]
    declared = {plain(requirement) for names in [PROJECT["dependencies"], *extras] for requirement in names}
    providers = packages_distributions()
    ours = {"anamnex", "benchmarks", "data", "tests"}
    modules = {module for path in (ROOT / folder).rglob("*.py") for module in imports(path)}
    # The source imports these only when it is handed one of their frames.
    callers = {"pandas", "polars"} if folder == "src" else set()
    outside = modules - ours - callers - sys.stdlib_module_names
    assert {module for module in outside if not declared & set(map(plain, providers.get(module, [])))} == set()


def plain(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
