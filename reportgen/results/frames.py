"""Results as tidy DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from reportgen.errors import suggestion

if TYPE_CHECKING:
    from reportgen.results.document import Results
    from reportgen.results.model import Estimate, ModelResult

Rows = Iterator[dict[str, Any]]


def frame(results: Results, table: str) -> pd.DataFrame:
    if table not in _TABLES:
        raise ValueError(f'there is no table "{table}"; {suggestion(table, _TABLES)}')
    return pd.DataFrame(list(_TABLES[table](results)))


def _models(results: Results) -> Iterator[tuple[dict[str, str], ModelResult]]:
    for name, dataset in results.datasets.items():
        for model in dataset.ranking:
            yield {"dataset": name, "model": model}, dataset.models[model]


def _estimates(key: dict[str, Any], estimates: dict[str, Estimate]) -> Rows:
    for metric, estimate in estimates.items():
        yield {**key, "metric": metric, **estimate.model_dump(exclude={"folds"})}


def _leaderboard(results: Results) -> Rows:
    for key, model in _models(results):
        yield {**key, **{metric: estimate.value for metric, estimate in model.metrics.items()}}


def _metrics(results: Results) -> Rows:
    for key, model in _models(results):
        yield from _estimates(key, model.metrics)


def _tuning(results: Results) -> Rows:
    for key, model in _models(results):
        for trial in model.tuning:
            yield {**key, **trial.model_dump(exclude={"point"})}


def _classes(results: Results) -> Rows:
    for key, model in _models(results):
        for label, scores in model.classes.items():
            yield {**key, "label": label, **scores.model_dump()}


def _slices(results: Results) -> Rows:
    for key, model in _models(results):
        for column, slices in model.slices.items():
            for value, part in slices.items():
                yield from _estimates(
                    {**key, "column": column, "slice": value, "rows": part.rows}, part.metrics
                )


def _comparisons(results: Results) -> Rows:
    for name, dataset in results.datasets.items():
        yield from ({"dataset": name, **comparison.model_dump()} for comparison in dataset.comparisons)


def _findings(results: Results) -> Rows:
    for name, dataset in results.datasets.items():
        yield from ({"dataset": name, **finding.model_dump()} for finding in dataset.findings)


def _requirements(results: Results) -> Rows:
    yield from (requirement.model_dump() for requirement in results.requirements)


_TABLES: dict[str, Callable[[Results], Rows]] = {
    "leaderboard": _leaderboard,
    "metrics": _metrics,
    "tuning": _tuning,
    "comparisons": _comparisons,
    "classes": _classes,
    "slices": _slices,
    "findings": _findings,
    "requirements": _requirements,
}
