"""What a requirement covers, and that none of it passes without evidence."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from reportgen import InputError

LABELS = {"m": {"predictions": {"label": "l"}}}


def rows(counted, columns):
    return pd.DataFrame(
        [row for row, times in counted.items() for _ in range(times)], columns=columns.split()
    )


@pytest.fixture
def judge(build_table):
    def judge(table, *requirements, dataset=None, **spec):
        spec = {"models": LABELS, "metrics": ["accuracy"], "requirements": list(requirements), **spec}
        found = build_table(table, dataset, **spec).requirements
        return found[0] if len(found) == 1 else found

    return judge


def outcomes(requirement, key="slice"):
    return {getattr(claim, key): claim.exempt or claim.outcome for claim in requirement.claims}


def test_the_four_outcomes_and_their_verdicts(build_table):
    """Recall is 80 of 100, and Wilson's interval starts at 0.711."""
    table = rows({(1, 1): 80, (1, 0): 20, (0, 0): 300}, "y l")
    for limits, outcome, verdict in [
        ({"min": 0.7}, "met", "green"),
        ({"min": 0.75}, "caution", "amber"),
        ({"min": 0.6, "warn": {"min": 0.85}}, "caution", "amber"),
        ({"min": 0.75, "bound": True}, "not_shown", "red"),
        ({"min": 0.9}, "not_met", "red"),
    ]:
        results = build_table(
            table, models=LABELS, metrics=["accuracy"], requirements=[{"metric": "recall", **limits}]
        )
        assert (results.requirements[0].outcome, results.verdict) == (outcome, verdict)
        assert "from 0.711 to 0.867" in results.requirements[0].evidence[0]


def test_the_worst_of_many_slices_is_not_pooled_away_and_stands_first(judge):
    sites = [(f"s{site}", at % 2, at % 2 * (site != 44)) for site in range(45) for at in range(100 - site)]
    table = pd.DataFrame(sites, columns=["site", "y", "l"])
    found = judge(table, {"metric": "recall", "min": 0.8, "slices": "each"}, dataset={"slices": ["site"]})
    assert (found.outcome, len(found.claims), found.claims[0].slice) == ("not_met", 45, "s44")
    assert found.evidence[0].startswith("Not met: m, where site is s44")


@pytest.mark.parametrize("scale", [1, 0.5])
def test_numbers_are_not_banded_for_a_requirement_unless_the_spec_cuts_them(judge, scale):
    codes = [(code * scale, at % 2, int(at < 50 and code != 7)) for code in range(1, 17) for at in range(100)]
    table = pd.DataFrame(codes, columns=["code", "y", "l"])
    gate = {"metric": "selection_rate", "across": "code", "min_ratio": 0.7}
    with pytest.raises(InputError, match="amounts or codes"):
        judge(table, gate, dataset={"protected": ["code"]})
    assert judge(table, gate, dataset={"protected": ["code"], "categorical": ["code"]}).claims[0].value == 0
    assert judge(table, gate, dataset={"protected": [{"code": [9 * scale]}]}).claims[0].value == 7 / 8


def test_every_row_of_a_slice_weighs_alike_whatever_its_fold(build_table):
    table = [(site, "a", at % 2, int(at < 200)) for site in range(5) for at in range(400)]
    table += [(0, "b", at % 2, int(at < 62)) for at in range(400)]
    table += [(site, "b", at, at) for site in range(1, 5) for at in range(2)]
    results = build_table(
        pd.DataFrame(table, columns=["site", "g", "y", "l"]),
        {"protected": ["g"], "split": {"column": "site"}},
        models=LABELS,
        requirements=[
            {"metric": "selection_rate", "across": "g", "min_ratio": 0.8},
            {"metric": "selection_rate", "slices": ["g"], "min": 0.3},
        ],
    )
    shown = results.datasets["d"].models["m"].slices["g"]["b"].metrics["selection_rate"].value
    values = [shown, *(each.claims[0].value for each in results.requirements)]
    assert values == pytest.approx([66 / 408, 66 / 204, 66 / 408])


def test_a_site_that_was_left_out_whole_has_an_ordinary_interval(build_table):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.integers(0, 2, 900), "site": np.repeat(list("abc"), 300)})
    table["p"] = table.y + rng.normal(size=900)
    models = {"m": {"predictions": {"score": "p"}}}
    by_site = {"group": "site", "slices": ["site"], "split": "leave_one_out"}
    found = build_table(table, by_site, models=models, metrics=["roc_auc"]).datasets["d"].models["m"]
    alone = build_table(table[:300], models=models, metrics=["roc_auc"]).datasets["d"].models["m"]
    assert found.slices["site"]["a"].metrics == alone.metrics


