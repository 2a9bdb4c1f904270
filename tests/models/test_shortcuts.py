"""A shortcut must give the plain path's predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from reportgen.models.worker import Worker
from tests.bench import Bench


def together_and_alone(plan, fitted):
    """The results of all the candidates' tasks at once, their number of fits, and the results one by one."""
    worker, (*_, effort) = Worker({"d": plan.dataset}, plan.resolved.code), plan.sources.values()
    tasks = [Bench.final_task(plan, candidate) for candidate in range(effort.candidates)]
    fitted.clear()
    together = worker.run(tasks)
    fits = len(fitted)
    alone = [worker.run([task])[0] for task in tasks]

    def bits(answers):
        return [
            (each.error, each.warnings, {name: array.tobytes() for name, array in each.arrays.items()})
            for each in answers
        ]

    return bits(together), fits, bits(alone)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 1000),
    classes=st.sampled_from([0, 2, 3]),
    columns=st.sampled_from([1, 3, 20]),
    levels=st.sampled_from([2, 4, 1000]),
    weights=st.sampled_from(["uniform", "distance"]),
    p=st.sampled_from([1, 2]),
)
def test_one_neighbour_search_serves_every_k_even_with_tied_distances(
    bench, fitted, seed, classes, columns, levels, weights, p
):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(0, levels, (90, columns)) / 10).add_prefix("x")
    table["y"] = random.integers(0, classes, 90) if classes else random.normal(size=90)
    model = {
        "type": "knn",
        "params": {"weights": weights, "p": p},
        "grid": {"n_neighbors": [1, 2, 3, 9, 20, 40, 500]},
    }
    together, fits, alone = together_and_alone(bench.plan(table, {"m": model}), fitted)
    assert together == alone
    assert fits == 3 or (weights, p) == ("distance", 1)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("kind", "size", "params"),
    [
        ("random_forest", "n_estimators", {}),
        ("random_forest", "n_estimators", {"max_samples": 0.5, "min_samples_leaf": 3}),
        ("extra_trees", "n_estimators", {}),
        ("gradient_boosting", "max_iter", {}),
        (
            "gradient_boosting",
            "max_iter",
            {"early_stopping": True, "n_iter_no_change": 1, "learning_rate": 1},
        ),
        ("sklearn.ensemble.GradientBoosting", "n_estimators", {"subsample": 0.5}),
    ],
)
def test_an_ensemble_is_grown_once_for_all_its_sizes(bench, fitted, kind, size, params, classes):
    kind += ("Classifier" if classes else "Regressor") if "." in kind else ""
    model = {"type": kind, "params": params, "grid": {size: [9, 1, 4]}}
    together, fits, alone = together_and_alone(bench.plan(bench.table(classes=classes), {"m": model}), fitted)
    assert together == alone
    assert not any(error for error, *_ in together)
    assert fits == 1


def test_preprocessing_is_fitted_once_for_each_fold(bench, monkeypatch):
    from reportgen.models import training_data

    calls, original = [], training_data.make_encoder
    monkeypatch.setattr(training_data, "make_encoder", lambda *args: calls.append(args) or original(*args))
    models = {
        "logistic_regression": {"grid": {"C": [0.1, 1, 10]}},
        "decision_tree": {"grid": {"max_depth": [1, 2]}},
    }
    bench.run(bench.plan(bench.table(), models))
    assert len(calls) == 5 + 1


def left_out(bench, table, dataset=None, **model):
    _, found = bench.model(
        table, {"type": "linear_regression", **model}, dataset, split={"strategy": "leave_one_out"}
    )
    return np.concatenate([fold.test.predicted for fold in found.folds])


@settings(max_examples=6)
@given(seed=st.integers(0, 1000), degree=st.integers(1, 3), weighted=st.booleans(), rare=st.booleans())
def test_the_closed_form_for_leave_one_out_equals_separate_fits(bench, fitted, seed, degree, weighted, rare):
    random = np.random.default_rng(seed)
    colours = np.append(np.resize(["red", "green", "blue"], 29), "mauve" if rare else "red")
    table = bench.table(30, classes=0, seed=seed).assign(colour=colours, w=random.uniform(0.2, 3, 30))
    dataset, steps = {"weight": "w"} if weighted else {}, {"polynomial": degree}
    table = table.drop(columns=[] if weighted else "w")
    fitted.clear()
    quick = left_out(bench, table, dataset, preprocess=steps)
    assert len(fitted) == 1 + rare
    plain = left_out(bench, table, dataset, preprocess=steps, params={"fit_intercept": True, "copy_X": True})
    assert len(fitted) == 1 + rare + 30
    np.testing.assert_allclose(quick, plain, rtol=1e-8, atol=1e-9)


def test_leave_one_out_falls_back_where_the_imputed_value_depends_on_the_fold(bench):
    table = bench.table(15, classes=0)
    table.loc[[2, 7], "a"] = np.nan
    expected = []
    for row in table.index:
        rest = table.drop(index=row)
        X = table[["a", "b"]].fillna(rest.a.median()).to_numpy()
        expected.append(LinearRegression().fit(X[rest.index], rest.y).predict(X[[row]])[0])
    np.testing.assert_allclose(left_out(bench, table), expected)
