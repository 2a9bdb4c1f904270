import numpy as np
import pandas as pd
import pytest

from tests.audit.building import GIVEN, findings, honest, noise, with_parts

IS_TEST = np.arange(600) >= 400


def shifts(table, tested=200, **keys):
    return findings(with_parts(table, tested), "distribution_shift", split=GIVEN, **keys)


@pytest.mark.parametrize(
    ("column", "says"),
    [
        (noise(600) + IS_TEST, "its mean is"),
        (noise(600) * (1 + 4 * IS_TEST), "SD"),
        (
            np.where(IS_TEST & (noise(600) > 0), np.nan, noise(600, 2)),
            "missing values is 0% in the training rows",
        ),
        (np.where(noise(600) + IS_TEST > 0, "north", "south"), 'the share of "south"'),
        (
            [f"{'new' if row >= 400 else 'old'} {row % 100}" for row in range(600)],
            "no other training row has is 0% in the training rows and 100%",
        ),
    ],
)
def test_a_shifted_feature_is_named(column, says):
    (found,) = shifts(honest(rows=600).assign(moved=column))
    assert (found.column, found.severity) == ("moved", "warning")
    assert says in found.message


def test_a_rare_class_that_triples_is_a_shift():
    y = np.concatenate([np.arange(2000) % 50 == 0, np.arange(2000) % 50 < 3]).astype(int)
    (found,) = shifts(pd.DataFrame({"a": noise(4000), "y": y}), tested=2000)
    assert '"1" is 2.0% in the training rows and 6.0% in the test rows' in found.message


def test_many_shifted_columns_make_one_finding():
    (found,) = shifts(
        honest(rows=600).assign(**{f"x{seed}": noise(600, seed) + IS_TEST for seed in range(1, 21)})
    )
    assert "and 14 more" in found.message


def test_parts_from_one_population_do_not_shift():
    assert not shifts(honest(rows=600).assign(**{f"x{seed}": noise(600, seed) for seed in range(1, 60)}))


def test_a_few_groups_that_differ_are_no_evidence_of_a_shift():
    site = np.arange(600) // 100
    assert not shifts(honest(rows=600).assign(site=site, level=noise(6)[site]), roles={"group": "site"})


def test_the_date_of_a_split_by_time_is_meant_to_shift():
    table = honest().assign(day=pd.date_range("2024-01-01", periods=300))
    roles = {"time": "day", "features": ["a", "b", "day"]}
    assert not findings(table, "distribution_shift", roles=roles, split={"strategy": "time"})


def daily(days):
    day = pd.date_range("2021-01-01", periods=days)
    warmth = np.cos(day.day_of_year / 58.1) + noise(days, 7) / 3
    return honest(rows=days).assign(
        day=day, m=day.month, year=day.year, age=np.arange(days) / 7, warmth=warmth
    )


@pytest.mark.parametrize(("days", "folds"), [(730, 1), (730, 4), (1100, 1)])
def test_a_forecast_is_not_warned_that_the_calendar_moved(days, folds):
    split = {"strategy": "time"} | ({"folds": folds} if folds > 1 else {})
    assert not findings(daily(days), "distribution_shift", roles={"time": "day"}, split=split)


@pytest.mark.parametrize("keys", [{"roles": {"time": "day"}}, {}])
def test_a_true_shift_in_a_forecast_is_found_without_advice_to_shuffle(keys):
    table = daily(730).assign(sensor=noise(730, 8) + 2 * (np.arange(730) >= 600))
    (found,) = shifts(table, tested=130, **keys)
    assert found.column == "sensor"
    assert "also" not in found.message
    assert "random" not in found.advice


def test_the_mean_of_one_season_says_so():
    table = daily(730).assign(sensor=noise(730, 8) + 2 * (np.arange(730) >= 600))
    (found,) = shifts(table, tested=130)
    assert "training rows from the same season of earlier years and" in found.message
