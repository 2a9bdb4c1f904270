import numpy as np
import pytest

from reportgen.metrics import Scorer, score


def from_cells(cells, **settings):
    truth, predicted = zip(*(pair for pair, count in cells.items() for _ in range(count)), strict=True)
    return Scorer(truth, predicted, **settings)


def values(scorer, expected):
    return {name: scorer.score(name).value for name in expected}


def test_a_spam_filter_by_arithmetic():
    cells = {("spam", "spam"): 7, ("spam", "ham"): 2, ("ham", "spam"): 1, ("ham", "ham"): 10}
    scorer = from_cells(cells, positive="spam")
    expected = {
        "accuracy": 0.85,
        "precision": 7 / 8,
        "tpr": 7 / 9,
        "f1": 14 / 17,
        "fpr": 1 / 11,
        "fnr": 2 / 9,
    }
    assert values(scorer, expected) == pytest.approx(expected)
    assert scorer.score("cost", fp=2, fn=10).value == pytest.approx(22 / 20)


def test_three_classes_tell_the_two_macro_f1s_apart():
    matrix = [[50, 10, 5], [6, 80, 4], [4, 6, 35]]
    scorer = from_cells(dict(np.ndenumerate(matrix)))
    expected = {"f1": 0.815577, "f1_of_macro": 0.816313, "mcc": 0.726181, "kappa": 0.725275}
    assert values(scorer, expected) == pytest.approx(expected, abs=1e-6)
    assert scorer.confusion_matrix().tolist() == matrix


def test_tied_scores_count_half():
    expected = {"roc_auc": 0.875, "average_precision": 5 / 6}
    assert values(Scorer([1, 0, 1, 0], scores=[0.8, 0.4, 0.4, 0.1]), expected) == pytest.approx(expected)


def test_a_constant_score_has_the_prevalence_as_its_average_precision_and_a_half_is_positive():
    expected = {"roc_auc": 0.5, "average_precision": 0.25, "recall": 1}
    assert values(Scorer([1, 0, 0, 0], scores=[0.5] * 4), expected) == expected


def test_undefined_is_not_zero():
    scorer = from_cells({(1, 0): 3, (0, 0): 7})
    expected = {"precision": None, "mcc": None, "roc_auc": None, "recall": 0, "f1": 0}
    assert values(scorer, expected) == expected
    assert scorer.score("precision").reason == "no row was predicted positive"


def test_scores_outside_0_and_1_have_no_default_threshold_and_no_log_loss():
    scorer = Scorer([0, 1], scores=[-2, 3])
    assert scorer.score("recall").reason == "the scores have no threshold"
    assert scorer.score("log_loss").reason == "the model's scores are not probabilities"
    assert score("recall", [0, 1], scores=[-2, 3], threshold=3).value == 1


def test_ignoring_a_class_never_helps_an_average():
    assert score("precision_macro", [0, 1, 2], [0, 1, 1]).value == pytest.approx((1 + 0.5 + 0) / 3)


def test_averages_pass_over_a_class_that_stands_nowhere():
    scores = [[0.7, 0.2, 0.1], [0.3, 0.6, 0.1]]
    expected = {"f1_macro": 1, "roc_auc": 1, "roc_auc_ovo": 1, "average_precision": 1}
    assert values(Scorer([0, 1], scores=scores, labels=[0, 1, 2]), expected) == expected


def test_top_k_gives_a_tie_to_the_earlier_class():
    scorer = Scorer([0, 1, 2], scores=np.full((3, 3), 1 / 3))
    assert [scorer.score("top_k_accuracy", k=k).value for k in (1, 2, 3)] == pytest.approx([1 / 3, 2 / 3, 1])
    assert scorer.confusion_matrix()[:, 0].sum() == 3


def test_calibration_error_weighs_each_bin_by_its_rows():
    gaps = 3 * abs(0.1 - 1 / 3) + 1 * abs(0.8 - 1)
    assert score("ece", [0, 0, 1, 1], scores=[0.1, 0.1, 0.1, 0.8]).value == pytest.approx(gaps / 4)


def test_calibration_error_of_many_classes_is_that_of_the_top_label():
    scores = [[0.6, 0.3, 0.1], [0.6, 0.2, 0.2], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6]]
    assert score("ece", [0, 1, 1, 2], scores=scores).value == pytest.approx(0.75 - 0.6)


def test_a_certain_mistake_costs_the_log_of_machine_epsilon():
    assert score("log_loss", [1, 0], scores=[0, 1]).value == pytest.approx(52 * np.log(2))


def test_errors_by_arithmetic():
    expected = {"bias": -1 / 3, "max_error": 3, "median_absolute_error": 2, "mape": None}
    assert values(Scorer([0, 2, 5], [2, 2, 2]), expected) == pytest.approx(expected)


@pytest.mark.parametrize("actual", [[0.1, 0.1, 0.1], [0.3, 0.1 + 0.2, 0.3], [0, 0, 0]])
def test_a_constant_target_has_no_r2(actual):
    assert score("r2", actual, [0.1, 0.1, 0.2]).reason == "the actual values do not vary"


def test_an_overflow_is_a_reason_and_not_a_value():
    assert score("mse", [1e200, 0], [0, 1]).reason == "the value is too large"
