"""Racing and permutation importance beside their peers, on one thread.

Our side is the whole runner: it also scores the training rows, and refits and tests the winner.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import HalvingGridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.speed_tuning import planned, predicted
from benchmarks.table import Row, cpu_seconds, speed_table
from reportgen.analyses.importance import SHUFFLES

GRID = {
    "learning_rate": [0.03, 0.1, 0.3, 0.6],
    "max_leaf_nodes": [4, 10, 24],
    "min_samples_leaf": [5, 20, 80],
}
FIXED = {"max_iter": 40, "early_stopping": False, "random_state": 0}
TRAINING_ROWS, TEST_ROWS = 5_000, 20_000
AUC_TOLERANCE = 0.002


def race_rows() -> list[Row]:
    X, y = make_classification(TRAINING_ROWS + TEST_ROWS, 10, n_informative=6, flip_y=0.2, random_state=0)
    model = {"type": "gradient_boosting", "params": FIXED, "grid": GRID}
    keys = {"split": {"test": TEST_ROWS}, "metrics": ["roc_auc"]}
    race, grid = (planned(X, y, model, tuning={"search": each}, **keys) for each in ("race", "grid"))
    train, test = grid.split.folds[0].train, grid.split.folds[0].test
    folds = [
        (train.searchsorted(each.train), train.searchsorted(each.held_out))
        for each in grid.experiment.validation(0)
    ]
    halving = HalvingGridSearchCV(_boosting(), GRID, scoring="roc_auc", cv=folds, random_state=0)
    searches = {
        "our race": lambda: predicted(race).folds[0].test.scores,
        "our full grid": lambda: predicted(grid).folds[0].test.scores,
        "`HalvingGridSearchCV`": lambda: halving.fit(X[train], y[train]).predict_proba(X[test])[:, 1],
        "Optuna, 36 trials of TPE with its median pruner": lambda: _optuna(
            X[train], y[train], folds
        ).predict_proba(X[test])[:, 1],
    }
    with threadpool_limits(1):
        _import_everything()
        timed = {name: cpu_seconds(search) for name, search in searches.items()}
    aucs = {name: roc_auc_score(y[test], scores) for name, (_, scores) in timed.items()}
    ours, auc = timed.pop("our race")[0], aucs["our race"]
    work = f"`search: race`, 36 boosting candidates, 5 folds, 5,000 rows; test AUC {auc:.4f}"
    is_as_good = (f"AUC within {AUC_TOLERANCE}", auc >= aucs["our full grid"] - AUC_TOLERANCE)
    targets = {"our full grid": {"at_least": 2.5, "condition": is_as_good}}
    return [
        Row(work, f"{name}; AUC {aucs[name]:.4f}", ours, theirs, **targets.get(name, {}))
        for name, (theirs, _) in timed.items()
    ]


def importance_rows() -> list[Row]:
    """scikit-learn gets arrays, on which it is quicker than on a DataFrame."""
    X, y = make_classification(2_500, 1_000, n_informative=5, class_sep=2, random_state=0)
    model = {"type": "logistic_regression", "params": {"C": 0.01}}
    plan = planned(X, y, model, metrics=["roc_auc"], diagnostics={"importance": True})
    train, test = plan.split.folds[0].train, plan.split.folds[0].test

    def peer() -> Any:
        fitted = make_pipeline(StandardScaler(), LogisticRegression(C=0.01)).fit(X[train], y[train])
        return permutation_importance(
            fitted, X[test], y[test], scoring="roc_auc", n_repeats=SHUFFLES, random_state=0
        ).importances_mean

    with threadpool_limits(1):
        _import_everything()
        ours, found = cpu_seconds(lambda: predicted(plan).analyses["importance"])
        theirs, expected = cpu_seconds(peer)
    # The shuffles differ, so the two agree only up to their noise.
    by_column = {each.column: each.worsening for each in found}
    np.testing.assert_allclose(
        [by_column[f"x{i}"] for i in range(X.shape[1])], expected, rtol=0.3, atol=0.003
    )
    work = "permutation importance, 1,000 columns, 5 shuffles of 500 rows"
    return [Row(work, "`permutation_importance`", ours, theirs, at_least=1)]


def _boosting(**params: Any) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(**FIXED, **params)


def _optuna(X: Any, y: Any, folds: Sequence[tuple[Any, Any]]) -> HistGradientBoostingClassifier:
    """The refitted winner. The pruner may stop a trial after each fold."""
    import optuna

    def objective(trial: optuna.Trial) -> float:
        params, aucs = {name: trial.suggest_categorical(name, values) for name, values in GRID.items()}, []
        for step, (train, held_out) in enumerate(folds):
            scores = _boosting(**params).fit(X[train], y[train]).predict_proba(X[held_out])[:, 1]
            aucs.append(roc_auc_score(y[held_out], scores))
            trial.report(np.mean(aucs), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return float(np.mean(aucs))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=36)
    return _boosting(**study.best_params).fit(X, y)


def _import_everything() -> None:
    """Imports are not what is timed."""
    model = {"type": "ridge", "grid": {"alpha": [1, 2]}}
    predicted(planned(*make_regression(random_state=0), model, tuning={"search": "race"}))


if __name__ == "__main__":
    print(speed_table([*race_rows(), *importance_rows()]))