def test_runs_that_err_in_opposite_directions_do_not_cancel(judge):
    table = pd.DataFrame([(sex, at % 2, at) for sex in "fm" for at in range(500)], columns=["sex", "y", "at"])
    for run, favoured in zip("12", "fm", strict=True):
        table[f"l{run}"] = (table["at"] < np.where(table.sex == favoured, 300, 150)) * 1
    models = {"m": {"predictions": {"label": "l{run}", "runs": [1, 2]}}}
    gate = {"metric": "selection_rate", "across": "sex", "min_ratio": 0.8}
    found = judge(table, gate, dataset={"protected": ["sex"]}, models=models)
    assert outcomes(found, "run") == {"1": "not_met", "2": "not_met"}

    y = np.linspace(0, 9, 200)
    table = {"y": y, "v1": y * 1.01 + 5, "v2": y * 0.99 - 5, "old": y * 1.01 + 1}
    models = {
        "m": {"predictions": {"value": "v{run}", "runs": [1, 2]}},
        "old": {"predictions": {"value": "old"}},
    }
    gates = [{"model": "m", "metric": "bias", **keys} for keys in ({"min": -1, "max": 1}, {"beats": "old"})]
    assert [each.outcome for each in judge(table, *gates, models=models, metrics=["mae"])] == ["not_met"] * 2


def test_a_biased_mean_of_folds_is_not_judged(build_table):
    table = {"y": [1] * 20 + [0] * 980, "p": np.random.default_rng(0).random(1000)}
    results = build_table(
        table,
        {"split": {"folds": 20}},
        models={"m": {"predictions": {"score": "p"}}},
        metrics=["average_precision"],
        requirements=[{"metric": "average_precision", "min": 0.05}],
    )
    reported = results.datasets["d"].models["m"].metrics["average_precision"]
    assert reported.value > 0.05 > results.requirements[0].claims[0].value == reported.pooled
    assert not results.passed


