import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reportgen.inference import compare
from reportgen.metrics.catalogue import make_metric, user_metric


def paired(make, counted, metric, weights=None, **design):
    truth, ours, theirs = make.columns(counted)
    a, b = (make.binary(truth, each, weights=weights) for each in (ours, theirs))
    return compare(make_metric(metric) if isinstance(metric, str) else metric, a, b, make.design(a, **design))


@given(positives=st.integers(5, 200))
def test_without_a_disagreement_the_bound_is_clopper_and_pearsons(make, positives):
    found = paired(make, {(1, 1, 1): positives, (0, 0, 0): 2000}, "balanced_accuracy")
    exact = stats.binomtest(0, positives).proportion_ci().high / 2
    assert (found.low, found.high, found.p_value) == pytest.approx((-exact, exact, 1), rel=0.08)


def test_with_many_disagreements_it_is_the_normal_interval(make):
    counted = {
        (1, 1, 1): 900,
        (1, 1, 0): 300,
        (1, 0, 1): 200,
        (0, 0, 0): 2000,
        (0, 1, 0): 300,
        (0, 0, 1): 300,
    }
    truth, ours, theirs = make.columns(counted)
    losses = np.where(truth, 3, 1) * ((ours != truth) * 1 - (theirs != truth))
    test, found = stats.ttest_1samp(losses, 0), paired(make, counted, make_metric("cost", fn=3))
    assert (found.low, found.high) == pytest.approx(test.confidence_interval(), abs=0.003)
    assert stats.norm.isf(found.p_value / 2) == pytest.approx(-test.statistic, rel=0.1)


def test_rows_that_a_group_repeats_are_one_observation(make):
    counted = {(1, 1, 1): 200, (0, 0, 0): 1000}
    alone = paired(make, {row: times // 10 for row, times in counted.items()}, "balanced_accuracy")
    grouped = paired(make, counted, "balanced_accuracy", groups=np.arange(1200) // 10)
    assert grouped.low == pytest.approx(alone.low, rel=0.1)


def test_the_scale_of_the_weights_makes_no_difference(make):
    counted, weights = {(1, 1, 1): 30, (1, 1, 0): 4, (0, 0, 0): 60, (0, 1, 0): 6}, np.linspace(1, 9, 100)
    small, large = (paired(make, counted, "recall", weights * scale) for scale in (1e-3, 1e3))
    assert (small.low, small.high, small.p_value) == pytest.approx((large.low, large.high, large.p_value))


def test_a_users_metric_of_labels_allows_for_unseen_errors_too(make):
    def cost(truth, predicted):
        return np.mean(np.where(truth == 1, 50, 1) * (truth != predicted))

    counted = {(1, 1, 1): 18, (1, 0, 0): 2, (0, 1, 1): 100, (0, 0, 1): 50, (0, 0, 0): 330}
    found = paired(make, counted, user_metric("cost", cost, "labels", "lower"))
    assert found.difference == pytest.approx(-0.1)
    assert found.high > 0 and found.p_value > 0.05
    assert found.low < -0.1
