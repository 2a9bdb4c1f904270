import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.results import Claim, Limit, decide, severity, verdict_of, worst


def claim(**fields):
    return Claim(**{"dataset": "d", "quantity": "value", "limit": Limit(min=0.7), **fields})


@pytest.mark.parametrize(
    ("fields", "outcome", "reason"),
    [
        ({}, "not_shown", "no_value"),
        ({"value": 0.69, "low": 0.68}, "not_met", "beyond_limit"),
        ({"value": 0.8, "low": 0.7}, "met", "shown"),
        ({"value": 0.8, "low": 0.69}, "caution", "interval_crosses"),
        ({"value": 0.8, "low": 0.69, "bound": True}, "not_shown", "interval_crosses"),
        ({"value": 0.8}, "caution", "no_interval"),
        ({"value": 0.8, "high": 0.9, "bound": True}, "not_shown", "no_interval"),
        ({"value": 0.8, "low": 0.75, "warn": Limit(min=0.85)}, "caution", "beyond_warning"),
        ({"value": 0.1 + 0.2, "high": 0.3, "limit": Limit(max=0.3)}, "met", "shown"),
        ({"value": 0, "low": 0, "limit": Limit(min=0, exclusive=True)}, "not_met", "beyond_limit"),
        ({"value": 0.8, "p_value": 0.04, "confidence": 0.95, "bound": True}, "met", "shown"),
        ({"value": 0.8, "p_value": 0.05, "confidence": 0.95, "bound": True}, "not_shown", "not_significant"),
    ],
)
def test_the_rule(fields, outcome, reason):
    decided = decide(claim(**fields))
    assert (decided.outcome, decided.reason) == (outcome, reason)


NUMBERS = st.none() | st.floats(0, 1)


@given(value=NUMBERS, low=NUMBERS, bound=st.booleans())
def test_an_obstacle_never_passes_and_never_hides_a_breach(value, low, bound):
    plain = claim(value=value, low=low, bound=bound)
    blocked = decide(plain, "too_few_rows")
    assert not plain.passed
    assert not blocked.passed
    assert severity(blocked.outcome) >= severity(decide(plain).outcome)


def test_a_set_of_claims_is_as_bad_as_the_worst_that_counts():
    met, broken = decide(claim(value=1, low=1)), decide(claim(value=0))
    exempt = broken.model_copy(update={"exempt": "min_rows"})
    sets = [], [exempt], [met, exempt], [met, claim()], [broken, claim()]
    assert [worst(each) for each in sets] == ["not_shown", "not_shown", "met", "not_shown", "not_met"]


@pytest.mark.parametrize(
    ("outcomes", "warnings", "verdict"),
    [
        ([], [], "green"),
        (["met", "caution"], [], "amber"),
        (["met"], ["overfit"], "amber"),
        ([], ["target_leak"], "red"),
        (["met", "not_shown"], [], "red"),
    ],
)
def test_the_verdict(outcomes, warnings, verdict):
    assert verdict_of(outcomes, warnings) == verdict
