import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from reportgen.models.catalogue import model_types

BY_PART = {"strategy": "predefined", "column": "part"}
SMALL = {
    "random_forest": {"n_estimators": 5},
    "extra_trees": {"n_estimators": 5},
    "mlp": {"hidden_layer_sizes": [8], "learning_rate_init": 0.05},
}
CASES = [
    (each.name, classes)
    for each in model_types()
    for classes in (0, 2, 3)
    if ("classification" if classes else "regression") in each.tasks
]


@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_every_type_learns_from_numbers_with_gaps_and_categories(bench, kind, classes):
    random = np.random.default_rng(0)
    x = random.uniform(0, classes or 3, 240)
    table = pd.DataFrame({"x": x, "z": random.normal(size=240), "c": random.choice(["p", "q", "r"], 240)})
    table = table.assign(y=x.astype(int) if classes else 10 * x, z=table.z.mask(table.z > 1.5))
    metric = "accuracy" if classes else "r2"
    plan, found = bench.model(table, {"type": kind, "params": SMALL.get(kind, {})}, metrics=[metric])
    assert plan.metrics[0](plan.dataset.sample(found.folds[0].test)).value > 0.6
    assert (found.warnings, found.converged) == ((), True)


@pytest.mark.parametrize("kind", ["logistic_regression", "naive_bayes", "gradient_boosting", "lda", "svm"])
def test_text_and_thousands_of_categories_suit_sparse_and_dense_models(bench, kind):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 500)
    words = [f"{('fine', 'awful')[label]} word{random.integers(300)}" for label in y]
    table = pd.DataFrame(
        {"y": y, "words": words, "zip": [f"z{each}" for each in random.integers(0, 2000, 500)]}
    )
    dataset = {"text": ["words"], "categorical": ["zip"], "features": ["words", "zip"]}
    params = {"gradient_boosting": {"max_iter": 5}}.get(kind, {})
    plan, found = bench.model(table, {"type": kind, "params": params}, dataset, metrics=["accuracy"])
    assert plan.metrics[0](plan.dataset.sample(found.folds[0].test)).value > 0.8
    assert any("dense input" in note for note in found.notes) == (kind in ("gradient_boosting", "lda"))


def test_a_date_gives_its_trend_and_its_weekly_cycle(bench):
    days = np.arange(100)
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "y": days / 2 + np.sin(days * 2 * np.pi / 7),
        }
    )
    _, found = bench.model(table, {"type": "linear_regression"}, {"features": ["day"]})
    np.testing.assert_allclose(found.folds[0].test.predicted, table.y[found.folds[0].test.rows], atol=1e-6)


def test_least_squares_survives_an_unscaled_polynomial(bench):
    x = np.linspace(50, 230, 60)
    table = pd.DataFrame({"x": x, "y": (x / 100) ** 5 - x / 7})
    _, found = bench.model(
        table, {"type": "linear_regression", "preprocess": {"polynomial": 5, "scale": False}}
    )
    np.testing.assert_allclose(found.folds[0].test.predicted, table.y[found.folds[0].test.rows], atol=1e-7)


@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_a_class_absent_from_training_gets_a_column_that_never_wins(bench, kind):
    table = pd.DataFrame(
        {"x": [0, 1, 10, 11, 0.5, 2, 10.5], "y": list("aaccabc"), "part": ["train"] * 4 + ["test"] * 3}
    )
    params = {"n_neighbors": 1} if kind == "knn" else {}
    test = bench.model(table, {"type": kind, "params": params}, split=BY_PART)[1].folds[0].test
    assert test.predicted.tolist() == [0, 0, 2]
    assert (test.scores[:, 1] == test.scores.min(axis=1)).all()


@pytest.mark.parametrize("kind", ["logistic_regression", "svm"])
@pytest.mark.parametrize("only", [0, 1])
def test_training_rows_of_one_class_always_predict_it(bench, kind, only):
    table = pd.DataFrame(
        {"x": [0.5, 1, 2, 3], "y": [only, only, 0, 1], "part": ["train", "train", "test", "test"]}
    )
    _, found = bench.model(table, {"type": kind}, split=BY_PART)
    assert found.folds[0].test.predicted.tolist() == [only, only]
    assert "one class only" in found.notes[0]


