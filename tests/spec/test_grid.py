import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.spec import candidates, grid_size
from reportgen.spec.grid import expand_range
from reportgen.spec.model import TuningSpec

BLOCKS = st.dictionaries(st.sampled_from("zyab"), st.lists(st.integers(), min_size=1, max_size=3), max_size=3)


def drawing(trials):
    return TuningSpec(search="random", trials=trials)


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("3", [3]),
        ("{range: [1, 4]}", [1, 2, 3, 4]),
        ("{range: [5, 25], step: 10}", [5, 15, 25]),
        ("{range: [1, 10], step: 4}", [1, 5, 9]),
        ("{range: [9, 1], step: 4}", [9, 5, 1]),
        ("{range: [0.1, 0.3], step: 0.1}", [0.1, 0.2, 0.3]),
        ("{range: [-0.1, 0.1], step: 0.1}", [-0.1, 0.0, 0.1]),
        ("{range: [0, 1], step: 0.5}", [0.0, 0.5, 1.0]),
        ("{range: [0, 1], count: 3}", [0.0, 0.5, 1.0]),
        ("{range: [10, 30], count: 3}", [10, 20, 30]),
        ("{log: [1e-3, 1e2], count: 6}", [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]),
        ("{log: [2, 16], count: 4}", [2, 4, 8, 16]),
        ("{log: [1, 10], count: 3}", [1.0, 3.16227766, 10.0]),
    ],
)
def test_ranges_include_their_ends_with_tidy_values_of_one_type(spec_of, written, values):
    [grid] = spec_of(f"models: {{knn: {{grid: {{p: {written}}}}}}}").models["knn"].grid
    assert repr(grid["p"]) == repr(values)


@given(st.integers(-500, 500), st.integers(0, 900), st.integers(1, 7))
def test_a_range_of_integers_equals_python_s(first, length, step):
    values = expand_range({"range": [first, first + length], "step": step})
    assert list(values) == list(range(first, first + length + 1, step))


@given(st.floats(1e-9, 1e9), st.floats(1e-9, 1e9), st.integers(2, 20))
def test_a_logarithmic_range_equals_numpy_s(first, last, count):
    assert expand_range({"log": [first, last], "count": count}) == pytest.approx(
        np.geomspace(first, last, count), rel=1e-9
    )


@given(st.lists(BLOCKS, max_size=3))
def test_grid_order_keeps_the_keys_as_written_with_the_last_fastest(grid):
    expected = [
        list(zip(block, values, strict=True))
        for block in grid or [{}]
        for values in itertools.product(*block.values())
    ]
    assert [list(each.items()) for each in candidates(grid, TuningSpec(), 0)] == expected
    assert grid_size(grid) == len(expected)


@given(st.integers(1, 30), st.integers(0, 99))
def test_a_random_search_draws_distinct_candidates_in_grid_order_and_more_trials_keep_them(trials, seed):
    grid = [{"a": [1, 2, 3], "b": [1, 2, 3, 4, 5]}, {"c": [1, 2, 3, 4, 5]}]
    drawn, more = candidates(grid, drawing(trials), seed), candidates(grid, drawing(trials + 1), seed)
    assert len(drawn) == min(trials, 20)
    assert drawn == [each for each in candidates(grid, TuningSpec(), 0) if each in drawn]
    assert all(each in more for each in drawn)


def test_every_candidate_is_as_likely_to_be_drawn():
    grid = [{"a": [0]}, {"a": [1, 2, 3]}]
    counts = Counter(candidates(grid, drawing(1), seed)[0]["a"] for seed in range(2000))
    assert [counts[value] for value in range(4)] == pytest.approx([500] * 4, abs=70)


def test_a_random_search_never_lists_its_grid(spec_of):
    vast = "{range: [1, 1000000000000]}"
    spec = spec_of(f"tuning: {{trials: 5}}\nmodels: {{knn: {{grid: {{a: {vast}, b: {vast}}}}}}}")
    grid = spec.models["knn"].grid
    assert grid_size(grid) == 10**24
    assert len({each["a"] for each in candidates(grid, spec.tuning, 0)}) == 5


def test_a_grid_at_the_limit_is_accepted(spec_of):
    assert (
        grid_size(spec_of("models: {knn: {grid: {p: {range: [1, 100000]}}}}").models["knn"].grid) == 100_000
    )
