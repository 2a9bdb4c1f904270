"""How often each test calls two equally good models different at the 5% level.

python -m benchmarks.false_alarms [TEXT]    runs the experiments whose title holds TEXT
"""

from __future__ import annotations

import sys
from collections import Counter

import numpy as np

from benchmarks.coverage import Cell, draws, experiment_table
from benchmarks.scenarios import (
    DEPENDENT_ERRORS,
    ERROR_DISTRIBUTIONS,
    SIZES,
    THREE_CLASSES,
    CrossValidation,
    Experiment,
    Scenario,
    cross_validated,
    metric_named,
    two_classes,
)
from benchmarks.table import markdown
from reportgen.inference import Difference, calibration_test, compare, friedman

TARGET = 0.06
RUNS = 2000

_USUAL = ("accuracy", "f1", "roc_auc")

EXPERIMENTS = (
    Experiment(
        "Two classes",
        two_classes(),
        (*_USUAL, "precision", "mcc", "average_precision", "log_loss", "ece"),
        RUNS,
    ),
    Experiment("A point on the curve", two_classes(), ("recall_at_fpr",), 400),
    Experiment("A user's metric", two_classes(), ("user",)),
    Experiment(
        "Useless scores against a constant",
        two_classes(separation=1e-6, against_constant=True),
        ("roc_auc", "average_precision"),
        RUNS,
    ),
    Experiment("Three classes", THREE_CLASSES, ("f1_macro", "roc_auc")),
    Experiment("Regression", ERROR_DISTRIBUTIONS, ("rmse", "r2", "mae", "bias"), RUNS),
    Experiment("Weights", two_classes(dependence="weights"), _USUAL),
    Experiment("Groups", two_classes(dependence="groups"), _USUAL),
    Experiment("Time", two_classes(dependence="time"), _USUAL),
    Experiment("Regression with weights, groups or time", DEPENDENT_ERRORS, ("rmse", "mae")),
    Experiment("Five folds", cross_validated(folds=5), _USUAL, 500),
    Experiment("Five folds, five repeats", cross_validated(folds=5, repeats=5), _USUAL, 200),
)


def alarm_table(experiment: Experiment) -> str:
    metrics = [metric_named(name) for name in experiment.metrics]

    def cells_of(scenario: Scenario | CrossValidation, rows: int) -> list[Cell]:
        found = [
            [compare(metric, *draw) for metric in metrics] for draw in draws(scenario, rows, experiment.runs)
        ]
        return [_cell(differences) for differences in zip(*found, strict=True)]

    return experiment_table(experiment, cells_of)


def _cell(differences: tuple[Difference, ...]) -> Cell:
    tested = [each for each in differences if each.p_value is not None]
    return _rate([each.p_value for each in tested]), Counter(each.test for each in tested)


def _rate(p_values: list[float]) -> str:
    rate = np.mean(np.array(p_values) < 0.05)
    return f"{100 * rate:.1f}" if rate <= TARGET else f"**{100 * rate:.1f}**"


def other_tests_table() -> str:
    lines = []
    for dependence in ("none", "groups"):
        scenario = Scenario((0.9, 0.1), dependence=dependence)
        rates = [
            _rate([calibration_test(a, design) for a, _, design in draws(scenario, n, 1000)]) for n in SIZES
        ]
        lines.append([f"Calibration, dependence: {dependence}; 50, 200 and 1,000 rows", *rates])
    generator = np.random.default_rng(0)
    for models in (3, 6):
        rates = [
            _rate([friedman(generator.random((datasets, models))).p_value for _ in range(RUNS)])
            for datasets in (3, 5, 10)
        ]
        lines.append([f"Friedman, {models} models; 3, 5 and 10 datasets", *rates])
    return "### Other tests\n\n" + markdown(["Test", "Small", "Medium", "Large"], lines)


def main(wanted: str = "") -> None:
    for experiment in EXPERIMENTS:
        if wanted in experiment.title:
            print(alarm_table(experiment), flush=True)
    if wanted in "Other tests":
        print(other_tests_table())


if __name__ == "__main__":
    main(*sys.argv[1:])
