"""Precision, recall and F1 as the threshold moves."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.sample import Sample
from reportgen.metrics.thresholds import threshold_counts
from reportgen.records import Record, nan_to_none

STEPS = 50


class ThresholdSweep(Record):
    """Unweighted counts at each of some rising thresholds in the score's unit, the model's own among them."""

    thresholds: list[float]
    tp: list[int]
    fp: list[int]
    positives: int
    negatives: int
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]


@analysis(ThresholdSweep, title="Threshold trade-off", needs=("binary", "scores"), verified=False)
def sweep(model: ModelContext) -> ThresholdSweep | None:
    sample = model.sample
    if sample.total_weight <= 0:
        return None
    thresholds = _thresholds(sample, model.threshold)
    tp, fp, positives = _counts_at(sample, thresholds)
    rows = (tp, fp) if sample.weights is None else _counts_at(replace(sample, weights=None), thresholds)[:2]
    positive_rows = int(sample.is_positive.sum())
    if model.predictions.direction == "lower":
        thresholds, tp, fp, rows = 0.0 - thresholds[::-1], tp[::-1], fp[::-1], (rows[0][::-1], rows[1][::-1])
    return ThresholdSweep(
        thresholds=thresholds.tolist(),
        tp=rows[0].tolist(),
        fp=rows[1].tolist(),
        positives=positive_rows,
        negatives=len(sample) - positive_rows,
        precision=nan_to_none(divide(tp, tp + fp).round(6)),
        recall=nan_to_none(divide(tp, positives).round(6)),
        f1=nan_to_none(divide(2 * tp, tp + fp + positives).round(6)),
    )


def _thresholds(sample: Sample, own: float | None) -> Array:
    """Round numbers, at even steps of the score and at even steps of its rank, which suits skewed scores."""
    distinct = sample.ranking.thresholds.astype(np.float64)
    low, high = (0.0, 1.0) if sample.probabilities else (distinct[-1], distinct[0])
    by_rank = distinct[np.linspace(0, len(distinct) - 1, STEPS + 1).astype(np.intp)]
    # Scores that lie close together, far from zero, need more digits to be told apart.
    digits = 3 + max(0, int(math.log10(max(abs(low), abs(high)) / (high - low)))) if high > low else 3
    steps = [float(f"{step:.{min(digits, 10)}g}") for step in (*np.linspace(low, high, STEPS + 1), *by_rank)]
    return np.unique(steps if own is None else [*steps, own])


def _counts_at(sample: Sample, thresholds: Array) -> tuple[Array, Array, float]:
    """The positives and the negatives that score at least each threshold, and all positives."""
    table = threshold_counts(sample)
    rising = table.thresholds[::-1].astype(np.float64)
    levels = len(rising) - np.searchsorted(rising, thresholds)
    tp, fp = (np.where(levels > 0, counts[levels - 1], 0) for counts in (table.tp, table.fp))
    return tp, fp, float(table.tp[-1])
