"""What each of some thresholds would select, find and get wrong."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, FiniteFloat

from reportgen.analyses.definition import ModelContext, Options, analysis
from reportgen.analyses.sweep import estimates_at, rounded_scores
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.definition import Metric
from reportgen.records import Estimate, Record, estimate_rows

RATES = ("selection_rate", "recall", "precision", "fpr")
_PROGRESS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_NEAR = 0.04


class CutoffsOptions(Options):
    shorthand = "at"

    at: list[FiniteFloat] = Field([], max_length=30)
    """The thresholds, in the score's own unit. Default: about eight, spread along the ROC curve."""


class Cutoff(Record):
    threshold: float
    """In the score's own unit."""
    metrics: dict[str, Estimate]


class Cutoffs(Record):
    """From the strictest threshold on. The model's own is among them."""

    cuts: list[Cutoff]
    titles: dict[str, str]
    """Of each metric, by name."""


def _rows(record: Cutoffs) -> Iterator[dict[str, Any]]:
    return ({"threshold": cut.threshold, **row} for cut in record.cuts for row in estimate_rows(cut.metrics))


def _summary(record: Cutoffs) -> dict[str, str]:
    """The middle one stands for the table, or every small shift of the scores would fill the diff."""
    middle = record.cuts[len(record.cuts) // 2]
    values = ((name, each.value) for name, each in middle.metrics.items() if each.value is not None)
    return {"middle": f"at {middle.threshold:g}: " + ", ".join(f"{name} {x:.3f}" for name, x in values)}


@analysis(
    Cutoffs,
    title="Cut-offs",
    needs=("binary", "scores", "both_classes"),
    key="cutoffs",
    options=CutoffsOptions,
    table=_rows,
    summary=_summary,
)
def cutoffs(model: ModelContext, options: CutoffsOptions) -> Cutoffs:
    """A table of what other thresholds would do: true, or a list of them."""
    own_unit, ranking = model.predictions.own_unit, model.sample.ranking
    thresholds = [own_unit(each) for each in options.at]
    if not thresholds:
        progress = (ranking.tp / ranking.positives + ranking.fp / ranking.negatives) / 2
        own = (
            -1 if model.threshold is None else progress[ranking.thresholds >= model.threshold].max(initial=0)
        )
        steps = [step for step in _PROGRESS if abs(step - own) > _NEAR]
        scores = ranking.thresholds[np.searchsorted(progress, steps)].tolist()
        # Two digits are easier to read, unless they merge thresholds.
        thresholds = rounded_scores(model.sample, scores, digits=2)
        if len(set(thresholds)) < len(set(scores)):
            thresholds = rounded_scores(model.sample, scores, digits=4)
    thresholds += [] if model.threshold is None else [model.threshold]
    metrics = _metrics(model)
    cuts = [
        Cutoff(threshold=own_unit(each), metrics=estimates_at(model, metrics, each))
        for each in sorted(set(thresholds), reverse=True)
    ]
    return Cutoffs(cuts=cuts, titles={each.name: each.title(model.sample.task) for each in metrics})


def _metrics(model: ModelContext) -> list[Metric]:
    """The rates, then those that chose the threshold, or else the spec's costs."""
    own = model.predictions.threshold_metrics or [m for m in model.metrics if m.definition.name == "cost"]
    added = {each.name: each for each in own if each.definition.name not in RATES}
    return list(({name: make_metric(name) for name in RATES} | added).values())
