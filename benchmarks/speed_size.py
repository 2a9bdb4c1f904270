"""How time and memory grow with rows, classes and candidates."""

from __future__ import annotations

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from sklearn.metrics import roc_auc_score

import reportgen
from benchmarks.process import Cost, build
from benchmarks.table import Row, markdown

READY = """
datasets: {d: {path: d.csv, target: y}}
models: {old: {predictions: {score: old}}, new: {predictions: {score: new}}}
"""
TRAINED = """
datasets: {d: {path: d.csv, target: y}}
split: {strategy: holdout, validation: 0.01, test: 0.01}
models: {logistic_regression: {grid: {C: [0.01, 1]}}}
"""
MANY_CANDIDATES = """
datasets: {d: {builtin: breast_cancer}}
split: {strategy: holdout, validation: 0.2, test: 0.2}
models:
  decision_tree:
    grid: {max_depth: {range: [1, 10]}, min_samples_leaf: {range: [1, 20]}, max_features: {range: [1, 10]}}
"""
CLASSES = 1_000
MANY_CLASSES = f"""
datasets: {{d: {{path: d.csv, target: y}}}}
models: {{m: {{predictions: {{scores: {{{", ".join(f"c{code}: c{code}" for code in range(CLASSES))}}}}}}}}}
metrics: [accuracy, f1_macro, roc_auc, log_loss]
"""


def _write_scores(path: Path, rows: int) -> float:
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.1).astype(np.int8)
    old, new = (1 / (1 + np.exp(3 - random.normal(shift * truth, 1))) for shift in (1.2, 1.5))
    csv.write_csv(pa.table({"y": truth, "old": old, "new": new}), path)
    return float(roc_auc_score(truth, new))


def _write_classes(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    truth = random.integers(CLASSES, size=rows)
    scores = random.exponential(size=(rows, CLASSES)) ** 3
    scores[np.arange(rows), truth] += random.exponential(900, rows)
    scores = (scores / scores.sum(axis=1, keepdims=True)).astype(np.float32)
    columns = {f"c{code}": scores[:, code] for code in range(CLASSES)}
    csv.write_csv(pa.table({"y": [f"c{code}" for code in truth], **columns}), path)


def _apart(write, path: Path, rows: int):
    """A child's peak memory starts from its parent's, so the data is made in a process of its own."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(write, path, rows).result()


def _ready(folder: Path, rows: int) -> Cost:
    expected = _apart(_write_scores, folder / "d.csv", rows)
    cost = build(folder, READY, "--no-cache")
    auc = reportgen.load_results(folder / "out").datasets["d"].models["new"].metrics["roc_auc"]
    assert abs(auc.value - expected) < 1e-9
    assert auc.low < auc.value < auc.high
    return cost


def growth_rows(folder: Path) -> list[Row]:
    small, large, huge = (_ready(folder, rows) for rows in (10_000, 1_000_000, 10_000_000))
    return [
        Row("ready predictions to PDF, 1M rows", "10k rows", large.cpu, small.cpu, at_most=4),
        Row("its peak memory", "the limit", large.gigabytes, 1.5, at_most=1, unit="GB"),
        Row("ready predictions to PDF, 10M rows", "1M rows", huge.cpu, large.cpu, at_most=12),
        Row("its peak memory", "1M rows", huge.gigabytes, large.gigabytes, at_most=12, unit="GB"),
    ]


def shape_table(folder: Path) -> str:
    shapes = [
        ("1M rows split 98/1/1, a tuned model", TRAINED, _write_scores, 1_000_000),
        ("50,000 rows of ready scores for 1,000 classes", MANY_CLASSES, _write_classes, 50_000),
        ("a grid of 2,000 candidates", MANY_CANDIDATES, None, 0),
    ]
    lines = []
    for name, spec, write, rows in shapes:
        if write:
            _apart(write, folder / "d.csv", rows)
        cost = build(folder, spec, "--no-cache")
        sizes = [
            (folder / "out" / file).stat().st_size for file in ("report.pdf", "report.html", "results.json")
        ]
        lines.append(
            [
                name,
                f"{cost.wall:.0f} s",
                f"{cost.gigabytes:.2f} GB",
                *(f"{size / 1e6:.2f} MB" for size in sizes),
            ]
        )
    return markdown(["Shape", "Wall time", "Peak memory", "PDF", "HTML", "results.json"], lines)
