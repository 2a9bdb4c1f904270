"""A classifier's confusion matrix, per-class scores, threshold trade-off and calibration."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from reportgen.inference import Design, calibration_test, wilson
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.from_probabilities import reliability
from reportgen.metrics.per_class import confusion, per_class
from reportgen.metrics.sample import Sample
from reportgen.metrics.thresholds import threshold_counts
from reportgen.results import Calibration, CalibrationBin, ClassScores, OperatingPoint, ThresholdSweep

SWEEP_STEPS = 50


def confusion_cells(sample: Sample) -> dict[str, dict[str, int]]:
    if not sample.task.has_classes or sample.predicted is None:
        return {}
    matrix = confusion(sample)
    cells: dict[str, dict[str, int]] = {}
    for truth, predicted in np.argwhere(matrix):
        cells.setdefault(sample.labels[truth], {})[sample.labels[predicted]] = int(matrix[truth, predicted])
    return cells


def class_scores(sample: Sample) -> dict[str, ClassScores]:
    if not sample.task.has_classes:
        return {}
    support = np.bincount(sample.truth, minlength=len(sample.labels))
    rates = np.full((3, len(support)), np.nan)
    if sample.predicted is not None:
        table = per_class(sample)
        rates[:] = table.precision, table.recall, table.f1
    return {
        label: ClassScores(precision=precision, recall=recall, f1=f1, support=rows)
        for label, precision, recall, f1, rows in zip(
            sample.labels, *map(_defined, rates), support, strict=True
        )
    }


def operating_point(sample: Sample) -> OperatingPoint | None:
    if not sample.task.has_threshold or sample.predicted is None:
        return None
    return OperatingPoint(**{name: make_metric(name)(sample).value for name in OperatingPoint.model_fields})


def threshold_sweep(sample: Sample, own: float | None) -> ThresholdSweep | None:
    if not sample.task.has_threshold or sample.scores is None or sample.total_weight <= 0:
        return None
    thresholds = _thresholds(sample, own)
    tp, fp, positives = _admitted(sample, thresholds)
    rows = (tp, fp) if sample.weights is None else _admitted(replace(sample, weights=None), thresholds)[:2]
    positive_rows = int(sample.is_positive.sum())
    return ThresholdSweep(
        thresholds=thresholds.tolist(),
        tp=rows[0].tolist(),
        fp=rows[1].tolist(),
        positives=positive_rows,
        negatives=len(sample) - positive_rows,
        precision=_defined(divide(tp, tp + fp).round(6)),
        recall=_defined(divide(tp, positives).round(6)),
        f1=_defined(divide(2 * tp, tp + fp + positives).round(6)),
    )


def _thresholds(sample: Sample, own: float | None) -> Array:
    """Round numbers, at even steps of the score and at even steps of its rank, which suits skewed scores."""
    distinct = sample.ranking.thresholds.astype(np.float64)
    low, high = (0.0, 1.0) if sample.probabilities else (distinct[-1], distinct[0])
    by_rank = distinct[np.linspace(0, len(distinct) - 1, SWEEP_STEPS + 1).astype(np.intp)]
    # Scores that lie close together, far from zero, need more digits to be told apart.
    digits = 3 + max(0, int(math.log10(max(abs(low), abs(high)) / (high - low)))) if high > low else 3
    steps = [
        float(f"{step:.{min(digits, 10)}g}") for step in (*np.linspace(low, high, SWEEP_STEPS + 1), *by_rank)
    ]
    return np.unique(steps if own is None else [*steps, own])


def _admitted(sample: Sample, thresholds: Array) -> tuple[Array, Array, float]:
    """The positives and the negatives that score at least each threshold, and all positives."""
    table = threshold_counts(sample)
    rising = table.thresholds[::-1].astype(np.float64)
    levels = len(rising) - np.searchsorted(rising, thresholds)
    tp, fp = (np.where(levels > 0, counts[levels - 1], 0) for counts in (table.tp, table.fp))
    return tp, fp, float(table.tp[-1])


def calibration(sample: Sample, design: Design) -> Calibration | None:
    if sample.scores is None or not sample.probabilities or sample.total_weight <= 0:
        return None
    table = reliability(sample)
    # Repeats test each row several times, which adds no evidence.
    repeats = len(sample) / np.count_nonzero(np.bincount(design.rows))
    bins = []
    for predicted, observed, rows in zip(table.probability, table.observed, table.rows, strict=True):
        low, high = wilson(observed * rows / repeats, rows / repeats, design.confidence)
        bins.append(CalibrationBin(predicted=predicted, observed=observed, low=low, high=high, rows=rows))
    brier, ece = (make_metric(name)(sample).value for name in ("brier", "ece"))
    return Calibration(bins=bins, brier=brier, ece=ece, p_value=calibration_test(sample, design))


def _defined(values: Array) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
