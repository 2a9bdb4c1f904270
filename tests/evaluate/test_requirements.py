import pandas as pd
import pytest

from reportgen import InputError

ROWS = [(1, 1, "a")] * 7 + [(1, 0, "b")] * 2 + [(0, 1, "a")] + [(0, 0, "b")] * 10
MAIL = pd.DataFrame(ROWS, columns=["y", "guess", "box"]).assign(silent=0)
MODELS = {"new": {"predictions": {"label": "guess"}}, "old": {"predictions": {"label": "silent"}}}


@pytest.fixture
def judge(build_table):
    def judge(requirement, table=MAIL, **spec):
        spec = {"models": MODELS, "metrics": ["accuracy"], "baseline": False, **spec}
        return build_table(table, {"slices": ["box"]}, requirements=[requirement], **spec).requirements[0]

    return judge


@pytest.mark.parametrize(
    ("requirement", "passed"),
    [
        ({"metric": "accuracy", "min": 0.85}, True),
        ({"metric": "accuracy", "min": 0.8501}, False),
        ({"metric": "error_rate", "max": 0.15}, True),
        ({"metric": "accuracy", "min": 0.6, "model": "old"}, False),
        # Wilson's interval for 7 of 9 runs from 0.453 to 0.937.
        ({"metric": "recall", "min": 0.45, "bound": True, "model": "new"}, True),
        ({"metric": "recall", "min": 0.46, "bound": True, "model": "new"}, False),
        ({"metric": "recall", "max": 0.93, "bound": True}, False),
        ({"metric": "precision", "max": 1, "model": "old"}, False),
        # The slices have 7 of 8 and 10 of 12 right, so their intervals start at 0.529 and 0.552.
        ({"metric": "accuracy", "min": 0.5, "slices": "each"}, False),
        ({"metric": "accuracy", "min": 0.52, "model": "new", "slices": "each", "bound": True}, True),
        ({"metric": "accuracy", "min": 0.54, "model": "new", "slices": ["BOX"], "bound": True}, False),
        # They disagree on 7 and 1 rows, so p is 18/256.
        ({"model": "new", "beats": "old"}, False),
        ({"no_findings": ["small_test_set"]}, False),
        ({"no_findings": ["rows_dropped"]}, True),
        ({"no_findings": ["fit_failed"]}, True),
        ({"no_findings": ["target_leak"]}, False),
    ],
)
def test_a_requirement_passes_only_when_its_words_hold(judge, requirement, passed):
    assert judge(requirement).passed is passed


def test_beating_follows_the_confidence_and_the_direction(judge):
    assert judge({"model": "new", "beats": "old"}, confidence=0.9).passed
    assert not judge({"model": "old", "beats": "new"}, confidence=0.9).passed
    assert not judge({"beats": "new"}, confidence=0.9).passed


def test_a_pair_that_compare_leaves_out_is_tested_when_a_requirement_needs_it(judge):
    table = pd.concat([MAIL] * 5)
    assert judge(
        {"model": "new", "beats": "old"}, table, baseline=True, compare={"against": "baseline"}
    ).passed


def test_a_near_miss_is_not_shown_as_the_limit(judge):
    assert "has 0.7778," in judge({"metric": "recall", "min": 0.778}).evidence[0]


def test_an_acknowledged_finding_passes_and_stays_in_sight(judge):
    acknowledge = [{"code": "small_test_set", "reason": "a pilot"}]
    judged = judge({"no_findings": ["small_test_set"]}, acknowledge=acknowledge)
    assert judged.passed
    assert "small_test_set (acknowledged)" in judged.evidence[0]


@pytest.mark.parametrize(
    ("requirement", "says"),
    [
        ({"no_findings": ["target_leek"]}, 'did you mean "target_leak"'),
        ({"metric": "rmse", "max": 1}, "applies to no dataset"),
        ({"metric": "accuracy", "min": 0.5, "slices": ["age"]}, "age"),
    ],
)
def test_a_requirement_that_could_never_fail_is_refused(judge, requirement, says):
    with pytest.raises(InputError, match=says):
        judge(requirement)
