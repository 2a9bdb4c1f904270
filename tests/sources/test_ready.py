import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import log_loss

from reportgen.errors import InputError

POINTS = {"y": [1, 1, 1, 1, 0, 0, 0, 0], "points": [500, 550, 550, 700, 600, 600, 800, 800]}
LOWER = {"score": "points", "direction": "lower"}
NETWORK = """
datasets: {d: {path: d.csv, target: y}}
models: {m: {predictions: {path: "z{run}.npy", runs: [a, b], logits: true, history: "log{run}.csv"}}}
"""


def test_a_row_at_or_below_a_lower_threshold_is_positive(build_table, tmp_path):
    models = {"m": {"predictions": LOWER, "threshold": 550}}
    model = build_table(POINTS, None, "json,md,predictions", models=models).datasets["d"].models["m"]
    assert [model.metrics[name].value for name in ("roc_auc", "recall", "precision")] == [0.875, 0.75, 1]
    assert model.threshold == 550
    points, y = np.array(POINTS["points"]), np.array(POINTS["y"])
    assert model.sweep.thresholds == sorted(model.sweep.thresholds)
    assert model.sweep.tp == [y[points <= each].sum() for each in model.sweep.thresholds]
    assert (
        pd.read_csv(tmp_path / "out/predictions.csv").query("model == 'm'").score.tolist() == POINTS["points"]
    )
    assert "A score of 550 or less counts as positive" in (tmp_path / "out/report.md").read_text()


def test_a_lower_threshold_is_tuned_in_the_score_s_own_unit(build_table):
    table = {name: values * 2 for name, values in POINTS.items()} | {
        "part": ["validation"] * 8 + ["test"] * 8
    }
    models = {"m": {"predictions": LOWER, "threshold": {"maximize": "accuracy"}}}
    results = build_table(table, {"split": {"column": "part"}}, models=models)
    assert results.datasets["d"].models["m"].threshold == 575


