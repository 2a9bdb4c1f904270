"""The figure of every model's interval on each metric."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen.render.context import (
    ViewContext,
    direction,
    picture_key,
)
from reportgen.render.parts import Column, Table

_PLOTTED_METRICS = 3


def interval_plot(context: ViewContext) -> Iterator[Table]:
    """The intervals of the secondary metrics. The leaderboard plots those of the primary one."""
    infos = context.dataset.metrics
    by_metric = {metric: [model.metrics[metric] for _, model in context.ranked] for metric in list(infos)[1:]}
    drawn = [metric for metric, estimates in by_metric.items() if any(e.low is not None for e in estimates)]
    del drawn[_PLOTTED_METRICS:]
    room = 360 if context.longest_name <= 20 else 290
    scales = {metric: context.scale(metric, room // len(drawn) - 14) for metric in drawn}
    if not scales or sum(model.kind != "baseline" for _, model in context.ranked) < 2:
        return
    columns = [
        Column(infos[metric].title, "picture", direction(infos[metric]), s.ends)
        for metric, s in scales.items()
    ]
    rows = [
        [
            context.model_cell(name),
            *(context.interval_cell(name, metric, scale) for metric, scale in scales.items()),
        ]
        for name, _ in context.ranked
    ]
    key = dict.fromkeys(
        text for metric, scale in scales.items() for text in picture_key(by_metric[metric], scale)
    )
    reading = " ".join([f"Each marker is a value and each line its {context.level} interval.", *key])
    yield Table("Intervals", reading, [Column("Model"), *columns], rows, style="diagram pictures")
