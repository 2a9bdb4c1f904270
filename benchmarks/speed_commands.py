"""Whole commands beside their peers: the credit case, start-up, and two cores against one."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.process import REPORTGEN, build, run
from benchmarks.table import Row, cpu_seconds

CREDIT = """
title: Credit default
datasets:
  credit: {path: credit.csv, target: default, positive: Yes}
split: {strategy: holdout, test: 0.2}
models:
  logistic_regression: {grid: {C: [1e-2, 0.1, 1, 10]}}
  knn: {grid: {n_neighbors: [3, 5, 11, 25, 51]}}
  random_forest: {grid: {n_estimators: [50, 100, 200]}}
metrics: [average_precision, roc_auc, accuracy, precision, recall, f1]
"""
MINUTE_JOB = """
datasets:
  digits: {builtin: digits}
split: {strategy: kfold, folds: 5}
models:
  random_forest: {grid: {max_features: [4, 8, 16], min_samples_leaf: [1, 2, 4]}}
"""
# The two sides draw other inner folds and other trees, so they may choose another candidate.
SCORE_TOLERANCE = 0.04
FIRST_RELEASE = "9642c64"


def simulated_credit() -> pd.DataFrame:
    """10,000 card holders, of whom about 3% default."""
    random = np.random.default_rng(0)
    student = random.random(10_000) < 0.3
    balance = random.normal(770 + 220 * student, 480).clip(0)
    income = random.normal(np.where(student, 18_000, 40_000), np.where(student, 4_500, 10_000))
    default = random.logistic(-10.9 + 0.0057 * balance - 0.65 * student) > 0
    yes_no = np.array(["No", "Yes"])
    return pd.DataFrame(
        {
            "default": yes_no[default.astype(int)],
            "student": yes_no[student.astype(int)],
            "balance": balance,
            "income": income,
        }
    )


def credit_rows(folder: Path, credit: Path | None) -> list[Row]:
    if credit:
        shutil.copyfile(credit, folder / "credit.csv")
    else:
        simulated_credit().to_csv(folder / "credit.csv", index=False)
    build(folder, CREDIT, "--format", "predictions", "--no-cache")
    pd.read_csv(folder / "out/predictions.csv")[["row"]].drop_duplicates().to_csv(folder / "test_rows.csv")

    earlier = _first_release(folder)
    script = [sys.executable, str(Path(__file__).with_name("tuning_script.py"))]
    costs = defaultdict(list)
    for attempt in range(3):
        retitled = CREDIT.replace("Credit default", f"Title {attempt}")
        shutil.rmtree(folder / "cache", ignore_errors=True)
        costs["cold"].append(build(folder, CREDIT))
        first = json.loads((folder / "out/results.json").read_text())["datasets"]
        costs["warm"].append(build(folder, retitled))
        assert json.loads((folder / "out/results.json").read_text())["datasets"] == first
        costs["earlier"].append(build(earlier, retitled, PYTHONPATH=str(earlier / "source")))
        costs["serial"].append(run(*script, "1", folder=folder))
        costs["parallel"].append(run(*script, "-1", folder=folder))
    for name, theirs in json.loads(costs["serial"][0].output).items():
        ours = first["credit"]["models"][name]["metrics"]["average_precision"]["value"]
        assert abs(ours - theirs) < SCORE_TOLERANCE, (name, ours, theirs)
    cpu = {name: min(each.cpu for each in runs) for name, runs in costs.items()}
    wall = {name: min(each.wall for each in runs) for name, runs in costs.items()}
    whole, retitling = "the credit case, whole process to PDF", "that case after a change of title"
    evaluation = "all of its evaluation, intervals and audit included"
    return [
        Row(whole, "a script that only tunes", cpu["cold"], cpu["serial"], at_most=1.0),
        Row(
            "the same, wall time on all cores",
            "that script with `n_jobs=-1`",
            wall["cold"],
            wall["parallel"],
            at_most=0.85,
        ),
        Row(retitling, "its cold build", cpu["warm"], cpu["cold"], at_most=0.4),
        Row(
            "the same, wall time",
            f"reportgen at {FIRST_RELEASE}",
            wall["warm"],
            wall["earlier"],
            at_most=0.75,
        ),
        Row(evaluation, "its cold build", _evaluation(folder), cpu["cold"], at_most=0.2),
    ]


def _first_release(folder: Path) -> Path:
    """A folder with that commit's source, the data, and a cache that holds the credit case's fits."""
    earlier = folder / "earlier"
    earlier.mkdir()
    archive = ["git", "archive", "--output", str(earlier / "source.zip"), FIRST_RELEASE]
    subprocess.run(archive, cwd=Path(__file__).parents[1], check=True)
    shutil.unpack_archive(earlier / "source.zip", earlier / "source")
    shutil.copy(folder / "credit.csv", earlier)
    build(earlier, CREDIT, PYTHONPATH=str(earlier / "source"))
    assert json.loads((earlier / "out/results.json").read_text())["format"] == 1
    return earlier


def _evaluation(folder: Path) -> float:
    from reportgen.pipeline.building import Execution, fit, store
    from reportgen.pipeline.checking import check
    from reportgen.spec import load_spec

    plan = check(load_spec(folder / "spec.yaml"))
    studies = fit(plan, Execution(jobs=1, cache=False))
    return cpu_seconds(lambda: store(plan, studies))[0]


def start_up_rows(folder: Path) -> list[Row]:
    ours = min(run(REPORTGEN, "--help", folder=folder).wall for _ in range(7))
    theirs = min(run(sys.executable, "-c", "import pandas", folder=folder).wall for _ in range(7))
    return [Row("`reportgen --help`, wall time", '`python -c "import pandas"`', ours, theirs, at_most=0.6)]


def core_rows(folder: Path) -> list[Row]:
    walls, stored = [], set()
    for jobs in ("2", "1"):
        walls.append(build(folder, MINUTE_JOB, "--format", "json", "--no-cache", "--jobs", jobs).wall)
        stored.add((folder / "out/results.json").read_bytes())
    assert len(stored) == 1
    return [Row("a job of about a minute on two cores, wall time", "`--jobs 1`", *walls, at_least=1.6)]
