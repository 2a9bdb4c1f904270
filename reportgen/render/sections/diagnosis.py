"""A model's scores on the training, validation and test rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reportgen.render.context import (
    MOST_METRIC_COLUMNS,
    ViewContext,
    in_even_groups,
    value_cell,
)
from reportgen.render.parts import Cell, Column, Table
from reportgen.results import MetricInfo, ModelResult, Spread
from reportgen.text.numbers import format_value


def parts_tables(context: ViewContext, model: ModelResult) -> Iterator[Table]:
    """Training beside held-out scores, and the spread over seeds and repeats."""
    held_out = {name: estimate.value for name, estimate in model.metrics.items()}
    pooled = {
        name: estimate.pooled for name, estimate in model.metrics.items() if estimate.pooled is not None
    }
    if all(held_out[name] == value for name, value in pooled.items()):
        pooled = {}
    lines: dict[str, Mapping[str, float | None]] = {
        "Training": model.train_metrics,
        "Validation": model.validation_metrics,
        "Test": held_out,
        "Test, pooled": pooled,
    }
    lines = {title: values for title, values in lines.items() if values}
    spreads = {"seeds": model.seed_spread, "repeats": model.repeat_spread}
    if len(lines) == 1 and not any(spreads.values()):
        return
    reading = []
    if model.train_metrics:
        reading.append(
            "Poor training scores mean underfitting; far better ones than on test rows, overfitting."
        )
    if pooled:
        reading.append("The pooled value takes all folds’ predictions together.")
    if any(spreads.values()):
        reading.append("A spread is a mean over its standard deviation.")
    for metrics in in_even_groups(list(context.dataset.metrics), MOST_METRIC_COLUMNS):
        infos = {metric: context.dataset.metrics[metric] for metric in metrics}
        rows = [
            [
                Cell(title),
                *(value_cell(values.get(metric), info, held_out[metric]) for metric, info in infos.items()),
            ]
            for title, values in lines.items()
        ]
        for over, spread in spreads.items():
            if runs := max((len(each.values) for each in spread.values()), default=0):
                cells = (_spread_cell(spread.get(metric), info) for metric, info in infos.items())
                rows.append([Cell(f"Spread over {runs} {over}"), *cells])
        columns = [Column("Rows"), *map(context.metric_column, metrics)]
        yield Table(
            "Scores by part", " ".join([*reading, context.scope([model])]), columns, rows, style="unsorted"
        )


def _spread_cell(spread: Spread | None, info: MetricInfo) -> Cell:
    if spread is None:
        return value_cell(None, info)
    return Cell(format_value(spread.mean, info), f"± {format_value(spread.std, info, spread.mean)}")