def test_small_folds_do_not_outvote_most_of_the_rows(judge):
    at = np.arange(1000)
    table = pd.DataFrame({"y": at % 2, "fold": np.where(at < 800, 0, at // 10)})
    table["l"] = np.where((at < 800) & (at % 5 < 2), 1 - table.y, table.y)
    table["old"] = np.where((at >= 800) & (at % 5 < 2), 1 - table.y, table.y)
    models = LABELS | {"old": {"predictions": {"label": "old"}}}
    gates = {"model": "m", "metric": "recall", "min": 0.85, "bound": True}, {"model": "m", "beats": "old"}
    limit, pair = judge(table, *gates, models=models, split={"column": "fold"})
    assert [limit.outcome, pair.outcome] == ["not_met"] * 2
    assert [limit.claims[0].value, pair.claims[0].value] == pytest.approx([0.68, -0.24])


def test_the_largest_error_under_folds_is_the_largest(judge):
    table = {"y": np.linspace(0, 9, 100), "v": np.linspace(0, 9, 100) + np.r_[30, np.ones(99)]}
    models = {"m": {"predictions": {"value": "v"}}}
    found = judge(table, {"metric": "max_error", "max": 15}, models=models, metrics=["mae"], split="kfold")
    assert (found.outcome, found.claims[0].value) == ("not_met", 30)


def test_a_part_without_any_row_is_not_passed_over(judge):
    at = np.arange(300)
    table = pd.DataFrame({"l": at % 2, "age": at % 60, "site": np.where(at < 40, "lost", "kept")})
    dataset = {"slices": [{"age": [65]}, "site"], "labels": [0, 1, 2]}
    parts = {"slices": ["age"]}, {"slices": ["site"]}, {"classes": "each"}
    gates = [{"metric": "recall", "min": 0.5, **each} for each in parts]
    found = judge(table.assign(y=table.l.where(at >= 40)), *gates, dataset=dataset)
    worst = [(each.claims[0].reason, each.claims[0].slice or each.claims[0].label) for each in found]
    assert worst == [("no_test_rows", name) for name in ("65 or more", "lost", "2")]


def test_one_window_that_drifted_fails_a_limit_on_drift(judge):
    rng, at = np.random.default_rng(0), np.arange(3000)
    table = {"t": at, "x": rng.normal(size=3000) + (at >= 2500), "y": at % 2, "l": at % 2}
    dataset = {"time": "t", "features": ["x"], "split": {"strategy": "time", "folds": 5}}
    assert judge(table, {"psi": "x", "max": 0.25}, dataset=dataset).outcome == "not_met"


SIZES = rows(
    {("big", 1, 1): 50, ("big", 0, 0): 50, ("few", 1, 1): 5, ("few", 0, 0): 50, ("none", 0, 0): 40}, "g y l"
)


@pytest.mark.parametrize(
    ("keys", "outcome", "slices"),
    [
        ({}, "not_shown", ("met", "not_shown", "not_shown")),
        ({"min_rows": 1}, "not_shown", ("met", "not_shown", "min_rows")),
        # Wilson's interval for 5 of 5 starts at 0.57.
        ({"min_rows": 1, "bound": True}, "met", ("met", "met", "min_rows")),
        ({"min_rows": 6}, "met", ("met", "min_rows", "min_rows")),
        ({"min_rows": 51}, "not_shown", ("min_rows", "min_rows", "min_rows")),
    ],
)
def test_a_small_slice_is_not_shown_unless_its_interval_decides_or_it_is_exempt(judge, keys, outcome, slices):
    found = judge(
        SIZES, {"metric": "recall", "min": 0.5, "slices": "each", **keys}, dataset={"slices": ["g"]}
    )
    assert found.outcome == outcome
    assert tuple(outcomes(found)[name] for name in ("big", "few", "none")) == slices
    assert all(f"g {claim.slice}" in found.evidence[-1] for claim in found.claims if claim.exempt)


def test_only_periods_of_the_time_column_may_lie_outside_the_test_period(judge):
    day = np.arange(160)
    table = {"y": day % 2, "l": day % 2, "day": day, "site": np.where(day < 40, "closed", "open")}
    table["region"] = np.where(day < 9, None, "south")
    by_day, by_site, by_region = judge(
        table,
        *({"metric": "accuracy", "min": 0.9, "slices": [column]} for column in ("day", "site", "region")),
        dataset={
            "time": "day",
            "slices": [{"day": [120]}, "site", "region"],
            "split": {"strategy": "time", "test": 40},
        },
    )
    assert outcomes(by_day) == {"120 or more": "met", "under 120": "outside_test_period"}
    assert outcomes(by_site) == {"open": "met", "closed": "not_shown"}
    assert outcomes(by_region) == {"south": "met", "(missing)": "missing_values"}


def test_each_class_is_scored_against_the_rest(judge):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 600)
    scores = rng.dirichlet([1, 1, 1], 600) + np.eye(3)[y] * [0.6, 0.4, 0.1]
    scores /= scores.sum(axis=1, keepdims=True)
    table = {"y": np.array(list("abc"))[y], **dict(zip(("pa", "pb", "pc"), scores.T, strict=True))}
    models = {"m": {"predictions": {"scores": {name: f"p{name}" for name in "abc"}}}}
    names = "recall", "precision", "specificity", "roc_auc", "cost"
    found = judge(
        table,
        *({"metric": name, "min": 0, "classes": "each"} for name in names),
        models=models,
        metrics=["accuracy", {"name": "cost", "fp": 0, "fn": 600}],
    )
    for code, label in enumerate("abc"):
        truth, called = y == code, scores.argmax(axis=1) == code
        expected = [
            recall_score(truth, called),
            precision_score(truth, called),
            recall_score(~truth, ~called),
        ]
        expected += [roc_auc_score(truth, scores[:, code]), np.sum(truth & ~called)]
        values = [next(claim.value for claim in each.claims if claim.label == label) for each in found]
        assert values == pytest.approx(expected)


def test_the_negative_class_can_be_required_and_a_guessed_positive_class_cannot(judge):
    table = rows({("cat", "cat"): 90, ("cat", "dog"): 10, ("dog", "dog"): 30, ("dog", "cat"): 30}, "y l")
    found = judge(table, {"metric": "recall", "min": 0.7, "classes": "each"})
    assert outcomes(found, "label") == {"cat": "met", "dog": "not_met"}
    assert all(judge(table, {"metric": name, "min": 0.1}).passed for name in ("accuracy", "mcc", "f1_macro"))
    for gate in {"metric": "recall", "min": 0.4}, {"metric": "f1", "beats": "baseline"}:
        with pytest.raises(InputError, match="positive: cat"):
            judge(table, gate)


def test_a_critical_finding_voids_only_passes_and_only_until_it_is_acknowledged(build_table):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=300), "b": rng.normal(size=300)})
    table["y"] = table.a + rng.normal(size=300)
    spec = {
        "models": {"leaky": {"type": "ridge"}, "clean": {"type": "ridge", "features": ["a", "b"]}},
        "requirements": [
            {"model": "leaky", "beats": "baseline"},
            {"model": "leaky", "metric": "rmse", "max": 0},
            {"model": "clean", "metric": "rmse", "max": 5},
        ],
    }
    results = build_table(table.assign(copy=table.y * 2), **spec)
    assert [each.outcome for each in results.requirements] == ["not_shown", "not_met", "met"]
    assert results.requirements[0].claims[0].causes == ["target_leak"]
    acknowledged = [{"code": "target_leak", "model": "leaky", "reason": "It is known in advance."}]
    assert (
        build_table(table.assign(copy=table.y * 2), acknowledge=acknowledged, **spec).requirements[0].passed
    )


