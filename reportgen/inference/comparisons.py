"""The paired comparison of two models on one metric."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.inference.design import Design
from reportgen.inference.estimates import statistic_of
from reportgen.inference.folds import FoldScores, corrected_std_error, corrected_t, fold_df, score_all
from reportgen.inference.interval import Interval, NoValidMethodError, is_rounding_error
from reportgen.inference.paired import absolute_value_test
from reportgen.inference.policy import check_valid
from reportgen.inference.pooled import NoDifferenceError, pooled_test
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample


@dataclass(frozen=True)
class Difference:
    """One model's reported value minus another's. `reason` says why something is missing."""

    difference: float | None
    low: float | None = None
    high: float | None = None
    test: str | None = None
    p_value: float | None = None
    approximate: bool = False
    reason: str | None = None


def compare(metric: Metric, sample: Sample, against: Sample, design: Design) -> Difference:
    """Both samples hold the same entries in the same order. The test is two-sided."""
    [ours], [theirs] = score_all([metric], sample, design), score_all([metric], against, design)
    if ours.value is None or theirs.value is None:
        return Difference(None, reason=(ours if ours.value is None else theirs).pooled.reason)
    difference = ours.value - theirs.value
    floor, ceiling = metric.bounds(sample.task)
    try:
        check_valid(metric)
        test = _over_folds(metric, ours, theirs, design) or _over_rows(metric, sample, against, design)
        if test.low > 0 >= difference or test.high < 0 <= difference:
            # The pooled rows favour one model and the fold means the other, so claim no difference.
            test = replace(test, p_value=1.0)
        test = test.clamped(difference, floor - ceiling, ceiling - floor)
    except (NoDifferenceError, NoValidMethodError) as error:
        if isinstance(error, NoDifferenceError) or _same_predictions(sample, against):
            return Difference(
                difference, test="no difference", p_value=1.0, reason="they score alike throughout"
            )
        return Difference(difference, reason=f"no test: {error}")
    result = Difference(difference, test.low, test.high, test.method, test.p_value, test.approximate)
    if (
        design.scheme == "leave_one_out"
        and "groups" not in design.clusters
        and not _same_predictions(sample, against)
    ):
        reason = "no test: under leave-one-out all fits share nearly all their rows"
        return replace(result, test="descriptive", p_value=None, reason=reason)
    if ours.is_mean != theirs.is_mean:
        return replace(result, reason="tested on the pooled rows, as one value is undefined in some fold")
    return result


def _same_predictions(sample: Sample, against: Sample) -> bool:
    pairs = (sample.predicted, against.predicted), (sample.scores, against.scores)
    return all(np.array_equal(np.asarray(ours), np.asarray(theirs)) for ours, theirs in pairs)


def _over_folds(metric: Metric, ours: FoldScores, theirs: FoldScores, design: Design) -> Interval | None:
    """None where there are no means over folds, or every fold shows the same difference."""
    if not (ours.is_mean and theirs.is_mean):
        return None
    gaps, sums = ours.fold_values - theirs.fold_values, ours.fold_values + theirs.fold_values
    scale = float(np.abs([ours.fold_values, theirs.fold_values]).max())
    if is_rounding_error(float(np.abs(gaps).max()), scale):
        raise NoDifferenceError
    test = corrected_t(gaps, design, "corrected paired t", scale)
    if test is not None and metric.definition.better == "zero":
        return absolute_value_test(
            test, float(sums.mean()), corrected_std_error(sums, design), fold_df(design)
        )
    return test


def _over_rows(metric: Metric, sample: Sample, against: Sample, design: Design) -> Interval:
    if design.scheme == "leave_one_out" and metric.definition.reads == "ranking":
        raise NoValidMethodError("pooling the scores of different fits biases each model differently")
    stats = []
    for each in (sample, against):
        pooled = score_all([metric], each, design)[0].pooled.value
        if pooled is None:
            raise NoValidMethodError("every fold gives the same difference")
        stats.append(statistic_of(metric, pooled, each, design))
    return pooled_test(*stats)
