"""Coverage, width, false alarms and power under cross-validation, on samples from real tables.

python -m benchmarks.folds FOLDER [RUNS]    the folder holds the files that `populations.TABLES` names
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.populations import LEARNERS, TABLES, Population, Run
from benchmarks.scenarios import metric_named
from benchmarks.table import markdown
from reportgen.inference import compare, estimate
from reportgen.inference.folds import corrected_t

HEADER = [
    "Table",
    "Rows",
    "Folds",
    "Runs",
    "Metric",
    "Coverage",
    "Width",
    "False alarms",
    "Power",
    "Power of t",
]

# The table, the rows, the folds and the repeats.
CELLS = (
    *((name, rows, 5, 1) for name in TABLES for rows in (200, 600, 2000)),
    *((name, rows, *split) for name, rows in (("churn", 200), ("adult", 600)) for split in ((10, 1), (5, 3))),
)


def measure(runs: Sequence[Run]) -> Iterator[list[str]]:
    """A line for each metric. Coverage and width are those of each learner; the tests compare the two."""
    metrics = [metric_named(name) for name in runs[0].true_values["ridge"]]
    estimates, differences = [], []
    for run in runs:
        design = run.design()
        estimates.append([estimate(metrics, sample, design) for sample in run.samples.values()])
        differences.append({each.name: compare(each, *run.samples.values(), design) for each in metrics})
    for name in (metric.name for metric in metrics):
        truths = [np.mean([run.true_values[learner][name] for run in runs]) for learner in LEARNERS]
        coverage, width = [], []
        for index, truth in enumerate(truths):
            found = [each[index][name] for each in estimates if each[index][name].method]
            coverage.append(_percent([each.low <= truth <= each.high for each in found]))
            spread = 2 * 1.96 * np.std([each.value for each in found])
            width.append(f"{np.median([each.high - each.low for each in found]) / spread:.2f}")
        gap, tests = truths[0] - truths[1], [each[name] for each in differences if each[name].low is not None]
        by_t = []
        for run, (first, second) in zip(runs, estimates, strict=True):
            gaps = np.array(first[name].folds, dtype=float) - np.array(second[name].folds, dtype=float)
            test = corrected_t(gaps, run.design(), "", 1)
            by_t.append(test is not None and min(test.low * gap, test.high * gap) > 0)
        yield [
            f"`{name}`",
            ", ".join(coverage),
            ", ".join(width),
            _percent([not each.low <= gap <= each.high for each in tests]),
            _percent([each.p_value < 0.05 and each.difference * gap > 0 for each in tests]),
            _percent(by_t),
        ]


def _percent(outcomes: Sequence[bool]) -> str:
    return f"{100 * np.mean(outcomes):.1f}"


def main(folder: str, runs: int | str = 300) -> None:
    lines = []
    for name, rows, folds, repeats in CELLS:
        population, generator = Population.read(Path(folder), name), np.random.default_rng(rows)
        count = int(runs) if (folds, repeats) == (5, 1) and rows < 2000 else int(runs) * 2 // 3
        drawn = [population.cross_validate(rows, folds, repeats, generator) for _ in range(count)]
        split = f"{folds} × {repeats}" if repeats > 1 else folds
        lines += [[name, rows, split, count, *line] for line in measure(drawn)]
    print(markdown(HEADER, lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
