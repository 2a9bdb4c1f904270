"""Shorthands, and what keys imply."""

import pytest


def test_shorthands_parse_to_their_full_forms(spec_of, every_key):
    spec = spec_of(every_key)
    assert spec.datasets["prices"].group.column == "street"
    assert spec.datasets["customers"].drop == ["comment"]
    assert spec.datasets["flowers"].missing == ["-200"]
    assert [spec.split_of(name).strategy for name in spec.datasets] == ["time", "predefined", "kfold"]
    assert spec.models["knn"].grid == []
    assert spec.models["many"].predictions.scores == {"0": "p0", "1": "p1"}
    assert spec.report.page == "Letter"
    assert [(metric.name, metric.parameters) for metric in spec.metrics] == [
        ("recall", {}),
        ("f2", {"beta": 2}),
        ("cost", {"fp": 1, "fn": 5}),
        ("profit", {"name": "x"}),
    ]


@pytest.mark.parametrize(
    ("keys", "strategy"),
    [
        ("{}", None),
        ("{stratify: false}", None),
        ("{test: 0.3}", "holdout"),
        ("{repeats: 3}", "holdout"),
        ("{folds: 3, repeats: 2}", "kfold"),
        ("{folds: 3, gap: 1}", "time"),
        ("{test_from: 2020}", "time"),
        ("{column: part}", "predefined"),
    ],
)
def test_an_omitted_strategy_is_the_one_that_the_keys_imply(spec_of, keys, strategy):
    assert spec_of(f"split: {keys}").split.strategy == strategy


def test_trials_imply_a_random_search(spec_of):
    assert spec_of("tuning: {trials: 3}").tuning.search == "random"


def test_a_key_without_a_value_keeps_its_default(spec_of):
    assert spec_of("seed:\nmetrics: null\nsplit:\nreport: {page: ~}") == spec_of("")


@pytest.mark.parametrize("nothing", ["none", "None", "0"])
def test_there_are_several_ways_to_ask_for_no_validation_part(spec_of, nothing):
    assert spec_of(f"split: {{validation: {nothing}}}").split.validation is None


def test_principal_components_are_a_count_or_a_share(spec_of):
    [grid] = spec_of("models: {knn: {grid: {preprocess.pca: [none, 1, 0.9, 2.0]}}}").models["knn"].grid
    assert repr(grid["preprocess.pca"]) == "[None, 1, 0.9, 2]"


def test_every_spelling_of_none_turns_balancing_off_in_a_grid(spec_of):
    [grid] = spec_of("models: {knn: {grid: {balance: [none, None, null, SMOTE]}}}").models["knn"].grid
    assert grid["balance"] == ["none", "none", "none", "smote"]