@pytest.mark.parametrize(
    ("model", "weights"),
    [({"balance": "class_weight"}, "balanced"), ({"params": {"class_weight": {"Sick": 4}}}, {"sick": 4})],
)
def test_class_weights_reach_the_right_classes(bench, model, weights):
    table = bench.table(rare=0.2).assign(y=lambda table: np.where(table.y, "sick", "well"))
    plan, found = bench.model(table, {"type": "logistic_regression", **model}, {"positive": "sick"})
    fold, X = plan.split.folds[0], table[["a", "b"]].to_numpy()
    peer = make_pipeline(StandardScaler(), LogisticRegression(class_weight=weights)).fit(
        X[fold.train], table.y[fold.train].tolist()
    )
    np.testing.assert_allclose(found.folds[0].test.scores, peer.predict_proba(X[fold.test])[:, 0], atol=1e-6)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_agrees_with_scikit_learn_on_the_same_folds(bench, method, classes):
    table = bench.table(200, classes)
    plan, found = bench.model(table, {"type": "svm", "calibrate": method})
    fold, X = plan.split.folds[0], table[["a", "b"]].to_numpy()
    inner = [
        (np.searchsorted(fold.train, each.train), np.searchsorted(fold.train, each.held_out))
        for each in bench.final_task(plan).calibration
    ]
    peer = CalibratedClassifierCV(
        make_pipeline(StandardScaler(), SVC()), method=method, cv=inner, ensemble=False
    )
    expected = peer.fit(X[fold.train], table.y[fold.train]).predict_proba(X[fold.test])
    np.testing.assert_allclose(
        found.folds[0].test.scores, expected[:, 1] if classes == 2 else expected, atol=1e-4
    )
    assert found.folds[0].test.probabilities


@pytest.mark.parametrize("balance", ["class_weight", "oversample", "undersample", "smote"])
def test_calibration_restores_the_natural_prevalence_after_balancing(bench, balance):
    table, model = bench.table(1000, rare=0.1), {"type": "logistic_regression", "balance": balance}
    assert bench.model(table, model)[1].folds[0].train.scores.mean() > 0.2
    calibrated = bench.model(table, {**model, "calibrate": "sigmoid"})[1]
    assert calibrated.folds[0].train.scores.mean() == pytest.approx(0.1, abs=0.015)


def test_a_networks_losses_are_those_of_the_network_that_scikit_learn_trains(bench):
    table, params = bench.table(), {"hidden_layer_sizes": [4], "max_iter": 12, "random_state": 3}
    plan, found = bench.model(table, {"type": "mlp", "params": params}, split={"validation": 0.25})
    fold, X = plan.split.folds[0], table[["a", "b"]].to_numpy()
    with pytest.warns(UserWarning, match="converged"):
        peer = make_pipeline(StandardScaler(), MLPClassifier(**params)).fit(
            X[fold.train], table.y[fold.train]
        )
    chances = peer.predict_proba(X[fold.validation])[np.arange(30), table.y[fold.validation]]
    np.testing.assert_allclose(found.loss.train, peer[-1].loss_curve_)
    assert len(found.loss.validation) == 12
    assert found.loss.validation[-1] == pytest.approx(-np.log(chances).mean())
    assert not found.converged
    assert len(found.warnings) == 1


def test_a_network_reaches_a_target_in_the_millions_and_takes_class_weights(bench):
    table = bench.table(classes=0).assign(y=lambda table: 5e6 + 1e5 * table.a)
    plan, found = bench.model(table, {"type": "mlp"}, metrics=["r2"])
    assert plan.metrics[0](plan.dataset.sample(found.folds[0].test)).value > 0.95
    assert found.converged
    _, weighted = bench.model(
        bench.table(rare=0.1), {"type": "mlp", "params": SMALL["mlp"], "balance": "class_weight"}
    )
    assert weighted.folds[0].train.scores.mean() > 0.15


def test_lightgbm_runs_by_dotted_path_without_a_word_on_the_terminal(bench, capfd):
    lightgbm = pytest.importorskip("lightgbm")
    table = bench.table(300, classes=3)
    model = {
        "type": "lightgbm.LGBMClassifier",
        "params": {"n_estimators": 10},
        "grid": {"num_leaves": [2, 4]},
        "preprocess": "none",
    }
    plan, found = bench.model(table, model)
    assert capfd.readouterr() == ("", "")
    fold, X = plan.split.folds[0], table[["a", "b"]]
    peer = lightgbm.LGBMClassifier(n_estimators=10, n_jobs=1, **found.params).fit(
        X.iloc[fold.train], table.y[fold.train]
    )
    np.testing.assert_allclose(found.folds[0].test.scores, peer.predict_proba(X.iloc[fold.test]))
    assert plan.resolved.versions == {"lightgbm": lightgbm.__version__}


def test_priors_follow_the_order_of_the_labels_whichever_is_positive(bench):
    def chances(positive):
        model = {"type": "lda", "params": {"priors": [0.9, 0.1]}}
        return bench.model(bench.table(), model, {"positive": positive})[1].folds[0].test.scores

    np.testing.assert_allclose(chances("0"), 1 - chances("1"))
    assert chances("0").mean() > 0.7


def test_qda_is_shrunk_only_where_a_covariance_is_singular_and_says_so(bench):
    table = bench.table().assign(near=lambda table: table.a + np.resize([1e-3, -1e-3], len(table)))
    assert bench.model(table, {"type": "qda"})[1].notes == ()
    table["colour"] = np.where((table.y == 1) & (table.a > 1), "red", "blue")
    assert "reg_param=0.01" in bench.model(table, {"type": "qda"})[1].notes[0]


def test_a_whole_float_serves_where_an_integer_is_needed(bench):
    _, found = bench.model(
        bench.table(), {"type": "knn", "params": {"leaf_size": 1e1}, "grid": {"n_neighbors": [1.0, 1e1]}}
    )
    assert [trial.error for trial in found.trials] == [None, None]
