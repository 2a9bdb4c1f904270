import numpy as np
import pandas as pd
import pytest

from reportgen import InputError

# new is right on 11 rows where old is wrong, and wrong on 1 where old is right. For that difference of 0.1,
# the exact conditional interval starts at 0.028, and Tango's score interval ends at 0.177.
ROWS = [(1, 1, 1)] * 40 + [(0, 0, 0)] * 40 + [(1, 0, 1)] * 11 + [(0, 0, 1)] + [(1, 0, 0)] * 8
TABLE = pd.DataFrame(ROWS, columns=["y", "old", "new"]).assign(twin=lambda table: table["old"])


@pytest.fixture
def build(build_table):
    def build(*requirements, table=TABLE, kind="label", **spec):
        models = {name: {"predictions": {kind: name}} for name in table if name != "y"}
        spec = {"models": models, "metrics": ["accuracy"], "requirements": list(requirements), **spec}
        return build_table(table, **spec)

    return build


def equal_models(count, rows=400, accuracy=0.8):
    y = np.arange(rows) % 2
    wrong = np.random.default_rng(0).random((count, rows)) > accuracy
    return pd.DataFrame({"y": y} | {f"m{index}": y ^ each for index, each in enumerate(wrong)})


@pytest.mark.parametrize(
    ("requirement", "passed", "undecided"),
    [
        ({"model": "new", "beats": "old", "margin": 0.02}, True, False),
        ({"model": "new", "beats": "old", "margin": 0.04}, False, True),
        ({"model": "new", "beats": "old", "margin": 0.11}, False, False),
        ({"model": "new", "beats": "old", "metric": "error_rate", "margin": 0.02}, True, False),
        ({"model": "new", "beats": "old", "metric": "specificity"}, False, False),
        ({"model": "old", "not_worse_than": "new", "margin": 0.18}, True, False),
        ({"model": "old", "not_worse_than": "new", "margin": 0.16}, False, True),
        ({"model": "old", "not_worse_than": "new", "metric": "error_rate", "margin": 0.18}, True, False),
        ({"model": "old", "not_worse_than": "new", "metric": "error_rate", "margin": 0.09}, False, False),
        ({"not_worse_than": "new", "margin": 0.01}, True, False),
        # The same labels on 100 rows leave room for a few in a hundred that differ.
        ({"model": "twin", "not_worse_than": "old", "metric": "f1", "margin": 0.1}, True, False),
        ({"model": "twin", "not_worse_than": "old", "metric": "f1", "margin": 0.01}, False, True),
    ],
)
def test_a_margin_is_judged_by_the_paired_interval(build, requirement, passed, undecided):
    (found,) = build(requirement).requirements
    assert (found.passed, found.undecided) == (passed, undecided)


def test_a_margin_on_bias_is_about_its_size(build):
    y = np.random.default_rng(0).standard_normal(400)
    table = pd.DataFrame({"y": y, "over": 0.9 * y + 1, "under": 0.9 * y - 3})
    gates = [{"model": "over", "beats": "under", "margin": margin} for margin in (1.9, 2.1)]
    results = build(*gates, table=table, kind="value", metrics=["bias"])
    assert [each.passed for each in results.requirements] == [True, False]


