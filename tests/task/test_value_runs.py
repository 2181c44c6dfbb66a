import numpy as np

from anamnex.runtime.folder import locate_model
from anamnex.runtime.model import Model
from anamnex.task.findings import NO_VALUE, Findings, Links, Spans
from anamnex.task.rules.value_runs import settle_value_runs


def test_a_result_link_from_another_label_is_left_alone():
    task = Model.load(locate_model("en")).task
    places, margins = np.arange(2), np.ones(2, np.float32)
    spans = Spans.of(places, places, np.array([task.whole("labtest"), task.whole("change")]), margins)
    links = Links(places[1:], places[:1], np.array([task.relations.index("valueOf")]), margins[:1])
    findings = Findings(spans, np.full((2, len(task.schema.context)), NO_VALUE), links)
    assert settle_value_runs(findings, task.tokenize(["CRP rose"]), task) is findings