def test_a_lower_score_is_calibrated_into_the_probability_of_the_positive_class(bench):
    table = pd.DataFrame(POINTS).loc[np.arange(16) // 2].assign(part=["validation", "test"] * 8)
    keys = {"split": {"column": "part"}}
    _, found = bench.model(table, {"predictions": LOWER, "calibrate": "isotonic"}, keys)
    np.testing.assert_allclose(found.folds[0].test.scores, [1, 1, 1, 1 / 3, 1 / 3, 1 / 3, 0, 0])
    assert (found.direction, found.folds[0].threshold) == ("higher", 0.5)
    with pytest.raises(InputError, match="a temperature scales logits"):
        bench.plan(table, {"m": {"predictions": LOWER, "calibrate": "temperature"}}, keys)


def test_a_temperature_recovers_logits_whose_probabilities_round_to_0_and_1(bench):
    table = bench.table(200).assign(huge=lambda table: 1000 * table.a, part=["validation", "test"] * 100)
    models = {
        name: {"predictions": {"score": name, "logits": True}, "calibrate": "temperature"}
        for name in ("a", "huge")
    }
    found = bench.run(bench.plan(table, models, {"split": {"column": "part"}}))
    np.testing.assert_allclose(*(found[name].folds[0].test.scores for name in models), atol=1e-5)


def run_columns(name, errors):
    """Labels for y = 0, 1, 0, 1, … that are wrong in the first so many rows of each run."""
    return {
        f"{name}{run}": (np.arange(2000) % 2) ^ (np.arange(2000) < wrong) for run, wrong in enumerate(errors)
    }


@pytest.mark.parametrize("split", [{"strategy": "none"}, {"strategy": "kfold", "folds": 4}])
def test_one_lucky_run_does_not_win_a_comparison(build_table, tmp_path, split):
    table = {"y": np.arange(2000) % 2, "half": np.arange(2000) // 1000}
    table |= run_columns("a", [100, 500, 300]) | run_columns("b", [400, 200, 360])
    models = {name: {"predictions": {"label": name + "{run}", "runs": [0, 1, 2]}} for name in "ab"}
    requirements = [{"model": "a", "beats": "b"}, {"model": "a", "metric": "accuracy", "min": 0.9}]
    results = build_table(
        table,
        {"slices": ["half"]},
        "json,predictions",
        models=models,
        metrics=["accuracy"],
        requirements=requirements,
        split=split,
    )
    model = results.datasets["d"].models["a"]
    found = model.metrics["accuracy"]
    assert model.seed_spread["accuracy"].values == pytest.approx([0.95, 0.75, 0.85])
    assert found.value == pytest.approx(0.85)
    assert found.value - found.low == pytest.approx(stats.t.ppf(0.975, 2) * 0.1 / 3**0.5, abs=0.005)
    assert model.slices["half"]["0"].metrics["accuracy"].value == pytest.approx(0.7, abs=0.002)
    assert [each.passed for each in results.requirements] == [False, False]
    lines = pd.read_csv(tmp_path / "out/predictions.csv").query("model == 'a'")
    assert (lines.truth == lines.prediction).groupby(lines.run).mean().tolist() == pytest.approx(
        [0.95, 0.75, 0.85]
    )


def test_runs_that_agree_can_win_a_comparison(build_table):
    table = {"y": np.arange(2000) % 2} | run_columns("a", [100, 110, 105]) | run_columns("b", [300])
    models = {
        "a": {"predictions": {"label": "a{run}", "runs": [0, 1, 2]}},
        "b": {"predictions": {"label": "b0"}},
    }
    [pair] = build_table(table, models=models, metrics=["accuracy"], baseline=False).datasets["d"].comparisons
    assert (pair.model, pair.verdict, pair.difference) == ("b", "worse", pytest.approx(-195 / 2000))


def test_each_run_has_its_own_calibrator(build_table, bench):
    table = bench.table(200).assign(z1=lambda t: t.a, z2=lambda t: 5 * t.a, part=["validation", "test"] * 100)
    models = {
        "m": {"predictions": {"score": "z{run}", "runs": [1, 2], "logits": True}, "calibrate": "temperature"}
    }
    results = build_table(table, {"split": {"column": "part"}}, models=models, metrics=["log_loss"])
    assert results.datasets["d"].models["m"].seed_spread["log_loss"].std == pytest.approx(0, abs=1e-6)


@pytest.fixture
def network(bench):
    y, rng = np.arange(30) % 3, np.random.default_rng(0)
    pd.DataFrame({"y": y}).to_csv("d.csv", index=False)
    for run in "ab":
        np.save(f"z{run}.npy", rng.normal(size=(30, 3)) + np.eye(3)[y])
        bench.write(f"log{run}.csv", "loss\n2\n1\n")
    bench.write("spec.yaml", NETWORK)
    return y


@pytest.mark.parametrize("file", ["zb.npy", "logb.csv"])
def test_a_change_in_any_run_s_files_makes_the_report_stale(network, command, tmp_path, file):
    assert command("build", "spec.yaml", "--format", "json", "--jobs", "1")[0] == 0
    assert command("verify", "spec.yaml")[0] == 0
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:-2] + b"3\n")
    code, said = command("verify", "spec.yaml")
    assert code == 1
    assert f"{file} changed" in said


def test_logits_are_scored_without_scikit_learn(network, bench):
    bench.write("spec.yaml", NETWORK + "metrics: [log_loss]\n")
    script = (
        "import sys, reportgen; results = reportgen.build('spec.yaml', 'out', formats='json', jobs=1); "
        "print(results.datasets['d'].models['m'].metrics['log_loss'].value, 'sklearn' in sys.modules)"
    )
    value, imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    losses = [log_loss(network, softmax(np.load(f"z{run}.npy"), axis=1)) for run in "ab"]
    assert (float(value), imported) == (pytest.approx(np.mean(losses)), "False")


@pytest.mark.parametrize("code", ["miscalibrated", "score_inverted", "class_never_predicted"])
def test_a_fault_in_a_later_run_fails_no_findings(build_table, code):
    rng = np.random.default_rng(0)
    chances = rng.random(500)
    table = {"y": (rng.random(500) < chances) * 1, "p0": chances, "p1": chances, "p2": (1 - chances) / 4}
    for runs, is_clean in (([0, 1], True), ([0, 1, 2], False)):
        models = {"m": {"predictions": {"score": "p{run}", "runs": runs}}}
        results = build_table(table, models=models, requirements=[{"no_findings": [code]}])
        assert results.requirements[0].passed == is_clean
    [found] = [each for each in results.datasets["d"].findings if each.code == code]
    assert found.message.startswith("Run 2: ")
