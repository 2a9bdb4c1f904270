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
        ({"time": "t"}, "In the latest fifth in time it is 41 of 200 (20.5%)"),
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
