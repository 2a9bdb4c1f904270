"""An exported model's time for one row, beside a pipeline's: `python -m benchmarks.speed_export`."""

from __future__ import annotations

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import reportgen
from benchmarks.table import Row, cpu_seconds, speed_table
from reportgen.pipeline.exporting import ExportRequest, export_model
from reportgen.spec import load_spec

SHAPES = ((8, 0), (100, 0), (6, 3), (6, 10))
"""Columns of numbers and of categories."""
TURNS = 100


def rows(folder: Path) -> list[Row]:
    return [_one_row(folder, *shape) for shape in SHAPES]


def _table(numbers: int, categories: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.standard_normal((1000, numbers))).add_prefix("n")
    words = pd.DataFrame(generator.choice(["north", "south", "east", "west"], (1000, categories)))
    is_positive = table.n0 + generator.standard_normal(1000) > 0
    return table.join(words.add_prefix("c")).assign(y=np.where(is_positive, "yes", "no"))


def _by_hand(table: pd.DataFrame) -> Any:
    """With no step that the table does not need, so without a ColumnTransformer for numbers alone."""
    numbers, words = (list(table.filter(regex=f"^{start}")) for start in "nc")
    steps = [SimpleImputer(strategy="median"), StandardScaler()]
    if words:
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        steps = [make_column_transformer((make_pipeline(*steps), numbers), (one_hot, words))]
    return make_pipeline(*steps, LogisticRegression()).fit(table.drop(columns="y"), table.y)


def _exported(folder: Path, table: pd.DataFrame) -> Any:
    table.to_csv(folder / "rows.csv", index=False)
    spec = {"datasets": {"d": {"path": "rows.csv", "target": "y"}}, "models": {"logistic_regression": {}}}
    (path := folder / "export.yaml").write_text(json.dumps(spec))
    reportgen.build(path, folder / "export", formats="json", jobs=1, cache=False)
    request = ExportRequest(folder / "model.joblib", all_rows=True)
    export_model(load_spec(path), folder / "export", request, lambda *_: None)
    return joblib.load(request.file)


def _one_row(folder: Path, numbers: int, categories: int) -> Row:
    table = _table(numbers, categories)
    models, features = (_exported(folder, table), _by_hand(table)), table.drop(columns="y")
    agree = np.allclose(*(model.predict_proba(features) for model in models), atol=1e-6)
    row = pd.DataFrame(features.head(1).to_dict("records"))
    times = [[cpu_seconds(partial(model.predict, row))[0] for model in models] for _ in range(TURNS)]
    ours, theirs = 1000 * np.min(times, axis=0)
    work = f"an exported logistic regression, one row of {numbers} numbers and {categories} categories"
    peer, condition = "a pipeline written by hand", ("the same scores", agree)
    return Row(work, peer, ours, theirs, at_most=1.5, unit="ms", condition=condition)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(speed_table(rows(Path(scratch))))
