import numpy as np
import pytest
from scipy import stats

from reportgen.inference import friedman, holm


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])


def test_friedman_agrees_with_scipy_on_ties():
    merits = np.random.default_rng(0).integers(5, size=(8, 4))
    found = friedman(merits)
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*merits.T)))


def test_the_best_model_ranks_first_ties_share_a_rank_and_an_undefined_value_is_last():
    assert friedman([[0.9, 0.8, 0.8], [np.nan, -5, 0.1]]).mean_ranks == [2, 2.25, 1.75]


@pytest.mark.parametrize(
    ("models", "confidence", "q"), [(2, 0.95, 1.960), (4, 0.95, 2.569), (10, 0.95, 3.164), (4, 0.9, 2.291)]
)
def test_the_critical_difference_follows_table_5_of_demsar_2006(models, confidence, q):
    found = friedman(np.random.default_rng(0).random((14, models)), confidence)
    assert found.critical_difference == pytest.approx(q * np.sqrt(models * (models + 1) / 6 / 14), rel=3e-4)


def test_friedman_finds_nothing_where_all_models_tie():
    assert friedman(np.ones((3, 3)))[:3] == ([2, 2, 2], 0, 1)
