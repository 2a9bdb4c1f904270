"""The documents recognise metrics and findings by their codes, whatever the spec calls them."""

import pytest

from reportgen.render.context import listed_recall
from reportgen.render.sections.requirements import requirement_entry

TABLE = {"y": [0, 1] * 20, "new": [0, 1] * 20, "old": [0, 1, 1, 0] * 10, "sex": ["f"] * 20 + ["m"] * 20}


def test_bias_is_recognised_under_any_name(build_table):
    table = {"y": [row / 7 for row in range(40)], "v": [row / 8 for row in range(40)]}
    metrics = ["mae", {"name": "offset", "type": "bias"}]
    results = build_table(table, models={"m": {"predictions": {"value": "v"}}}, metrics=metrics)
    (dataset,) = results.datasets.values()
    assert [name for name, info in dataset.metrics.items() if info.measures == "bias"] == ["offset"]


@pytest.fixture
def build(build_table):
    models = {name: {"predictions": {"label": name}} for name in ("new", "old")}
    return lambda **spec: build_table(TABLE, {"protected": ["sex"]}, models=models, **spec)


def test_recall_is_recognised_under_its_other_name(build):
    (dataset,) = build(metrics=["precision", "sensitivity"]).datasets.values()
    assert listed_recall(dataset) == "Sensitivity"


def test_the_sentences_of_every_kind_of_gate_get_titles_for_their_names(build):
    metric = {"model": "new", "metric": "error_rate"}
    gates = [
        metric | {"max": 0.1},
        metric | {"beats": "old"},
        metric | {"not_worse_than": "old", "margin": 0.1},
        metric | {"across": "sex", "max_gap": 0.1},
        {"no_findings": ["score_inverted", "score_mismatch", "near_duplicates"]},
    ]
    results = build(metrics=["accuracy"], requirements=gates)
    shown = [repr(requirement_entry(each, results)) for each in results.requirements]
    assert not any(name in text for text in shown for name in ("error_rate", *gates[-1]["no_findings"]))
    assert all("error rate" in text.lower() for text in shown[:-1])
    assert all(ending in shown[-1] for ending in ("found none", "not checked", "does not apply"))
