import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from reportgen.audit import overfitting
from tests.audit.building import built, findings, honest, noise, severities

TASKS = ["binary", "multiclass", "regression"]


@pytest.mark.parametrize("task", TASKS)
def test_a_model_that_learnt_nothing_underfits(task):
    models = {"stump": {"type": "decision_tree", "params": {"min_samples_leaf": 500}}, "ridge": {}}
    (found,) = findings(honest(task), "underfit", models, baseline=True)
    assert (found.model, found.severity) == ("stump", "warning")


@pytest.mark.parametrize("task", TASKS)
def test_a_tree_that_memorises_noise_overfits_and_a_linear_model_does_not(task):
    table = honest(task, rows=500).assign(b=noise(500))
    (found,) = findings(table, "overfit", {"decision_tree": {}, "ridge": {}})
    assert (found.model, found.severity) == ("decision_tree", "warning")
    assert "1.000 on its training rows" in found.message


def test_a_forest_is_excused_as_far_as_it_does_well_on_held_out_rows():
    forest, table = {"random_forest": {"params": {"n_estimators": 15}}}, honest(rows=1000)
    assert severities(table, "overfit", forest) == []
    assert severities(table.assign(b=noise(1000)), "overfit", forest) == ["note"]


def test_a_gap_that_a_few_test_rows_could_make_is_not_overfitting():
    assert not findings(honest(), "overfit", {"decision_tree": {}}, split={"test": 6})


@pytest.mark.parametrize("code", ["underfit", "overfit"])
@pytest.mark.parametrize(
    ("metric", "folds", "expected"),
    [
        ("accuracy", 8, ["in 5 of 8 folds"]),
        ("accuracy", 5, []),
        ("balanced_accuracy", 8, []),
        ("average_precision", 5, ["on a sample of 250 rows"]),
    ],
)
def test_scores_from_some_of_the_folds_or_rows_say_so(monkeypatch, code, metric, folds, expected):
    monkeypatch.setattr(overfitting, "_MAX_RANKED_ROWS", 250)
    dataset = built(honest(), split={"folds": folds}, metrics=[metric]).datasets["d"]
    assert [note.reason for note in dataset.check_notes.get(code, [])] == expected


def deforestation():
    return make_pipeline(SelectFromModel(RandomForestClassifier(3), threshold=0), DecisionTreeClassifier())


def committee():
    return make_pipeline(StandardScaler(), RandomForestClassifier(15))


@pytest.mark.parametrize(("factory", "expected"), [("deforestation", ["warning"]), ("committee", [])])
def test_a_forest_is_known_by_what_predicts_and_not_by_a_name(factory, expected):
    models = {"m": {"factory": f"{__name__}.{factory}"}}
    assert severities(honest(rows=1000), "overfit", models) == expected


def test_the_true_model_of_noisy_counts_does_not_underfit_but_a_shrunken_one_of_a_clear_signal_does():
    table = honest("regression", rows=3000)
    counts = table.assign(y=np.random.default_rng(0).poisson(0.3 * np.exp(0.35 * table.a)))
    models, roles = (
        {"glm": {"type": "sklearn.linear_model.PoissonRegressor", "params": {"alpha": 0}}},
        {"task": "regression"},
    )
    assert built(counts, models, roles).datasets["d"].checked["underfit"] == "clear"
    assert severities(table, "underfit", {"ridge": {"params": {"alpha": 1e5}}}) == ["warning"]


def test_the_true_model_of_a_rare_event_does_not_underfit():
    table = honest(rows=3000)
    table["y"] = (np.random.default_rng(5).random(3000) < 1 / (1 + np.exp(3.5 - 0.7 * table.a))) * 1
    for metric in ("log_loss", "accuracy"):
        assert not findings(table, "underfit", {"logistic_regression": {}}, metrics=[metric])


@pytest.mark.parametrize(
    ("model", "is_excused"),
    [
        ({"type": "random_forest", "params": {"n_estimators": 1}}, False),
        ({"type": "random_forest", "params": {"n_estimators": 12, "bootstrap": False}}, False),
        ({"type": "random_forest", "grid": {"n_estimators": [1, 20]}}, True),
        ({"type": "extra_trees", "params": {"n_estimators": 12}}, True),
        ({"type": "sklearn.ensemble.BaggingRegressor", "params": {"n_estimators": 20}}, True),
        ({"type": "sklearn.ensemble.BaggingRegressor", "grid": {"n_estimators": [1, 20]}}, True),
        ({"type": "sklearn.ensemble.BaggingRegressor", "params": {"bootstrap": False}}, False),
    ],
)
def test_only_an_average_of_many_randomised_members_is_excused(model, is_excused):
    found = severities(honest("regression", 1000), "overfit", {"m": model})
    assert ("warning" not in found) == is_excused


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("rival", "outcome"), [({}, "not_checked"), ({"decision_tree": {}}, "clear")])
def test_pure_noise_is_not_underfitted(task, rival, outcome):
    table = honest(task, 1000).assign(a=noise(1000, 1), b=noise(1000, 2))
    assert built(table, {"ridge": {}} | rival).datasets["d"].checked["underfit"] == outcome


def test_a_line_underfits_an_interaction_that_a_tree_finds():
    table = honest("regression", 1000).assign(y=lambda rows: rows.a * rows.b)
    assert [each.model for each in findings(table, "underfit", {"ridge": {}, "decision_tree": {}})] == [
        "ridge"
    ]
