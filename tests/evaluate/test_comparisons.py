import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reportgen

# new is right on 11 rows where old is wrong, and wrong on 1 where old is right.
ROWS = [(1, 1, 1)] * 40 + [(0, 0, 0)] * 40 + [(1, 0, 1)] * 11 + [(0, 0, 1)] + [(1, 0, 0)] * 8
TABLE = pd.DataFrame(ROWS, columns=["y", "old", "new"]).assign(twin=lambda table: table["old"])
MODELS = {name: {"predictions": {"label": name}} for name in ("old", "new", "twin")}


def test_every_pair_is_later_minus_earlier_with_the_baseline_first(build_table):
    dataset = build_table(TABLE, models=MODELS, metrics=["accuracy"]).datasets["d"]
    pairs = {(each.model, each.against): each for each in dataset.comparisons}
    assert list(pairs)[:3] == [("old", "baseline"), ("new", "baseline"), ("twin", "baseline")]
    assert len(pairs) == 6
    assert pairs["new", "old"].difference == pytest.approx(0.1)
    assert (pairs["new", "old"].verdict, pairs["twin", "new"].verdict) == ("better", "worse")
    assert pairs["twin", "old"].verdict == "indistinguishable"
    assert dataset.ranking == ["new", "old", "twin", "baseline"]


def test_holm_covers_the_comparisons_that_are_reported(build_table):
    results = build_table(
        TABLE, models=MODELS, metrics=["accuracy"], baseline=False, compare={"against": "old"}
    )
    new, twin = results.datasets["d"].comparisons
    assert (new.p_value, new.p_adjusted) == pytest.approx((26 / 4096, 52 / 4096))
    assert twin.p_adjusted == 1


def test_the_leader_has_the_lowest_error_where_lower_is_better(build_table):
    dataset = build_table(TABLE, models=MODELS, metrics=["error_rate"], baseline=False).datasets["d"]
    assert dataset.leader == "new"
    assert dataset.comparisons[0].verdict == "better"
    assert dataset.comparisons[0].difference == pytest.approx(-0.1)


def test_neither_the_baseline_nor_an_undefined_value_leads(build_table):
    table = {"y": [1, 1, 1, 0], "silent": [0, 0, 0, 0], "poor": [1, 0, 0, 1]}
    models = {name: {"predictions": {"label": name}} for name in ("silent", "poor")}
    dataset = build_table(table, models=models, metrics=["precision"]).datasets["d"]
    assert dataset.ranking == ["baseline", "poor", "silent"]
    assert dataset.leader == "poor"


def test_friedman_over_datasets_agrees_with_scipy(tmp_path):
    errors = np.array([[1, 2, 3], [1, 3, 2], [1, 2, 3], [2, 1, 3]])
    truths = [np.linspace(0.5, 30, 40) + index for index in range(len(errors))]
    datasets = {
        f"d{index}": {"path": pd.DataFrame({"y": y, "a": y + a, "b": y + b, "c": y + c}), "target": "y"}
        for index, (y, (a, b, c)) in enumerate(zip(truths, errors, strict=True))
    }
    models = {name: {"predictions": {"value": name}} for name in "abc"}
    spec = {"datasets": datasets, "models": models, "metrics": ["mae"], "baseline": False}
    ranks = reportgen.build(spec, tmp_path, formats="json").mean_ranks
    assert ranks.ranks == {"a": 1.25, "b": 2, "c": 2.75}
    assert ranks.statistic == pytest.approx(stats.friedmanchisquare(*errors.T).statistic)


def ranked(folder, offsets, models):
    """Mean ranks over a table for each offset, on all of which a errs least and c most."""
    truths = [np.linspace(0.5, 30, 40) + offset for offset in offsets]
    tables = [pd.DataFrame({"y": y, "a": y + 1, "b": y + 2, "c": y + 3}) for y in truths]
    spec = {
        "datasets": {f"d{index}": {"path": table, "target": "y"} for index, table in enumerate(tables)},
        "models": {name: {"predictions": {"value": name}} for name in models},
    }
    return reportgen.build(spec, folder, formats="json").mean_ranks


def test_the_baseline_has_no_part_in_the_ranks_or_their_test(tmp_path):
    three, two = ranked(tmp_path, [0, 1, 2], "abc"), ranked(tmp_path, [0, 1, 2], "ab")
    assert (three.ranks, three.statistic) == ({"a": 1, "b": 2, "c": 3}, pytest.approx(6))
    assert (two.ranks, two.p_value) == ({"a": 1, "b": 2}, None)
    assert "fewer than 3 models" in two.reason


def test_datasets_that_share_their_data_are_ranked_but_not_tested(tmp_path):
    ranks = ranked(tmp_path, [0, 1, 1], "abc")
    assert (ranks.ranks, ranks.p_value, ranks.critical_difference) == ({"a": 1, "b": 2, "c": 3}, None, None)
    assert "not independent" in ranks.reason


def test_a_slice_is_weak_only_when_it_is_worse_than_the_rest(build_table):
    right = [1] * 95 + [0] * 5 + [1] * 60 + [0] * 40
    y = np.arange(200) % 2
    table = {"y": y, "guess": np.where(right, y, 1 - y), "site": ["north"] * 100 + ["south"] * 100}
    models = {"m": {"predictions": {"label": "guess"}}}
    results = build_table(table, {"slices": ["site"]}, models=models, metrics=["accuracy"])
    north, south = results.datasets["d"].models["m"].slices["site"].values()
    assert (north.rows, north.metrics["accuracy"].value, south.metrics["accuracy"].value) == (100, 0.95, 0.6)
    assert south.p_value < 1e-6
    assert north.p_value > 0.999


def test_repeats_give_a_spread_and_count_each_row_once_a_repeat(build_table):
    split = {"strategy": "kfold", "folds": 4, "repeats": 3}
    model = build_table(TABLE, models=MODELS, metrics=["accuracy"], split=split).datasets["d"].models["new"]
    assert model.repeat_spread["accuracy"].values == pytest.approx([0.91] * 3)
    assert model.confusion == {"0": {"0": 120, "1": 3}, "1": {"0": 24, "1": 153}}
