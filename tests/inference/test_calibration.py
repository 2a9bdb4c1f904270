import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from reportgen.inference import calibration_test


@pytest.mark.parametrize(("boldness", "is_off"), [(1, False), (2, True), (0.5, True)])
def test_only_probabilities_that_are_off_fail_the_calibration_test(make, boldness, is_off):
    sample = make.calibrated(1000, boldness)
    assert (calibration_test(sample, make.design(sample)) < 0.01) == is_off
    assert (make.estimate("ece", sample).low > 0) == is_off


def test_certainty_that_is_often_wrong_fails_and_one_exception_does_not(make):
    for wrong, is_off in ((20, True), (1, False)):
        sample = make.binary(np.arange(400) < wrong, scores=np.zeros(400))
        assert (calibration_test(sample, make.design(sample)) < 0.01) == is_off


def test_very_small_probabilities_that_are_true_pass(make):
    for stated, events in ((1e-4, 10), (0, 0)):
        sample = make.binary(np.arange(100_000) < events, scores=np.full(100_000, float(stated)))
        assert calibration_test(sample, make.design(sample)) > 0.5


def test_a_fault_of_slope_and_intercept_gets_the_p_value_of_coxs_test(make):
    sample = make.calibrated(600, 1.4)
    logits = logit(sample.scores)[:, None]
    refitted = LogisticRegression(C=1e9, tol=1e-9).fit(logits, sample.truth).predict_proba(logits)
    ratio = 2 * 600 * (log_loss(sample.truth, sample.scores) - log_loss(sample.truth, refitted))
    # It has four fifths of the level, and reads the log-odds in narrow cells.
    assert calibration_test(sample, make.design(sample)) == pytest.approx(chi2.sf(ratio, 2) / 0.8, rel=0.25)
