"""Real PySpark, with two executor processes on loopback."""

import datetime
import os
import shutil
import sys
from operator import itemgetter

import polars as pl
import pyspark
import pytest
from pyspark.sql import SparkSession, functions

import anamnex
from anamnex.integrations.spark import extract_spark
from anamnex.runtime.folder import BUNDLED

pytestmark = pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java")

TEXTS = [
    "No fever. Severe pain in the left knee. CRP 42 mg/L.",
    None,
    "🤒 Her mother has diabetes.\r\nShe denies chest pain.",
    "患者无发热，咳嗽3天。",
    "発熱はない。咳嗽あり。",
    "У пациента нет температуры.",
]
NAMES = ["note_id", "seen.on", "label", "tags", "text"]
ROWS = [(f"{n:03}", datetime.date(2025, 1, n), n, ["a"] * n, text) for n, text in enumerate(TEXTS * 2, 1)]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    # Executors keep their files under SPARK_HOME, so it is a scratch folder of links to the installed one.
    home = tmp_path_factory.mktemp("spark")
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(f"{pyspark.__path__[0]}/{name}")
    with pytest.MonkeyPatch.context() as patch:
        variables = {"SPARK_HOME": home, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        for name, value in (variables | {"SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_SCALA_VERSION": "2.13"}).items():
            patch.setenv(name, str(value))
        options = {"spark.ui.enabled": "false", "spark.sql.warehouse.dir": str(home / "warehouse")}
        with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=options).getOrCreate() as session:
            yield session


def assert_same_as_local(findings, extractor=None):
    local = anamnex.extract_frame(pl.DataFrame(ROWS, NAMES, orient="row"), extractor=extractor, errors="keep")
    assert findings.columns == local.columns
    rows = sorted((row.asDict() for row in findings.collect()), key=itemgetter("note_id"))
    assert rows == local.to_dicts()
    return rows


def test_findings_are_those_of_a_local_frame(spark):
    rows = assert_same_as_local(extract_spark(spark.createDataFrame(ROWS, NAMES).repartition(3)))
    assert (rows[0]["text"], rows[0]["assertion"], rows[0]["input_label"]) == ("fever", "absent", 1)
    assert [row["note_id"] for row in rows if row["error"]] == ["006", "012"]


def test_a_users_model_and_dictionary_reach_the_executors(spark, tmp_path):
    shutil.copytree(BUNDLED / "en", tmp_path / "mine/model")
    (tmp_path / "mine/local terms.csv").write_text("term,code\nfever,R50.81\n")
    extractor = anamnex.load(tmp_path / "mine/model", lang="en", dictionary=tmp_path / "mine/local terms.csv")
    extractor("Load the dictionary while it is there.")
    findings = extract_spark(spark.createDataFrame(ROWS, NAMES).repartition(3), extractor=extractor)
    (tmp_path / "mine").rename(tmp_path / "gone")
    assert assert_same_as_local(findings, extractor)[0]["code"] == "R50.81"


def test_a_note_that_is_not_utf8_gets_an_error_row(spark):
    raw = spark.createDataFrame([("発熱なし".encode("cp932"),), (b"No fever.",)], ["raw"]).coalesce(1)
    findings = extract_spark(raw.select(functions.col("raw").cast("string").alias("value")), "value")
    bad, good = sorted(findings.collect(), key=itemgetter("note_id"))
    assert (bad.note_id, good.note_id, good.text) == ("1", "2", "fever")
    assert "not UTF-8" in bad.error


def test_the_text_column_is_found_by_its_cells(spark):
    findings = extract_spark(spark.createDataFrame([("a", TEXTS[0])], ["ward", "entry"]))
    assert findings.columns[:3] == ["note_id", "ward", "label"]


def test_wrong_columns_are_refused_on_the_driver(spark):
    notes = spark.createDataFrame(ROWS, NAMES)
    with pytest.raises(anamnex.InputError, match="Give text_column one of: note_id"):
        extract_spark(notes, "body")
    with pytest.raises(anamnex.InputError, match="bigint, not text"):
        extract_spark(notes, "label")
    with pytest.raises(anamnex.InputError, match="same name"):
        extract_spark(notes.select("text", "text"))
