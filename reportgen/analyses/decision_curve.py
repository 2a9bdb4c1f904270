"""The net benefit of acting on the probabilities, against treating all or none (Vickers and Elkin, 2006)."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from pydantic import Field

from reportgen.analyses.definition import ModelContext, Options, analysis
from reportgen.records import Record, nan_to_none

STEPS = 50
_TABLE_STEPS = (5, 10, 20, 30, 40)
# Unless the spec says otherwise, the curve ends at the first of these that has some times the usual odds.
_ENDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1)
_TIMES_THE_ODDS = 4
_COMMON = 0.4


class DecisionCurveOptions(Options):
    shorthand = "up_to"

    up_to: float | None = Field(None, gt=0, le=1)
    """The highest probability from which anyone would act. Default: it follows the share of positives."""


class DecisionCurve(Record):
    """Each list follows `thresholds`. Treating no row has a net benefit of 0."""

    thresholds: list[float]
    net_benefit: list[float]
    low: list[float | None]
    high: list[float | None]
    treat_all: list[float]
    avoided: list[float]
    """The gain over treating all, as needless treatments avoided per row."""
    avoided_low: list[float | None]
    avoided_high: list[float | None]
    is_ahead: list[bool]
    """Whether the paired intervals put the model above both treating all and treating none."""
    tabulated: list[float] = []
    """The thresholds for a table: a few round ones, and those of the spec's `net_benefit` metrics."""

    def spans_ahead(self) -> list[tuple[float, float]]:
        places = groupby(range(len(self.thresholds)), self.is_ahead.__getitem__)
        runs = [list(run) for is_ahead, run in places if is_ahead]
        return [(self.thresholds[run[0]], self.thresholds[run[-1]]) for run in runs]


def _rows(curve: DecisionCurve) -> Iterator[dict[str, Any]]:
    columns = curve.model_dump(exclude={"tabulated"})
    columns = {"threshold": columns.pop("thresholds"), **columns}
    return (dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True))


@analysis(
    DecisionCurve,
    title="Decision curve",
    needs=("binary", "probabilities", "both_classes"),
    key="decision_curve",
    options=DecisionCurveOptions,
    table=_rows,
    summary=lambda curve: {
        "ahead": ", ".join(f"{a:g} to {b:g}" for a, b in curve.spans_ahead()) or "nowhere"
    },
)
def decision_curve(model: ModelContext, options: DecisionCurveOptions) -> DecisionCurve:
    """Net benefit against treating all and none: true, or the highest threshold to draw."""
    from reportgen.inference.cells import Cells, by_outcome

    sample = model.sample
    prevalence = float(sample.class_weights[sample.positive] / sample.total_weight)
    stated = [
        each.parameters["at"]
        for each in model.metrics
        if each.definition.name == "net_benefit" and "at" in each.parameters
    ]
    usual = _TIMES_THE_ODDS * prevalence / (1 + (_TIMES_THE_ODDS - 1) * prevalence)
    # Hardly anyone waits for better than even odds before acting on the rarer outcome.
    wanted = max([min(usual, 0.5) if prevalence < _COMMON else usual, *stated])
    end = options.up_to or next(each for each in _ENDS if each >= min(wanted, 1))
    steps = [float(f"{end * step / STEPS:.10g}") for step in range(1, STEPS + 1)]
    thresholds = np.array([each for each in sorted({*steps, *stated}) if 0 < each < 1])
    tabulated = {*(steps[step - 1] for step in _TABLE_STEPS), *stated}
    odds = thresholds / (1 - thresholds)

    levels = np.searchsorted(thresholds, sample.require_scores(), side="right")
    cells = Cells(levels, len(thresholds) + 1, sample.is_positive, sample.weights, model.design)
    treated = 1.0 * (np.arange(cells.count) > np.arange(len(thresholds))[:, None])
    over_none = cells.means(by_outcome(treated, -odds, 1), -odds, 1)
    over_all = cells.means(by_outcome(1 - treated, odds, -1), -1, odds)
    return DecisionCurve(
        thresholds=thresholds.tolist(),
        net_benefit=over_none.value.tolist(),
        low=nan_to_none(over_none.low),
        high=nan_to_none(over_none.high),
        treat_all=(prevalence - (1 - prevalence) * odds).tolist(),
        avoided=(over_all.value / odds).tolist(),
        avoided_low=nan_to_none(over_all.low / odds),
        avoided_high=nan_to_none(over_all.high / odds),
        tabulated=[each for each in thresholds.tolist() if each in tabulated],
        is_ahead=((over_none.low > 0) & (over_all.low > 0)).tolist(),
    )
