"""predictions.csv: a line for each held-out prediction, from which anyone can recompute the metrics."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from reportgen.evaluate.evaluation import Evaluation
from reportgen.predictions import ModelPredictions, Predictions
from reportgen.results import PREDICTION_COLUMNS

CELLS_AT_ONCE = 1_000_000

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def predictions_csv(evaluations: Sequence[Evaluation]) -> Iterator[bytes]:
    """The file in pieces, since it can be far larger than the data."""
    columns = list[str](PREDICTION_COLUMNS)
    for dataset in (evaluation.dataset for evaluation in evaluations):
        columns += dataset.task.score_columns(dataset.labels) + ["weight"] * (dataset.weights is not None)
    columns += ["run"] * any(model.runs for evaluation in evaluations for model in evaluation.models)
    header = list(dict.fromkeys(columns))
    yield _csv(pd.DataFrame(columns=header), header=True)
    for evaluation in evaluations:
        for model in evaluation.models:
            for name, run in (model.runs or {"": model}).items():
                for piece in _pieces(evaluation, run, max(CELLS_AT_ONCE // len(header), 1)):
                    yield _csv(piece.assign(run=escape_formula(name)).reindex(columns=header), header=False)


def escape_formula(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text


def _csv(frame: pd.DataFrame, *, header: bool) -> bytes:
    return frame.to_csv(index=False, header=header, lineterminator="\n").encode()


def _pieces(evaluation: Evaluation, model: ModelPredictions, lines: int) -> Iterator[pd.DataFrame]:
    dataset, folds = evaluation.dataset, evaluation.split.folds
    output = Predictions.joined([fold.test for fold in model.folds])
    sizes = [len(fold.test) for fold in folds]
    repeats = np.repeat([fold.repeat + 1 for fold in folds], sizes)
    numbers = np.repeat([fold.number + 1 for fold in folds], sizes)
    task, labels = (
        dataset.task,
        [escape_formula(label) for label in (*dataset.labels, *dataset.unknown_labels)],
    )
    for start in range(0, len(output.rows), lines):
        part = slice(start, start + lines)
        rows = output.rows[part]
        columns = {
            "dataset": escape_formula(dataset.name),
            "model": escape_formula(model.name),
            "repeat": repeats[part],
            "fold": numbers[part],
            "row": dataset.row_numbers[rows],
            "truth": task.decode(dataset.truth[rows], labels),
        }
        if output.predicted is not None:
            columns["prediction"] = task.decode(output.predicted[part], labels)
        if output.scores is not None:
            scores = model.own_unit(output.scores[part].astype(np.float64)).reshape(len(rows), -1)
            columns |= dict(zip(task.score_columns(dataset.labels), scores.T, strict=True))
        if dataset.weights is not None:
            columns["weight"] = dataset.weights[rows]
        yield pd.DataFrame(columns)
