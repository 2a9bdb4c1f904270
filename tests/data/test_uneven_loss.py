import numpy as np
import pandas as pd
import pytest

ROWS = 1000
PART = np.where(np.arange(ROWS) < 900, "train", "test")


def table(lost, column="y"):
    frame = pd.DataFrame({"y": np.arange(ROWS) % 2, "x": np.arange(ROWS) % 7, "part": PART, "t": range(ROWS)})
    return frame.assign(**{column: frame[column].mask(frame.index.isin(lost))})


def decision(dataset):
    [found] = [each for each in dataset.decisions if each.code == "rows_dropped"]
    return found


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"split": {"column": "part"}}, 'In the part "test" it is 41 of 100 (41.0%), against 0.1% elsewhere'),
        ({"time": "t"}, "In the latest 5% in time it is 41 of 50 (82.0%)"),
        ({"path": {"train": "a.csv", "test": "b.csv"}}, "In b.csv it is 41 of 100 (41.0%)"),
        ({"path": ["a.csv", "b.csv"]}, "In b.csv it is 41 of 100 (41.0%)"),
    ],
)
@pytest.mark.parametrize("column", ["y", "x"])
def test_a_part_that_loses_far_more_rows_is_named_with_a_warning(load, keys, said, column):
    frame = table([3, *range(959, ROWS)], column)
    files = {"a.csv": frame[:900].to_csv(index=False), "b.csv": frame[900:].to_csv(index=False)}
    found = decision(load(frame.to_csv(index=False), files=files, drop_incomplete=True, **keys))
    assert "42 of 1,000 rows (4.2%)" in found.message
    assert said in found.message
    assert found.is_warning


@pytest.mark.parametrize("seed", range(10))
def test_rows_that_are_lost_at_random_single_out_no_part(load, seed):
    lost = np.random.default_rng(seed).choice(ROWS, 40, replace=False)
    found = decision(load(table(lost).to_csv(index=False), time="t", split={"column": "part"}))
    assert (found.is_warning, "elsewhere" in found.message) == (False, False)


def test_a_dropped_row_may_lack_its_time(load):
    frame = table([5]).assign(t=lambda rows: rows.t.mask(rows.y.isna()))
    assert len(load(frame.to_csv(index=False), time="t")) == ROWS - 1


@pytest.mark.parametrize(
    ("lost", "keys", "said"),
    [
        (range(0, 80, 2), {}, 'In the class "0" it is 40 of 500'),
        (range(0, 1000, 25), {"group": "site"}, 'In the group "s0" it is 40 of 40'),
        (
            range(0, 1000, 25),
            {"target": "level", "task": "regression"},
            "lowest fifth of the target's values",
        ),
        ([*range(0, 900, 31), *range(990, 1000)], {"time": "t"}, "In the latest 2% in time it is 10 of 20"),
    ],
)
def test_a_class_a_group_or_a_short_test_window_that_loses_far_more_is_named(load, lost, keys, said):
    frame = table(lost, "x").assign(site=[f"s{row % 25}" for row in range(ROWS)], level=np.arange(ROWS) % 25)
    assert said in decision(load(frame.to_csv(index=False), drop_incomplete=True, **keys)).message


@pytest.mark.parametrize("seed", range(5))
def test_random_losses_single_out_none_of_many_groups(load, seed):
    frame = table(np.random.default_rng(seed).choice(ROWS, 150, replace=False)).assign(
        site=np.arange(ROWS) // 10
    )
    assert "elsewhere" not in decision(load(frame.to_csv(index=False), group="site")).message
