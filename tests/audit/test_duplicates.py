import numpy as np
import pandas as pd
import pytest
import yaml

from tests.audit.building import GIVEN, READY, RIDGE, built, findings, honest, with_parts


def duplicates(table, **keys):
    return findings(table, "duplicate_rows", **keys)


def coarse(columns, values, rows=600):
    codes = np.random.default_rng(0).integers(0, values, (rows, columns))
    return pd.DataFrame(codes).add_prefix("x").assign(y=np.arange(rows) % 2)


@pytest.mark.parametrize("table", [honest(), honest("regression"), coarse(30, 2, rows=300)])
def test_test_rows_copied_from_training_are_counted(table):
    (found,) = duplicates(with_parts(pd.concat([table, table[:5]])), split=GIVEN)
    assert found.message.startswith("5 of 100 test rows (5.0%)")


@pytest.mark.parametrize("strategy", ["holdout", "kfold"])
def test_a_file_that_repeats_its_rows_is_caught_under_a_random_split(strategy):
    assert duplicates(pd.concat([honest(), honest()[:60]]), split={"strategy": strategy})


def test_testing_on_the_training_rows_is_caught_even_with_one_feature():
    table = honest(rows=100).drop(columns="b")
    (found,) = duplicates(with_parts(pd.concat([table, table])), split=GIVEN)
    assert "(100%)" in found.message


@pytest.mark.parametrize(("columns", "values"), [(3, 2), (3, 10), (6, 4), (1, 2000)])
def test_coarse_columns_repeat_by_chance(columns, values):
    assert not duplicates(coarse(columns, values))


def test_a_coarse_table_with_derived_columns_repeats_by_chance():
    table = coarse(3, 10)
    assert not duplicates(table.assign(x3=table.x0 * 2, x4=table.x1**2, x5=-table.x2))


def test_free_text_does_not_repeat_by_chance_but_stock_phrases_do():
    def messages(numbers):
        return pd.DataFrame(
            {"text": [f"please call me back about order {n} today" for n in numbers], "y": numbers % 2}
        )

    assert duplicates(messages(np.arange(300) % 260), roles={"text": ["text"]})
    assert not duplicates(messages(np.arange(300) % 90), roles={"text": ["text"]})


def test_repeats_that_a_group_keeps_together_do_no_harm():
    table = honest().assign(source=range(300))
    assert not duplicates(pd.concat([table, table]), roles={"group": "source"})


def test_a_file_of_five_copies_is_not_taken_for_a_coarse_one():
    assert duplicates(pd.concat([honest()] * 5))


def test_small_classes_that_were_oversampled_are_found():
    table = honest("multiclass").query("y == 0 or index < 20")
    assert duplicates(pd.concat([table, table.query("y > 0").sample(170, replace=True, random_state=0)]))


def test_rows_that_all_repeat_by_nature_could_hide_copies():
    assert built(coarse(3, 2)).datasets["d"].checked["duplicate_rows"] == "not_checked"


def test_training_duplicates_concern_only_the_models_that_learnt_from_them():
    table = pd.concat([honest()] * 2).eval("p = 1 / (1 + exp(-a))")
    models = RIDGE | READY | {"tuned": READY["m"] | {"threshold": {"maximize": "f1"}}}
    (found,) = duplicates(table, models=models)
    assert [name for name in models if found.concerns(name)] == ["ridge", "tuned"]
    assert not duplicates(table, models=READY, roles={"features": ["a", "b"]}, split="holdout")


@pytest.mark.parametrize("roles", [{"drop": ["key"]}, {}])
def test_the_query_that_is_offered_removes_the_repeats(roles):
    table = pd.concat([honest()] * 2).rename(columns={"a": 'a "1"'})
    table = table.assign(key=range(600)) if roles else table
    (found,) = duplicates(table, roles=roles)
    dataset = built(table, roles=roles | yaml.safe_load(found.advice.split("`")[1])).datasets["d"]
    assert (dataset.rows, dataset.checked["duplicate_rows"]) == (300, "clear")
