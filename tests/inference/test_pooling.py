import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

# Sorted by class, so that the first folds all test one class.
Y = np.arange(50) // 25
TABLE = {"x": np.random.default_rng(0).normal(size=50) + 1.5 * Y, "y": Y}
TIMID = {"type": "logistic_regression", "params": {"C": 0.001}}
RANKING = ["roc_auc", "average_precision", "ks", "calibration_slope", "ece"]


@pytest.mark.parametrize(
    ("model", "split"),
    [
        (TIMID, "leave_one_out"),
        ({"type": "sklearn.svm.SVC", "params": {"C": 0.001}}, "leave_one_out"),
        (TIMID, {"strategy": "kfold", "folds": 25, "stratify": False}),
    ],
)
def test_scores_that_differ_by_fit_are_not_ranked_together(build_table, model, split):
    spec = {"models": {"m": model}, "metrics": [*RANKING, "accuracy"], "diagnostics": {"gains": True}}
    models = build_table(TABLE, split=split, formats="md", **spec).datasets["d"].models
    assert [models["m"].metrics[name].value for name in RANKING] == [None] * 5
    assert models["m"].metrics["accuracy"].value is not None
    assert not models["m"].analyses.keys() & {"curves", "sweep", "gains", "calibration"}
    assert "gains" in models["m"].skipped_analyses
    assert models["baseline"].metrics["roc_auc"].value == 0.5


def test_scores_that_pooling_hardly_moves_keep_their_auc(build_table):
    model = {"type": "logistic_regression", "preprocess": "none"}
    results = build_table(TABLE, models={"m": model}, metrics=["roc_auc"], split="leave_one_out")
    scores = cross_val_predict(
        LogisticRegression(), TABLE["x"][:, None], Y, cv=LeaveOneOut(), method="predict_proba"
    )
    found = results.datasets["d"].models["m"]
    assert found.metrics["roc_auc"].value == pytest.approx(roc_auc_score(Y, scores[:, 1]))
    assert found.curves.roc.area == pytest.approx(found.metrics["roc_auc"].value)


def test_a_group_that_one_fit_scored_is_ranked(build_table):
    site = np.where(np.arange(50) % 25 < np.where(Y, 20, 5), "a", "b")
    results = build_table(
        TABLE | {"site": site},
        {"features": ["x"], "group": "site", "slices": ["site"]},
        models={"m": TIMID},
        metrics=["roc_auc"],
        split="leave_one_out",
    )
    model, is_a = results.datasets["d"].models["m"], site == "a"
    assert model.metrics["roc_auc"].value is None
    expected = roc_auc_score(Y[is_a], TABLE["x"][is_a])
    assert model.slices["site"]["a"].metrics["roc_auc"].value == pytest.approx(expected)


def test_a_search_gives_no_score_that_pooling_decides(build_table):
    results = build_table(
        TABLE,
        models={"m": {"type": "logistic_regression", "grid": {"C": [0.001, 1]}}},
        metrics=["roc_auc"],
        split="leave_one_out",
        tuning={"using": "test"},
    )
    timid, bold = results.datasets["d"].models["m"].tuning
    assert timid.score is None and bold.score > 0.75


def test_inner_folds_without_a_class_are_not_pooled(build_table):
    x = np.arange(100.0) + 0.5
    table = {"x": x, "y": (x >= 95) * 1, "part": np.where((x < 20) | (x > 98), "test", "train")}
    results = build_table(
        table,
        models={"m": {"type": "logistic_regression", "grid": {"C": [1e-6, 1]}}},
        metrics=["roc_auc"],
        split={"column": "part"},
    )
    model = results.datasets["d"].models["m"]
    assert [trial.score for trial in model.tuning] == [1, 1]
    assert model.validation_metrics["roc_auc"] == model.validation_curves.roc.area == 1