def test_the_rows_that_are_said_to_settle_a_gate_do_settle_it(build):
    gate = {"model": "new", "metric": "accuracy", "min": 0.87, "bound": True}
    (found,) = build(gate).requirements
    assert (found.passed, found.undecided) == (False, True)
    assert f"about {found.rows_needed:,} test rows" in found.evidence[0]
    # The textbook size for 80% power to show 0.91 against 0.87 is 510.
    assert 400 < found.rows_needed < 800
    assert build(gate, table=pd.concat([TABLE] * (found.rows_needed // 100))).passed


def test_a_named_model_pays_for_no_other_model(build):
    gate, others = {"model": "new", "beats": "old"}, equal_models(12, 100, 0.5).drop(columns="y")
    alone, among = build(gate), build(gate, table=TABLE.join(others))
    assert alone.requirements == among.requirements
    assert among.passed


def test_the_leader_pays_for_being_chosen(build):
    table = equal_models(20)
    results = build(table=table)
    dataset = results.datasets["d"]
    low = dataset.models[dataset.leader].metrics["accuracy"].low
    gate = {"metric": "accuracy", "min": low - 0.005, "bound": True}
    named, chosen = build(gate | {"model": dataset.leader}, gate, table=table).requirements
    assert (named.passed, chosen.passed) == (True, False)
    # The best of 20 lies 1.87 standard errors of 0.02 above the truth on average.
    assert dataset.leader_optimism == pytest.approx(0.037, abs=0.015)


def test_the_verdict_against_the_baseline_does_not_pay_for_every_pair(build):
    dataset = build(table=equal_models(8, 200, 0.6)).datasets["d"]
    holm = next(
        each for each in dataset.comparisons if (each.model, each.against) == (dataset.leader, "baseline")
    )
    assert holm.p_adjusted == pytest.approx(36 * holm.p_value)
    assert holm.p_value < dataset.against_baseline[dataset.leader].p_adjusted <= 8.001 * holm.p_value


@pytest.mark.parametrize(
    ("requirement", "says"),
    [
        ({"not_worse_than": "old"}, "needs a `margin`"),
        ({"not_worse_than": "odl", "margin": 0.1}, 'no model "odl"'),
        ({"beats": "old", "not_worse_than": "old", "margin": 0.1}, "exactly one"),
        ({"metric": "f1", "min": 0.5, "margin": 0.1}, "no meaning without"),
        ({"beats": "old", "metric": "f1", "min": 0.5}, "no meaning with"),
        ({"beats": "old", "margin": -0.1}, "margin"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(build, requirement, says):
    with pytest.raises(InputError, match=says):
        build(requirement)


def test_a_p_value_of_one_is_put_in_words(build):
    (found,) = build({"model": "twin", "beats": "old"}).requirements
    assert "(p > 0.999)" in str(found.evidence)


def test_a_gate_without_an_interval_or_a_test_gives_its_reason_once(build):
    table = pd.DataFrame({"y": np.arange(40) / 3}).assign(
        a=lambda rows: rows.y + 1, b=lambda rows: rows.y / 2
    )
    limit, pair = build(
        {"metric": "max_error", "max": 9, "bound": True},
        {"model": "a", "beats": "b"},
        table=table,
        kind="value",
        metrics=["max_error"],
    ).requirements
    assert "(no interval: the largest error" in str(limit.evidence)
    assert "(no test: the largest error" in str(pair.evidence)


@pytest.mark.parametrize(("rows", "passed"), [(8, False), (4000, True)])
def test_two_perfect_rankings_need_enough_rows_to_count_as_equal(build, rows, passed):
    y = np.arange(rows) % 2
    table = pd.DataFrame({"y": y, "old": 0.2 + 0.6 * y, "new": 0.4 + 0.2 * y, "twin": 0.2 + 0.6 * y})
    gates = [{"model": name, "not_worse_than": "old", "margin": 0.01} for name in ("new", "twin")]
    other, twin = build(*gates, table=table, kind="score", metrics=["roc_auc"]).requirements
    assert (other.passed, other.undecided) == (passed, not passed)
    assert twin.passed


def test_the_same_few_labels_do_not_show_equality_in_a_metric_that_is_no_count(build):
    table = pd.DataFrame({"y": [0, 1, 2] * 4, "old": [0, 1, 2, 1] * 3, "new": [0, 1, 2, 1] * 3})
    gate = {"model": "new", "not_worse_than": "old", "margin": 0.01}
    (found,) = build(gate, table=table, metrics=["kappa_linear"]).requirements
    assert (found.passed, found.undecided) == (False, True)


@pytest.mark.parametrize(
    ("rows", "metric", "gate"),
    [
        # b drops 50 false alarms and none of 18 positives. Two lost positives in 20 would undo that gain.
        ({(1, 1, 1): 18, (1, 0, 0): 2, (0, 1, 1): 100, (0, 1, 0): 50, (0, 0, 0): 330}, 50, {"beats": "a"}),
        # By the rule of three, b may miss 9% more positives, which costs 0.18 a row.
        (
            {(1, 1, 1): 32, (1, 0, 0): 8, (0, 1, 1): 30, (0, 1, 0): 6, (0, 0, 0): 324},
            20,
            {"not_worse_than": "a", "margin": 0.01},
        ),
    ],
)
def test_agreement_on_a_rare_class_does_not_rule_out_a_loss_there(build, rows, metric, gate):
    table = pd.DataFrame([row for row, times in rows.items() for _ in range(times)], columns=["y", "a", "b"])
    metrics = [{"name": "cost", "fn": metric}]
    assert build({"model": "b", **gate}, table=table, metrics=metrics).requirements[0].outcome == "not_shown"
    many = pd.concat([table] * 30)
    assert build({"model": "b", **gate}, table=many, metrics=metrics).requirements[0].outcome == "met"


def test_a_test_on_a_few_periods_asks_for_more_periods(build_table):
    week = np.tile(np.arange(25), 20)
    y = np.random.default_rng(0).uniform(80, 120, 500)
    (found,) = build_table(
        {"y": y, "store": np.repeat(np.arange(20), 25), "week": week, "old": y + 10}
        | {"new": y + np.array([5, 12, 4, 9, 5])[week // 5]},
        {"time": "week", "group": "store", "split": {"strategy": "time", "folds": 4}},
        models={name: {"predictions": {"value": name}} for name in ("old", "new")},
        metrics=["mae"],
        requirements=[{"model": "new", "beats": "old"}],
    ).requirements
    assert (found.outcome, found.claims[0].needs, found.rows_needed) == ("not_shown", ["periods"], None)
