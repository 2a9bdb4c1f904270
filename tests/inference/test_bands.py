import numpy as np
import pytest
from sklearn import metrics as sk

from reportgen.inference import calibration_test, pr_band, roc_band


def test_the_roc_band_is_that_of_a_plain_bootstrap(make):
    sample, generator = make.calibrated(5000), np.random.default_rng(1)
    x, low, high = roc_band(sample, make.design(sample))
    drawn = generator.integers(5000, size=(200, 5000))
    curves = [np.interp(x, *sk.roc_curve(sample.truth[rows], sample.scores[rows])[:2]) for rows in drawn]
    plain = np.quantile(curves, [0.025, 0.975], axis=0)
    # The first two points rest on fewer than two negatives, of which a plain bootstrap is too sure.
    np.testing.assert_allclose([low[2:], high[2:]], plain[:, 2:], atol=0.012)


def test_the_pr_band_holds_the_curve_and_narrows_with_more_rows(make):
    widths = []
    for rows in (200, 20_000):
        sample = make.calibrated(rows)
        x, low, high = pr_band(sample, make.design(sample))
        precision, recall, _ = sk.precision_recall_curve(sample.truth, sample.scores)
        curve = np.array([precision[recall >= each - 1e-9][-1] for each in x])
        assert ((low <= curve) & (curve <= high)).all()
        widths.append(np.median(high - low))
    assert widths[0] / widths[1] == pytest.approx(10, rel=0.35)


def test_copies_of_a_row_in_its_group_do_not_narrow_the_band(make):
    groups = np.arange(3000) // 20
    sample = make.calibrated(150).take(groups)
    naive, grouped = (
        roc_band(sample, make.design(sample)),
        roc_band(sample, make.design(sample, groups=groups)),
    )
    assert np.mean(grouped.high - grouped.low) > 2.5 * np.mean(naive.high - naive.low)


def test_labels_alone_have_no_band_and_no_calibration(make):
    sample = make.binary([0, 1], [0, 1])
    design = make.design(sample)
    assert roc_band(sample, design) is pr_band(sample, design) is calibration_test(sample, design) is None
