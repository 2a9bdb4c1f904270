import numpy as np
import pandas as pd

from tests.audit.building import GIVEN, findings, honest, severities, with_parts

DAYS = pd.date_range("2024-01-01", periods=300)
UNSHUFFLED = {"shuffle": False, "stratify": False}


def test_a_given_split_that_divides_a_group_is_counted():
    table = with_parts(honest().assign(site=np.arange(300) // 30))
    (found,) = findings(table, "group_overlap", roles={"group": "site"}, split=GIVEN)
    assert '1 group of "site": 10 of 100 test rows' in found.message


def test_a_given_split_between_groups_has_no_overlap():
    table = with_parts(honest().assign(site=np.arange(300) // 20))
    assert not findings(table, "group_overlap", roles={"group": "site"}, split=GIVEN)


def test_a_split_by_time_reports_the_groups_that_it_divides():
    table = honest().assign(site=np.arange(300) % 3, day=DAYS)
    assert findings(
        table, "group_overlap", roles={"group": "site", "time": "day"}, split={"strategy": "time"}
    )


def test_a_random_split_of_a_named_time_is_a_warning():
    table = honest().assign(day=DAYS)
    assert severities(table, "time_ignored", roles={"time": "day"}, split="holdout") == ["warning"]
    assert not findings(table, "time_ignored", roles={"time": "day"})


def test_a_mere_date_is_a_warning_only_where_the_target_drifts():
    table = honest("regression").assign(day=DAYS)
    assert severities(table, "time_ignored") == ["note"]
    assert severities(table.assign(y=table.y + np.arange(300) / 50), "time_ignored") == ["warning"]


def test_a_split_that_keeps_time_order_does_not_ignore_it():
    table = honest().assign(day=DAYS)
    for split in ({"strategy": "time"}, UNSHUFFLED):
        assert not findings(table, "time_ignored", roles={"time": "day"}, split=split)


def test_an_unshuffled_split_of_a_sorted_file_names_the_order():
    for column in ("y", "a"):
        (found,) = findings(honest().sort_values(column), "sorted_split", split=UNSHUFFLED)
        assert found.column == column


def test_order_does_no_harm_when_shuffled_or_when_there_is_none():
    assert not findings(honest().sort_values("a"), "sorted_split")
    assert not findings(honest(), "sorted_split", split=UNSHUFFLED)


def test_a_forecast_is_not_told_to_use_kfold():
    table = honest().assign(shop=[row % 10 for row in range(300)], day=range(300))
    (found,) = findings(table, "group_overlap", roles={"group": "shop", "time": "day"}, split="time")
    assert "kfold" not in found.advice