def test_drift_is_limited_without_the_diagnostics(judge):
    rng, late = np.random.default_rng(0), np.arange(3000) >= 2000
    table = pd.DataFrame(
        {"t": range(3000), "steady": rng.normal(size=3000), "moved": rng.normal(size=3000) + 2 * late}
    )
    table = table.assign(y=(table.steady + rng.normal(size=3000) > 0) * 1, p=1 / (1 + np.exp(-table.moved)))
    dataset = {"time": "t", "features": ["steady", "moved"], "split": {"strategy": "time", "test": 1000}}
    gates = [{"psi": name, "max": 0.25} for name in ("steady", "each", "score")]
    models = {"m": {"predictions": {"score": "p"}}}
    steady, each, score = judge(table, *gates, dataset=dataset, models=models)
    untrained = judge(table, gates[-1], models=models)
    assert (steady.outcome, score.outcome, untrained.outcome) == ("met", "not_met", "not_shown")
    assert outcomes(each, "column") == {"moved": "not_met", "steady": "met"}


def test_every_run_must_meet_a_limit_on_drift(judge):
    rng, late = np.random.default_rng(0), np.arange(1500) >= 1000
    table = pd.DataFrame({"part": np.where(late, "test", "train"), "y": np.arange(1500) % 2})
    table = table.assign(pa=rng.random(1500), pb=rng.random(1500) * np.where(late, 0.3, 1))
    spec = {
        "dataset": {"split": {"column": "part"}},
        "models": {"m": {"predictions": {"score": "p{run}", "runs": ["a", "b"]}}},
    }
    gate = {"psi": "score", "max": 0.25}
    assert outcomes(judge(table, gate, **spec), "run") == {"a": "met", "b": "not_met"}
    assert judge(table.assign(pb=table.pa.where(late)), gate, **spec).outcome == "not_shown"


def test_a_dataset_is_skipped_only_for_its_task_or_its_models(tmp_path):
    import reportgen

    def build(gate, **other):
        datasets = {"d": {"path": SIZES, "target": "y", "slices": ["g"]}, "e": {"path": SIZES, "target": "y"}}
        spec = {"datasets": datasets, "models": LABELS | other, "requirements": [gate]}
        return reportgen.build(spec, tmp_path / "out", formats="json").requirements[0]

    for keys in {"slices": "each", "min": 0.5}, {"slices": ["g"], "min": 0.5}, {"across": "g", "max_gap": 1}:
        with pytest.raises(InputError, match=r'"e" (has no slices|does not list)'):
            build({"metric": "accuracy", **keys})
    found = build({"model": "n", "metric": "accuracy", "min": 0.5}, n={**LABELS["m"], "datasets": ["d"]})
    assert (found.passed, found.skipped) == (True, ["e"])


@pytest.mark.parametrize(
    ("requirement", "says"),
    [
        ({"metric": "recall", "min": 0.7, "warn": {"min": 0.6}}, "could never warn"),
        ({"metric": "recall", "min": 0.7, "warn": {"max_gap": 0.1}}, "no meaning here"),
        ({"metric": "recall", "warn": {"min": 0.7}}, "no limit to meet"),
        ({"beats": "baseline", "warn": {"min": 0.1}}, "no meaning with `beats`"),
        ({"metric": "recall", "min": 0.7, "min_rows": 5}, "no meaning without"),
        ({"metric": "recall", "min": 0.7, "classes": ["2"]}, 'no class "2"'),
        ({"metric": "recall_macro", "min": 0.7, "classes": "each"}, "use `recall`"),
        ({"metric": "fpr", "max": 5}, "write 0.05"),
        ({"not_worse_than": "baseline", "margin": 2}, "write 0.02"),
        ({"psi": "score"}, "add `max`"),
        ({"psi": "age", "max": 0.2}, 'no feature "age"'),
    ],
)
def test_a_requirement_that_cannot_mean_what_it_says_is_refused(judge, requirement, says):
    with pytest.raises(InputError, match=says):
        judge(SIZES, requirement)
