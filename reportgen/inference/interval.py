"""The records that intervals and tests hand back, and the quantiles they share."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.metrics.arrays import Array


class NoneValidError(Exception):
    """No interval or test is valid here. The message says why, in the report's words."""


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    method: str
    approximate: bool = False
    p_value: float | None = None
    """For the interval of a difference: of the hypothesis that there is none."""

    def covering(self, other: "Interval") -> "Interval":
        """The outer bounds of both, and the larger p-value, under this one's name."""
        p_values = [each.p_value for each in (self, other) if each.p_value is not None]
        return replace(
            self,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            p_value=max(p_values, default=None),
        )

    def settled(self, value: float, floor: float, ceiling: float) -> "Interval":
        """Within the range, around the value, and of some width."""
        low, high = max(min(self.low, value), floor), min(max(self.high, value), ceiling)
        if not np.isfinite([low, high]).all():
            raise NoneValidError("the values are too large to bound")
        # results.json keeps ten digits, in which the ends must still differ.
        if high - low <= 2e-9 * abs(value):
            raise NoneValidError("the rows show no variation in it")
        return replace(self, low=float(low), high=float(high))


def critical(confidence: float, freedom: float = np.inf) -> float:
    """The two-sided critical value of Student's t, or of the normal distribution."""
    upper = (1 + confidence) / 2
    return float(special.ndtri(upper) if freedom == np.inf else special.stdtrit(freedom, upper))


def two_sided(value: float, error: float, freedom: float = np.inf) -> float:
    """The p-value of the hypothesis that a value with this standard error is really zero."""
    if error == 0:
        return float(value == 0)
    statistic = -abs(value) / error
    return float(2 * (special.ndtr(statistic) if freedom == np.inf else special.stdtr(freedom, statistic)))


def t_interval(value: float, error: float, freedom: float, confidence: float, method: str) -> Interval:
    reach = critical(confidence, freedom) * error
    return Interval(value - reach, value + reach, method, p_value=two_sided(value, error, freedom))


def percentile_interval(draws: Array, tail: float, method: str) -> Interval:
    low, high = np.quantile(draws, [tail, 1 - tail])
    return Interval(float(low), float(high), method)


def is_rounding(error: float, *values: float) -> bool:
    """Whether a standard error is nothing but the rounding of these values."""
    return error <= 1e-12 * max(map(abs, values))
