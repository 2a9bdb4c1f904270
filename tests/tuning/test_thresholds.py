import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

BY_PART = {"strategy": "predefined", "column": "part"}
SCORES = [0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1]
TRUTH = [1, 1, 0, 1, 0, 0, 1, 0]


def tuned(bench, rule, scores=SCORES, truth=TRUTH, part="validation", **keys):
    table = pd.DataFrame(
        {"p": [*scores, 0.95, 0.05], "y": [*truth, 0, 1], "part": [part] * len(truth) + ["test"] * 2}
    )
    return bench.model(table, {"predictions": {"score": "p"}, "threshold": rule}, split=BY_PART, **keys)[1]


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 1)), max_size=25))
def test_no_threshold_beats_the_tuned_one_on_the_validation_rows(bench, rows):
    scores, truth = np.array([*rows, (5, 0), (4, 1)]).T
    found = tuned(bench, {"maximize": "f1"}, scores / 10, truth).folds[0]
    hits = [(truth[scores >= level].sum(), (scores >= level).sum()) for level in range(11)]
    best = max(2 * right / (called + truth.sum()) for right, called in hits)
    assert f1_score(truth, scores / 10 >= found.threshold) == pytest.approx(best)
    assert found.validation.predicted.tolist() == (scores / 10 >= found.threshold).tolist()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"maximize": "recall", "subject_to": {"precision": {"min": 0.75}}}, 0.5),
        ({"maximize": "recall", "subject_to": {"fpr": {"max": 0}}}, 0.75),
        ({"maximize": "recall"}, 0.15),
        ({"minimize": "fpr", "subject_to": {"recall": {"min": 0.25}}}, 0.75),
        ({"minimize": "cost"}, 0.15),
    ],
)
def test_the_threshold_lies_halfway_below_the_best_score(bench, rule, expected):
    found = tuned(bench, rule, metrics=[{"name": "cost", "fp": 1, "fn": 5}])
    assert found.folds[0].threshold == pytest.approx(expected)
    assert not found.notes


def test_predicting_nothing_positive_can_be_the_cheapest(bench):
    found = tuned(
        bench, {"minimize": "cost"}, [0.9, 0.2], [0, 1], metrics=[{"name": "cost", "fp": 9, "fn": 1}]
    )
    assert found.folds[0].validation.predicted.tolist() == [0, 0]


def test_a_constraint_that_cannot_be_met_is_approached_and_reported(bench):
    rule = {"maximize": "recall", "subject_to": {"precision": {"min": 0.9}}}
    found = tuned(bench, rule, [0.9, 0.7, 0.5, 0.3], [0, 1, 1, 0])
    assert found.folds[0].threshold == pytest.approx(0.4)
    assert found.threshold_rule == "maximizes recall subject to precision ≥ 0.9 on the validation rows"
    assert "No threshold met" in found.notes[0]


def test_rows_of_one_class_tune_no_threshold(bench):
    found = tuned(bench, {"maximize": "f1"}, [0.1, 0.2], [1, 1])
    assert found.folds[0].threshold == 0.5
    assert "lack a class" in found.notes[0]


def test_ready_scores_without_validation_rows_are_tuned_on_the_training_rows(bench):
    assert tuned(bench, {"maximize": "f1"}, part="train").folds[0].threshold == pytest.approx(0.5)


def test_a_label_beside_a_score_stands_unless_a_threshold_is_stated(bench):
    table = pd.DataFrame({"y": [0, 1, 1], "p": [0.2, 0.5, 0.9], "said": [1, 0, 0], "raw": [-3, 0, 8]})
    both = {"predictions": {"score": "p", "label": "said"}}
    models = {"both": both, "stated": {**both, "threshold": 0.5}, "raw": {"predictions": {"score": "raw"}}}
    found = {name: model.folds[0] for name, model in bench.run(bench.plan(table, models)).items()}
    assert (found["both"].test.predicted.tolist(), found["both"].threshold) == ([1, 0, 0], None)
    assert found["stated"].test.predicted.tolist() == [0, 1, 1]
    assert (found["raw"].test.predicted, found["raw"].threshold) == (None, None)


def test_each_candidate_is_scored_at_its_own_tuned_threshold(bench):
    model = {"type": "logistic_regression", "grid": {"C": [1e-6, 1]}, "threshold": {"maximize": "f1"}}
    _, found = bench.model(bench.table(200, rare=0.15), model, metrics=["f1"], split={"validation": 0.3})
    assert min(trial.score for trial in found.trials) > 0.3


def test_the_baseline_is_the_weighted_training_mean_or_prior(bench):
    table = pd.DataFrame(
        {"y": [1.5, 4.5, 9.5], "v": [1, 2, 3], "w": [3, 1, 1], "part": ["train", "train", "test"]}
    )
    mean = bench.run(
        bench.plan(table, {"m": {"predictions": {"value": "v"}}}, {"weight": "w"}, split=BY_PART)
    )["baseline"]
    assert (mean.folds[0].test.predicted.tolist(), mean.notes) == ([2.25], ())
    table["y"] = table["v"] = ["no", "yes", "yes"]
    prior = bench.run(
        bench.plan(table.drop(columns="part"), {"m": {"predictions": {"label": "v"}}}, {"weight": "w"})
    )["baseline"]
    assert prior.folds[0].test.scores.tolist() == [0.4] * 3
    assert "no training rows" in prior.notes[0]


def test_under_leave_one_out_the_baseline_is_the_mean_of_the_other_rows(bench):
    table = bench.table(40, classes=0)
    found = bench.run(
        bench.plan(table, {"m": {"predictions": {"value": "a"}}}, split={"strategy": "leave_one_out"})
    )
    guesses = [fold.test.predicted[0] for fold in found["baseline"].folds]
    np.testing.assert_allclose(guesses, (table.y.sum() - table.y) / 39)


def test_a_bound_takes_the_lowest_threshold_whose_interval_meets_the_limit(build_table):
    # The 100th positive is the 114th row, and the last one the 121st. Wilson's interval for 100 of 114 starts
    # at 0.804, and that for 101 of 121 at 0.758.
    y = [1] * 99 + [0] * 14 + [1] + [0] * 6 + [1] + [0] * 179
    table = {"y": y * 2, "p": list(np.linspace(1, 0, 300)) * 2, "part": ["validation"] * 300 + ["test"] * 300}

    def recall(bound):
        rule = {"maximize": "recall", "subject_to": {"precision": {"min": 0.8, "bound": bound}}}
        models = {"m": {"predictions": {"score": "p"}, "threshold": rule}}
        results = build_table(table, models=models, split={"column": "part"})
        return results.datasets["d"].models["m"].metrics["recall"].value

    assert (recall(False), recall(True)) == pytest.approx((1, 100 / 101))
