"""ROC and PR curves whose drawn area is the reported one, and the ranges in which each model leads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np

from reportgen import results
from reportgen.inference import Design, pr_band, roc_band
from reportgen.metrics.arrays import Array
from reportgen.metrics.curves import Curve, mean_curve, pr_of, roc_of, thin
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.sample import Sample

POINTS = 160
MINOR_POINTS = 48
MOST_FOLD_CURVES = 10
MOST_CLASS_CURVES = 12
# A pixel is coarser than this, and further digits would only swell the file and its diffs.
DECIMALS = 5
LEAD_EDGES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)

Drawer = Callable[[Ranking], Curve | None]


def curves(pooled: Sample, folds: Sequence[Sample], design: Design | None = None) -> results.Curves | None:
    """The mean of the folds' curves; or the pooled rows' where some fold has none, as for the metrics."""
    if pooled.scores is None:
        return None
    by_fold = [list(_rankings(fold).values()) for fold in folds]
    drawn = _curves(pooled, by_fold) or _curves(pooled, [list(_rankings(pooled).values())])
    if drawn and design and design.scheme != "folds" and pooled.task.has_threshold:
        roc = drawn.roc.model_copy(update={"band": _band(roc_band(pooled, design))})
        pr = drawn.pr.model_copy(update={"band": _band(pr_band(pooled, design))})
        return drawn.model_copy(update={"roc": roc, "pr": pr})
    return drawn


def class_curves(pooled: Sample) -> dict[str, results.Curves]:
    """The commonest classes, each against the rest, over the pooled rows."""
    if not pooled.task.scores_each_class or pooled.scores is None:
        return {}
    commonest = np.argsort(-pooled.class_weights, kind="stable")[:MOST_CLASS_CURVES]
    found = {}
    for code, ranking in pooled.class_rankings.items():
        if code in commonest and (roc := roc_of(ranking)) and (pr := pr_of(ranking)):
            found[pooled.labels[code]] = results.Curves(
                roc=_stored(roc, MINOR_POINTS),
                pr=_stored(pr, MINOR_POINTS),
                prevalence=pooled.class_weights[code] / pooled.total_weight,
            )
    return found


def leads(rocs: Mapping[str, results.Curve]) -> list[results.Lead]:
    """For each range of false positive rates, the model with the highest mean recall there."""
    if len(rocs) < 2:
        return []
    ranges = [(_highest(rocs, low, high), low, high) for low, high in pairwise(LEAD_EDGES)]
    runs = [list(run) for _, run in groupby(ranges, key=lambda entry: entry[0])]
    return [results.Lead(model=run[0][0], fpr_from=run[0][1], fpr_to=run[-1][2]) for run in runs]


def _highest(rocs: Mapping[str, results.Curve], low: float, high: float) -> str | None:
    rates = np.linspace(low, high, 201)[1::2]
    recalls = {name: round(float(np.interp(rates, roc.x, roc.y).mean()), 3) for name, roc in rocs.items()}
    best = [name for name, recall in recalls.items() if recall == max(recalls.values())]
    return best[0] if len(best) == 1 else None


def _rankings(sample: Sample) -> dict[int, Ranking]:
    if sample.total_weight <= 0:
        return {}
    return {0: sample.corners} if sample.task.has_threshold else sample.class_rankings


def _curves(pooled: Sample, by_fold: list[list[Ranking]]) -> results.Curves | None:
    roc, pr = _mean_over_folds(roc_of, by_fold), _mean_over_folds(pr_of, by_fold)
    if roc is None or pr is None:
        return None
    shares = pooled.class_weights / pooled.total_weight
    prevalence = shares[pooled.positive] if pooled.task.has_threshold else shares[shares > 0].mean()
    return results.Curves(roc=roc, pr=pr, prevalence=prevalence)


def _mean_over_folds(draw: Drawer, by_fold: list[list[Ranking]]) -> results.Curve | None:
    folds = [_mean(map(draw, rankings)) for rankings in by_fold]
    if (mean := _mean(folds)) is None:
        return None
    behind = [_line(fold, MINOR_POINTS) for fold in folds[:MOST_FOLD_CURVES] if fold and len(folds) > 1]
    return _stored(mean, POINTS).model_copy(update={"folds": behind})


def _mean(candidates: Iterable[Curve | None]) -> Curve | None:
    """None unless there are curves and every one of them exists."""
    listed = list(candidates)
    drawn = [curve for curve in listed if curve is not None]
    if not drawn or len(drawn) < len(listed):
        return None
    return drawn[0] if len(drawn) == 1 else mean_curve(drawn)


def _line(curve: Curve, points: int) -> results.Line:
    thinned = thin(curve, points)
    return results.Line(x=_coordinates(thinned.x), y=_coordinates(thinned.y))


def _stored(curve: Curve, points: int) -> results.Curve:
    line = _line(curve, points)
    return results.Curve(x=line.x, y=line.y, area=curve.area)


def _band(band: tuple[Array, Array, Array] | None) -> results.Band | None:
    if band is None:
        return None
    x, low, high = map(_coordinates, band)
    return results.Band(x=x, low=low, high=high)


def _coordinates(values: Array) -> list[float]:
    return [float(value) for value in values.round(DECIMALS)]
