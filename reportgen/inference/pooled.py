"""The interval of a value, and the test of a difference, computed on all held-out rows together."""

from dataclasses import replace
from functools import reduce

from reportgen.inference import paired
from reportgen.inference.calibration import ece_noise
from reportgen.inference.case import Case
from reportgen.inference.design import Unit
from reportgen.inference.interval import Interval, NoneValidError, is_rounding
from reportgen.inference.policy import Rule, built_in_name, rule_for
from reportgen.inference.spread import spread_interval

# With fewer groups, the measured coverage can fall short.
ENOUGH_GROUPS = 30


def pooled_interval(case: Case) -> Interval:
    rule, design = rule_for(case), case.design
    for unit in design.clusters:
        if design.units(unit).count < 2:
            raise NoneValidError("the rows come from one group, which cannot show how groups differ")
    interval = _over_rows(case, rule)
    if built_in_name(case.metric) != "ece":
        # However the units happen to fall, they never say more than independent rows would.
        for unit in design.clusters:
            interval = _over_clusters(case, rule, unit, interval)
    if interval is None:
        raise NoneValidError("every row gives the same value, which shows no variation")
    return replace(interval, approximate=_is_approximate(case) or case.worth() < rule.approximate_below)


def pooled_test(first: Case, second: Case) -> Interval:
    rule, design = rule_for(first), first.design
    if rule.test and first.is_plain and not design.clusters:
        tests = [rule.test(first, second)]
    else:
        tests = [_paired_over(first, second, rule, unit) for unit in (*design.clusters, "rows")]
    found = [test for test in tests if test is not None]
    if len(found) < len(tests):
        if is_rounding(abs(first.value - second.value), first.value, second.value):
            raise NoDifferenceError
        found.insert(0, paired.unpaired(first, second, pooled_interval(first), pooled_interval(second)))
    test = reduce(Interval.covering, found)
    return replace(test, approximate=test.approximate or _is_approximate(first))


class NoDifferenceError(Exception):
    """The two models score alike on every unit."""


def _over_rows(case: Case, rule: Rule) -> Interval | None:
    if rule.interval is None:
        return _from_replicates(case, rule, "rows")
    interval = rule.interval(case)
    if not (rule.also_replicates or case.is_weighted):
        return interval
    try:
        spread = _from_replicates(case, rule, "rows")
    except NoneValidError:
        spread = None
    if spread is not None and rule.also_replicates:
        return spread.covering(interval)
    interval = interval if spread is None else interval.covering(spread)
    return replace(interval, method="effective rows") if case.is_weighted else interval


def _over_clusters(case: Case, rule: Rule, unit: Unit, at_least: Interval | None) -> Interval | None:
    interval = _from_replicates(case, rule, unit)
    if interval is None and unit == "groups" and rule.interval:
        interval = replace(rule.interval(replace(case, groups_as_rows=True)), method="groups as rows")
    return interval.covering(at_least) if interval and at_least else interval or at_least


def _from_replicates(case: Case, rule: Rule, unit: Unit) -> Interval | None:
    """None where every unit gives the same value."""
    replicates = rule.replicates(case, unit)
    return None if is_rounding(replicates.error, case.value) else spread_interval(case, replicates)


def _paired_over(first: Case, second: Case, rule: Rule, unit: Unit) -> Interval | None:
    ours, theirs = rule.replicates(first, unit), rule.replicates(second, unit)
    # Noise inflates a calibration error, and the more so the more bins a model fills.
    is_ece = built_in_name(first.metric) == "ece"
    slack = abs(ece_noise(first, unit)[1] - ece_noise(second, unit)[1]) if is_ece else 0.0
    return paired.resampled(first, second, ours, theirs, slack)


def _is_approximate(case: Case) -> bool:
    design = case.design
    few_groups = "groups" in design.clusters and design.units("groups").count < ENOUGH_GROUPS
    return design.scheme != "single" or design.times is not None or few_groups
