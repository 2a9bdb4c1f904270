"""The text of a starter spec."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import numpy as np

from reportgen.data import Dataset
from reportgen.errors import printable
from reportgen.scaffold.survey import Survey

_PLAIN = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*")
_RESERVED = frozenset({"null", "true", "false", "none"})
_COMMENT_COLUMN = 32
_FEW_ROWS = 30
_SMALL_ROWS = 2_000
_LARGE_ROWS = 20_000
_RARE_SHARE = 0.2


def draft(survey: Survey, path: str) -> str:
    name = PurePosixPath(path).name.split(".")[0].strip() or "data"
    title = f"Predicting {survey.dataset.target} in {name}"
    lines = [
        "# Run `reportgen build` on this file; `reportgen check` shows the plan without fitting anything.",
        f"title: {_quoted(title)}",
        "",
        "datasets:",
        f"  {_quoted(name)}:",
        f"    path: {_quoted(path)}",
        *_target(survey.dataset),
        *_roles(survey),
        *_columns(survey),
        "",
        "split:",
        *_split(survey),
        "",
        _line("models:", "`reportgen list models` shows the others; a baseline is added"),
        *_models(survey.dataset),
        "",
        _metrics(survey.dataset),
    ]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    """A YAML scalar that reads back as this very text."""
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else _escaped(text)


def _escaped(text: str) -> str:
    chars = (char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08x}" for char in text)
    return f'"{"".join(chars)}"'


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_quoted, texts))}]"


def _line(code: str, comment: str) -> str:
    return f"{code:<{_COMMENT_COLUMN - 2}}  # {' '.join(printable(comment).split())}"


def _target(dataset: Dataset) -> Iterator[str]:
    yield f"    target: {_quoted(dataset.target)}"
    if dataset.task == "regression":
        yield _line("    task: regression", f"from {dataset.truth.min():.6g} to {dataset.truth.max():.6g}")
    elif dataset.positive is None:
        are_numbers = all(re.fullmatch(r"-?\d+", label) for label in dataset.labels)
        doubt = "; if they are amounts, write regression" if are_numbers else ""
        yield _line("    task: multiclass", f"{len(dataset.labels)} classes{doubt}")
    else:
        yield "    task: binary"
        share = np.mean(dataset.truth == dataset.positive)
        positive = _quoted(dataset.labels[dataset.positive])
        yield _line(f"    positive: {positive}", f"the class to find: {share:.1%} of the rows")


def _roles(survey: Survey) -> Iterator[str]:
    if survey.id:
        yield _line(f"    id: {_quoted(survey.id)}", "names the rows, so it is no feature")
    hint = "if rows of one subject must stay on one side of the split"
    if survey.group:
        yield _line(f"    # group: {_quoted(survey.group)}", hint)
    elif survey.id and survey.group_pattern:
        yield _line(f"    # group: {{column: {_quoted(survey.id)}, pattern: '{survey.group_pattern}'}}", hint)
    if survey.date and survey.is_in_time_order:
        yield _line(f"    time: {_quoted(survey.date)}", "the rows are in this order")
    elif survey.date:
        yield _line(
            f"    # time: {_quoted(survey.date)}", "with `strategy: time`, to test on the latest rows"
        )


def _columns(survey: Survey) -> Iterator[str]:
    if survey.missing:
        yield _line("    missing:", "words among numbers; check that they mean a gap")
        yield from (f"      {_quoted(name)}: {_list(markers)}" for name, markers in survey.missing.items())
    if survey.categorical:
        yield _line(f"    categorical: {_list(survey.categorical)}", "a few numbers mixed with words")
    if survey.unreadable:
        yield _line("    drop:", "these need a look before they can be features")
        yield from (_line(f"      - {_quoted(name)}", problem) for name, problem in survey.unreadable.items())
    else:
        yield _line("    # drop: []", "columns that are not known when a prediction is made")
    dataset = survey.dataset
    categories = (name for name, kind in dataset.kinds.items() if kind == "categorical")
    if example := next((name for name in categories if dataset.features[name].nunique() <= 6), None):
        yield _line(f"    # slices: {_list([example])}", "report the metrics for each of its values")


def _split(survey: Survey) -> Iterator[str]:
    rows = len(survey.dataset)
    if survey.is_in_time_order:
        yield _line("  strategy: time", "learn from the past, test on the latest rows")
        yield "  test: 0.2"
    elif rows < _SMALL_ROWS:
        yield _line("  strategy: kfold", f"{rows:,} rows are few, so each is tested once")
        yield f"  folds: {min(5, rows)}"
    else:
        yield _line("  strategy: holdout", f"{rows:,} rows leave enough for one test set")
        yield "  test: 0.2"
        if rows >= _LARGE_ROWS:
            yield _line("  validation: 0.2", "chooses from the grids")


def _models(dataset: Dataset) -> Iterator[str]:
    linear = ("ridge", "alpha") if dataset.task == "regression" else ("logistic_regression", "C")
    grids = {linear[0]: f"{{{linear[1]}: [0.1, 1, 10]}}"}
    if "text" in dataset.kinds.values() and len(dataset) >= _SMALL_ROWS:
        grids["decision_tree"] = "{max_depth: [5, 20]}"
    elif len(dataset) >= _LARGE_ROWS and len(dataset.labels) <= 10:
        grids["gradient_boosting"] = "{max_leaf_nodes: [15, 31]}"
    else:
        grids["random_forest"] = "{min_samples_leaf: [1, 5]}"
    rarest = np.sort(np.bincount(dataset.truth))[-2] if dataset.labels else len(dataset)
    for name, grid in grids.items():
        if len(dataset) < _FEW_ROWS or rarest < 10:
            yield _line(f"  {name}: {{}}", "too few rows to tune on")
            continue
        yield f"  {name}:"
        if name == "random_forest":
            yield "    params: {n_estimators: 50}"
        yield f"    grid: {grid}"


def _metrics(dataset: Dataset) -> str:
    reason = "the first ranks the models"
    if dataset.task == "regression":
        return _line("metrics: [rmse, mae, r2]", reason)
    shares = np.bincount(dataset.truth) / len(dataset)
    if dataset.positive is None:
        is_even = shares.min() * 2 > shares.max()
        return _line(
            f"metrics: [{'accuracy, f1_macro' if is_even else 'f1_macro, balanced_accuracy, accuracy'}]",
            reason,
        )
    if shares[dataset.positive] < _RARE_SHARE:
        reason += "; with so few positives, accuracy would flatter"
        return _line("metrics: [average_precision, roc_auc, precision, recall, f1]", reason)
    return _line("metrics: [roc_auc, accuracy, precision, recall, f1]", reason)
