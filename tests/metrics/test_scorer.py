import doctest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.metrics import Scorer, score


@pytest.mark.parametrize(
    "pair", [(0, 1), (-1, 1), (0.0, 1.0), (False, True), ("No", "Yes"), ("FALSE", "true")]
)
def test_a_usual_pair_settles_the_positive_class(pair):
    no, yes = pair
    assert score("recall", [yes, yes, no], [yes, no, no]).value == 0.5


def test_only_metrics_that_depend_on_the_positive_class_need_it():
    scorer = Scorer(["cat", "cat", "dog"], ["cat", "dog", "dog"])
    assert scorer.score("accuracy").value == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="whether 'cat' or 'dog' is the positive class"):
        scorer.score("recall")


def test_score_columns_follow_the_given_labels():
    scorer = Scorer(pd.Series(["b", "a", "c"]), scores=np.eye(3), labels=["b", "a", "c"])
    assert scorer.classes == ["b", "a", "c"]
    assert scorer.score("accuracy").value == 1


def test_two_score_columns_give_the_positive_one():
    assert score("roc_auc", ["a", "b"], scores=[[0.9, 0.1], [0.2, 0.8]], positive="a").value == 1


def test_rows_of_one_class_are_still_binary():
    assert score("recall", [0, 0], [0, 0]).reason == "no row is positive"
    assert score("specificity", ["ham"], ["ham"], positive="spam").value == 1


def test_curves_start_with_a_threshold_that_admits_nothing():
    scorer = Scorer([1, 0, 1], scores=[3, 2, 1])
    assert scorer.roc_curve().thresholds.tolist() == [np.inf, 3, 2, 1]
    assert scorer.pr_curve().y.tolist() == pytest.approx([1, 1, 1 / 2, 2 / 3])


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("accuracy", {"predicted": [0]}, "has 1 rows, and `truth` has 2"),
        ("accuracy", {}, "give `predicted`, `scores` or both"),
        ("accuracy", {"truth": [], "predicted": []}, "one or more rows"),
        ("accuracy", {"predicted": ["0", "1"]}, "mix text and numbers"),
        ("accuracy", {"predicted": [0, np.nan]}, "missing values"),
        ("accuracy", {"truth": ["a", np.nan], "predicted": ["a", "b"]}, "missing values"),
        ("accuracy", {"truth": pd.array(["a", None]), "predicted": ["a", "b"]}, "missing values"),
        ("accuracy", {"predicted": [0.2, 0.7]}, "fractions"),
        ("accuracy", {"predicted": [0, 1], "weights": [1, -1]}, "0 or more"),
        ("accuracy", {"predicted": [0, 2], "labels": [0, 1]}, "`labels` lacks 2"),
        ("accuracy", {"predicted": [0, 1], "threshold": 0.5}, "instead of `predicted`"),
        ("recall", {"predicted": [0, 1], "positive": "1"}, "not among the labels"),
        ("roc_auc", {"scores": [0.1, np.inf]}, "missing or infinite"),
        ("roc_auc", {"scores": np.ones((2, 3))}, r"shape \(2, 3\)"),
        ("rmse", {"predicted": ["a", "b"]}, "must hold numbers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        score(name, **{"truth": [0, 1], **arguments})


def test_the_manuals_example_runs():
    page = Path(__file__).parents[2] / "docs" / "metrics.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
