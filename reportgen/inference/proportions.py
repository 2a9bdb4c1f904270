"""Wilson's score interval, and the metrics that can be read as a proportion."""

import math

import numpy as np
from scipy import special

from reportgen.inference.case import Case
from reportgen.inference.interval import Interval, NoneValidError, critical
from reportgen.metrics.arrays import Array
from reportgen.metrics.counts import Counts, Share


def wilson(successes: float, n: float, confidence: float) -> tuple[float, float]:
    """The interval of a proportion. Without trials it is the whole range."""
    return score_bounds(successes / n, n, critical(confidence)) if n > 0 else (0.0, 1.0)


def score_bounds(share: float, n: float, z: float) -> tuple[float, float]:
    centre = share * n + z * z / 2
    reach = z * math.sqrt(max(n * share * (1 - share), 0) + z * z / 4)
    low, high = (centre - reach) / (n + z * z), (centre + reach) / (n + z * z)
    return (max(low, 0.0) if share > 0 else 0.0), (min(high, 1.0) if share < 1 else 1.0)


def is_share(case: Case) -> bool:
    return case.metric.definition.reads == "counts" and isinstance(
        case.metric.apply(case.sample.counts), Share
    )


def trials(case: Case) -> Array | None:
    """Which entries stand in a share's denominator; None for all of them."""
    sample = case.sample
    if not sample.task.has_threshold:
        return None
    cells = Counts.binary(*np.eye(4))
    counted = case.metric.apply(cells).total > 0
    if counted.all():
        return None
    return np.asarray(counted[2 * (sample.require_predicted() != sample.positive) + ~sample.is_positive])


def share_interval(case: Case) -> Interval:
    z = critical(case.design.confidence)
    return Interval(*score_bounds(case.value, case.worth(trials(case)), z), "Wilson")


def all_rows_interval(case: Case) -> Interval:
    """The value read as a share of all rows, as even a correlation is when the classes are many."""
    low, high = score_bounds(max(case.value, 0), case.worth(), critical(case.design.confidence))
    return Interval(low, high, "Wilson")


def f1_interval(case: Case) -> Interval:
    """F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a proportion."""
    sample = case.sample
    rows = case.worth(sample.is_positive | (sample.predicted == sample.positive))
    low, high = score_bounds(case.value / (2 - case.value), rows, critical(case.design.confidence))
    return Interval(2 * low / (1 + low), 2 * high / (1 + high), "Wilson on Jaccard")


def median_interval(case: Case) -> Interval:
    """The errors between which the median lies, by the binomial law of how many fall below it.

    Weighted rows count as their effective number (Woodruff).
    """
    sample = case.sample
    count = round(case.worth())
    if 0.5**count > case.design.tail:
        raise NoneValidError("too few independent rows to bound a median")
    below = math.floor(special.bdtrik(case.design.tail, count, 0.5)) + 1
    shares = [(below - 0.5) / count, 1 - (below - 0.5) / count]
    low, high = np.quantile(np.abs(sample.errors), shares, method="inverted_cdf", weights=sample.weights)
    return Interval(float(low), float(high), "order statistics")
