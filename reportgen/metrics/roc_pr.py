"""ROC and precision-recall curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.metrics.ranking import Ranking, increments

_GRID_POINTS = 10_001


@dataclass(frozen=True, eq=False)
class Curve:
    """A point for each threshold, from infinity (no row is positive) down to the lowest score.

    ROC points are joined by straight lines. With `steps`, as for precision against recall, `y[i]` holds
    from `x[i - 1]` to `x[i]`. The area so drawn is the ROC AUC, or the average precision.
    """

    x: Array
    y: Array
    thresholds: Array
    steps: bool = False

    @property
    def area(self) -> float:
        heights = self.y[1:] if self.steps else (self.y[1:] + self.y[:-1]) / 2
        return float((np.diff(self.x) * heights).sum())

    def take(self, points: Array) -> "Curve":
        return Curve(self.x[points], self.y[points], self.thresholds[points], self.steps)


def roc_of(ranking: Ranking) -> Curve | None:
    """Recall against false positive rate; None without both classes."""
    if ranking.positives <= 0 or ranking.negatives <= 0:
        return None
    x, y = _from_zero(ranking.fp, ranking.negatives), _from_zero(ranking.tp, ranking.positives)
    return Curve(x, y, np.append(np.inf, ranking.thresholds))


def pr_of(ranking: Ranking) -> Curve | None:
    """Precision against recall; None without positives."""
    if ranking.positives <= 0:
        return None
    precision = _from_zero(ranking.tp, ranking.tp + ranking.fp)
    precision[0] = precision[1]
    recall = _from_zero(ranking.tp, ranking.positives)
    return Curve(recall, precision, np.append(np.inf, ranking.thresholds), steps=True)


def mean_curve(curves: Sequence[Curve]) -> Curve:
    """The mean height of some curves of one kind, on a grid fine enough to keep their mean area."""
    x, steps = np.linspace(0, 1, _GRID_POINTS), curves[0].steps
    y = np.zeros(_GRID_POINTS)
    middles = (x - x[1] / 2).clip(min=x[1] / 2)
    for each in curves:
        y += each.y[np.searchsorted(each.x, middles)] if steps else np.interp(x, each.x, each.y)
    y /= len(curves)
    if not steps:
        x, y = np.append(0, x), np.append(0, y)
    return Curve(x, y, np.full(len(x), np.nan), steps)


def thin(curve: Curve, most_points: int) -> Curve:
    """Downsample to at most `most_points` points, keeping the ends and very nearly the area."""
    return _thin_steps(curve, most_points) if curve.steps else _thin_lines(curve, most_points)


def _thin_lines(curve: Curve, most_points: int) -> Curve:
    curve = curve.take(np.append(True, np.diff(curve.x) + np.diff(curve.y) > 0))
    dx, dy = np.diff(curve.x), np.diff(curve.y)
    before, after = dx[:-1] * dy[1:], dy[:-1] * dx[1:]
    bends = np.abs(before - after) > 1e-9 * (before + after)
    curve = curve.take(np.concatenate([[True], bends, [True]]))
    if len(curve.x) <= most_points:
        return curve
    return curve.take(spread_along(curve.x + curve.y, most_points))


def _thin_steps(curve: Curve, most_points: int) -> Curve:
    curve = curve.take(np.append(True, np.diff(curve.x) > 0))
    curve = curve.take(np.concatenate([[True], curve.y[1:-1] != curve.y[2:], [True]]))
    if len(curve.x) > most_points:
        # A merged step takes the mean height of those it replaces, which keeps the area exact.
        kept = spread_along(curve.x, most_points)
        areas = np.cumsum(increments(curve.x) * curve.y)[kept]
        curve = curve.take(kept)
        curve.y[1:] = np.clip(np.diff(areas) / np.diff(curve.x), 0, 1)
    curve.y[0] = curve.y[1]
    return curve


def spread_along(progress: Array, most_points: int) -> Array:
    """Indices evenly spaced along an increasing quantity, including both ends of any large jump."""

    def around(marks: int) -> Array:
        targets = np.linspace(progress[0], progress[-1], max(marks, 2))
        after = np.searchsorted(progress, targets).clip(max=len(progress) - 1)
        before = (after - 1).clip(min=0)
        jumps = progress[after] - progress[before] > (targets[1] - targets[0]) / 2
        return np.unique(np.concatenate([after, before[jumps], [len(progress) - 1]]))

    marks = most_points
    while len(kept := around(marks)) > most_points and marks > 2:
        marks = marks * 9 // 10
    return kept


def _from_zero(counts: Array, totals: Array) -> Array:
    rates = np.zeros(len(counts) + 1)
    np.divide(counts, totals, out=rates[1:])
    return rates
