"""Where a model does well or badly: by part of the data, by slice and by feature."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reportgen.render import marks
from reportgen.render.palette import Pen
from reportgen.render.parts import Cell, Column, Notes, Table
from reportgen.render.sections.view import (
    MOST_METRIC_COLUMNS,
    View,
    approximation,
    count_cell,
    estimate_cell,
    in_even_groups,
    value_cell,
)
from reportgen.results import MetricInfo, ModelResult, Slice, Spread
from reportgen.text.english import in_prose
from reportgen.text.numbers import format_p_value, format_value

MOST_SLICES = 16
MOST_FEATURES = 12
_SLICE_METRICS = 3


def parts_tables(view: View, model: ModelResult) -> Iterator[Table]:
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
    for metrics in in_even_groups(list(view.dataset.metrics), MOST_METRIC_COLUMNS):
        infos = {metric: view.dataset.metrics[metric] for metric in metrics}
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
        columns = [Column("Rows"), *map(view.metric_column, metrics)]
        yield Table(
            "Scores by part", " ".join([*reading, view.scope([model])]), columns, rows, style="unsorted"
        )


def _spread_cell(spread: Spread | None, info: MetricInfo) -> Cell:
    if spread is None:
        return value_cell(None, info)
    return Cell(format_value(spread.mean, info), f"± {format_value(spread.std, info, spread.mean)}")


def slice_table(view: View, model: ModelResult, pen: Pen, column: str, slices: Mapping[str, Slice]) -> Table:
    dataset, notes = view.dataset, Notes()
    shown = list(slices)
    if len(shown) > MOST_SLICES:
        shown.sort(key=lambda value: (1 if (p := slices[value].p_value) is None else p, -slices[value].rows))
        del shown[MOST_SLICES:]
    metrics = [name for name in dataset.metrics if all(name in slices[value].metrics for value in shown)]
    metrics.sort(key=lambda name: model.metrics[name].value is None)
    del metrics[_SLICE_METRICS:]
    overall = model.metrics[metrics[0]].value
    firsts = [slices[value].metrics[metrics[0]] for value in shown]
    scale = marks.Scale.around([overall, *(x for e in firsts for x in (e.value, e.low, e.high))], 70)
    rows = []
    for value, first in zip(shown, firsts, strict=True):
        part = slices[value]
        cells = [estimate_cell(part.metrics[name], dataset.metrics[name], notes) for name in metrics]
        cells.insert(1, Cell(mark=marks.interval(scale, pen, first.value, (first.low, first.high), overall)))
        p_value = Cell(format_p_value(part.p_value), order=part.p_value)
        rows.append([Cell(value), count_cell(part.rows), cells[0], cells[1], p_value, *cells[2:]])
    heads = [view.metric_column(name) for name in metrics]
    heads[1:1] = [Column("", "picture", ends=scale.ends), Column("p-value", "number")]
    reading = (
        f"Values over their {view.level} intervals."
        f"{approximation(firsts)} A small p-value (unadjusted) means worse than the other rows."
    )
    if len(shown) < len(slices):
        which = "largest" if slices[shown[0]].p_value is None else "weakest"
        reading += f" The {len(shown)} {which} of {len(slices):,} slices are shown; results.json has all."
    columns = [Column(column), Column("Rows", "number"), *heads]
    reading += f" {view.scope([model])}"
    key = ["The upright line is the value on all rows."]
    return Table(f"Slices by {column}", reading, columns, rows, notes.lines(), key=key)


def importance_table(view: View, model: ModelResult, pen: Pen) -> Table:
    shown = sorted(model.importance, key=lambda each: -each.worsening)[:MOST_FEATURES]
    like = shown[0].worsening
    ends = (each.worsening + side * each.std for each in shown for side in (-1, 1))
    scale = marks.Scale.around([0, *ends], 170)
    rows = [
        [
            Cell(each.column),
            value_cell(each.worsening, view.primary, like),
            Cell(format_value(each.std, view.primary, like), style="quiet", order=each.std),
            Cell(mark=marks.bar(scale, pen.colour, each.worsening, each.std)),
        ]
        for each in shown
    ]
    numbers = Column("Worsening", "number"), Column("Std. dev.", "number")
    reading = (
        f"How much {in_prose(view.primary.title)} worsens on the test rows when a column is shuffled. "
        "Columns that carry the same information hide each other, and none of this shows a cause."
    )
    if len(shown) < len(model.importance):
        reading += f" The first {len(shown)} of {len(model.importance):,} are shown."
    columns = [Column("Column"), *numbers, Column("", "picture", ends=scale.ends)]
    return Table("Permutation importance", reading, columns, rows)
