"""How often each test calls two equally good models different at the 5% level.

python -m benchmarks.false_alarms [TEXT]    runs the studies whose title holds TEXT
"""

from __future__ import annotations

import sys
from collections import Counter

import numpy as np

from benchmarks.coverage import Cell, draws, study_table
from benchmarks.coverage_worlds import (
    DEPENDENT_ERRORS,
    ERROR_LAWS,
    SIZES,
    THREE_CLASSES,
    CrossValidation,
    Study,
    World,
    cross_validated,
    metric_named,
    two_classes,
)
from benchmarks.table import markdown
from reportgen.inference import Difference, calibration_test, compare, friedman

TARGET = 0.06
RUNS = 2000

_USUAL = ("accuracy", "f1", "roc_auc")

STUDIES = (
    Study(
        "Two classes",
        two_classes(),
        (*_USUAL, "precision", "mcc", "average_precision", "log_loss", "ece"),
        RUNS,
    ),
    Study("A point on the curve", two_classes(), ("recall_at_fpr",), 400),
    Study("A user's metric", two_classes(), ("user",)),
    Study(
        "Useless scores against a constant",
        two_classes(separation=1e-6, against_constant=True),
        ("roc_auc", "average_precision"),
        RUNS,
    ),
    Study("Three classes", THREE_CLASSES, ("f1_macro", "roc_auc")),
    Study("Regression", ERROR_LAWS, ("rmse", "r2", "mae", "bias"), RUNS),
    Study("Weights", two_classes(dependence="weights"), _USUAL),
    Study("Groups", two_classes(dependence="groups"), _USUAL),
    Study("Time", two_classes(dependence="time"), _USUAL),
    Study("Regression with weights, groups or time", DEPENDENT_ERRORS, ("rmse", "mae")),
    Study("Five folds", cross_validated(folds=5), _USUAL),
    Study("Five folds, five repeats", cross_validated(folds=5, repeats=5), _USUAL, 500),
)


def alarm_table(study: Study) -> str:
    metrics = [metric_named(name) for name in study.metrics]

    def cells_of(world: World | CrossValidation, rows: int) -> list[Cell]:
        found = [[compare(metric, *draw) for metric in metrics] for draw in draws(world, rows, study.runs)]
        return [_cell(differences) for differences in zip(*found, strict=True)]

    return study_table(study, cells_of)


def _cell(differences: tuple[Difference, ...]) -> Cell:
    tested = [each for each in differences if each.p_value is not None]
    mark = "~" if np.mean([each.approximate for each in tested]) > 0.5 else ""
    return mark + _rate([each.p_value for each in tested]), Counter(each.test for each in tested)


def _rate(p_values: list[float]) -> str:
    rate = np.mean(np.array(p_values) < 0.05)
    return f"{100 * rate:.1f}" if rate <= TARGET else f"**{100 * rate:.1f}**"


def other_tests_table() -> str:
    lines = []
    for dependence in ("none", "groups"):
        world = World((0.9, 0.1), dependence=dependence)
        rates = [
            _rate([calibration_test(a, design) for a, _, design in draws(world, n, 1000)]) for n in SIZES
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
    for study in STUDIES:
        if wanted in study.title:
            print(alarm_table(study), flush=True)
    if wanted in "Other tests":
        print(other_tests_table())


if __name__ == "__main__":
    main(*sys.argv[1:])
