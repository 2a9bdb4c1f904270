import numpy as np
import pytest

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
