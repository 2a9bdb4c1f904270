"""Tests whose null hypothesis is that a fault is present, so that a small p-value rules it out.

A test that finds no fault may merely lack power. These say whether the rows speak against the fault.
"""

import math

import numpy as np
from scipy import special

from reportgen.inference.design import Design
from reportgen.metrics.arrays import Array

_LEAST_SPREAD = 1e-6


def p_sum_reaches_zero(terms: Array, least_variance: float, design: Design) -> float:
    """One-sided, for the hypothesis that the terms' expected sum is at least 0.

    `least_variance` is that of the sum under the hypothesis, if the entries were independent.
    """
    total, p_values = float(terms.sum()), []
    least_variance *= len(terms) / max(design.units("rows").count, 1)  # repeats add no evidence
    for units in map(design.units, ("rows", *design.clusters)):
        if units.count < 2:
            return 1.0
        variance = max(np.bincount(units.codes, terms).var(ddof=1) * units.count, least_variance)
        p_values.append(
            special.stdtr(units.count - 1, total / math.sqrt(variance)) if variance > 0 else total > 0
        )
    return float(max(p_values))


def p_odds_are_off(logits: Array, outcomes: Array, weights: Array, design: Design, factor: float) -> float:
    """For the hypothesis that the true odds differ from these by the factor, in their level or their slope.

    A slope is off by the factor if the odds are, one standard deviation from the middle of the log-odds.
    """
    information = weights * special.expit(logits) * special.expit(-logits)
    centred = logits - np.average(logits, weights=information)
    spread = math.sqrt(np.average(centred**2, weights=information))
    directions = [np.ones(len(logits))] + ([centred / spread] if spread > _LEAST_SPREAD else [])
    p_values = []
    for direction in (sign * each for each in directions for sign in (1, -1)):
        chances = special.expit(logits + math.log(factor) * direction)
        variance = float(np.square(weights * direction) @ (chances * (1 - chances)))
        p_values.append(p_sum_reaches_zero(weights * direction * (outcomes - chances), variance, design))
    return max(p_values)
