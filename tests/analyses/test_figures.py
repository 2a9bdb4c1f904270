import numpy as np
import pytest
from sklearn import metrics as sk

READY = {"m": {"predictions": {"score": "p"}}}


def scored(rows=400, seed=0):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(int)
    return {"y": y, "p": (1 / (1 + np.exp(1 - random.normal(1.5 * y, 1)))).round(2)}


def drawn_areas(curves):
    return np.trapezoid(curves.roc.y, curves.roc.x), np.dot(np.diff(curves.pr.x), curves.pr.y[1:])


@pytest.mark.parametrize("rows", [60, 20_000])
def test_the_drawn_areas_are_those_of_scikit_learn(build_table, rows):
    table = scored(rows)
    table["p"] = table["p"] * np.random.default_rng(1).uniform(0.9, 1, rows)
    curves = build_table(table, models=READY).datasets["d"].models["m"].curves
    expected = sk.roc_auc_score(table["y"], table["p"]), sk.average_precision_score(table["y"], table["p"])
    assert (curves.roc.area, curves.pr.area) == pytest.approx(expected)
    assert drawn_areas(curves) == pytest.approx(expected, abs=1e-3)


def test_over_folds_the_drawn_area_is_the_folds_mean_and_not_the_pooled_one(build_table):
    table = scored()
    table["fold"] = np.arange(400) % 4
    table["p"] = table["p"] / 4 + table["fold"] / 4
    model = build_table(table, models=READY, split={"strategy": "predefined", "column": "fold"})
    curves = model.datasets["d"].models["m"].curves
    mean = np.mean([sk.roc_auc_score(table["y"][fold::4], table["p"][fold::4]) for fold in range(4)])
    assert mean - sk.roc_auc_score(table["y"], table["p"]) > 0.1
    assert drawn_areas(curves)[0] == pytest.approx(mean, abs=1e-3)
    assert len(curves.roc.folds) == 4


def test_with_many_classes_the_curve_is_the_macro_average(build_table):
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    scores = random.dirichlet([1, 1, 1], 300) + 0.3 * np.eye(3)[y]
    scores /= scores.sum(axis=1, keepdims=True)
    table = {"y": y, "a": scores[:, 0], "b": scores[:, 1], "c": scores[:, 2]}
    models = {"m": {"predictions": {"scores": {"0": "a", "1": "b", "2": "c"}}}}
    model = build_table(table, models=models).datasets["d"].models["m"]
    assert drawn_areas(model.curves)[0] == pytest.approx(
        sk.roc_auc_score(y, scores, multi_class="ovr"), abs=1e-3
    )
    assert model.class_curves["2"].roc.area == pytest.approx(sk.roc_auc_score(y == 2, scores[:, 2]))


def test_the_sweep_counts_rows_that_score_at_least_each_threshold(build_table):
    table = scored() | {"w": np.arange(400) % 3 + 1}
    sweep = build_table(table, {"weight": "w"}, models=READY).datasets["d"].models["m"].sweep
    assert 0.5 in sweep.thresholds
    for threshold, tp, fp, recall in zip(sweep.thresholds, sweep.tp, sweep.fp, sweep.recall, strict=True):
        flagged = table["p"] >= threshold
        assert (tp, fp) == (np.sum(flagged & (table["y"] == 1)), np.sum(flagged & (table["y"] == 0)))
        assert recall == pytest.approx(np.average(flagged, weights=table["w"] * table["y"]), abs=1e-6)


def test_crossing_curves_lead_in_their_own_ranges(build_table):
    # `early` ranks half the positives first and the rest last; `late` ranks them all behind 30 negatives.
    y = [1] * 50 + [0] * 30 + [0] * 70 + [1] * 50
    early = [0.9] * 50 + [0.5] * 100 + [0.1] * 50
    late = [0.5] * 50 + [0.9] * 30 + [0.1] * 70 + [0.5] * 50
    models = {name: {"predictions": {"score": name}} for name in ("early", "late")}
    leads = build_table({"y": y * 3, "early": early * 3, "late": late * 3}, models=models).datasets["d"].leads
    # The curves cross at 0.3, and the first ranges hold too few negatives to test.
    assert [lead.model for lead in leads if lead.model] == ["early", "late"]
    assert (leads[0].model, leads[1].fpr_from, leads[1].fpr_to, leads[-1].fpr_to) == (None, 0.05, 0.2, 1)


def test_ten_negatives_leave_every_range_untested(build_table):
    generator = np.random.default_rng(0)
    table = {"y": [1] * 90 + [0] * 10, "a": generator.random(100), "b": generator.random(100)}
    models = {name: {"predictions": {"score": name}} for name in "ab"}
    assert build_table(table, models=models).datasets["d"].leads == []


def test_residual_plots_count_every_row_and_store_none(build_table, tmp_path):
    y = np.random.default_rng(0).normal(size=500) + 123.456
    result = build_table({"y": y, "guess": y + 1}, models={"m": {"predictions": {"value": "guess"}}})
    residuals = result.datasets["d"].models["m"].residuals
    assert sum(residuals.predicted_by_actual.counts) == sum(residuals.histogram.counts) == 500
    assert residuals.histogram.edges[0] < -1 < residuals.histogram.edges[-1] < 0
    stored = (tmp_path / "out/results.json").read_text()
    assert not any(f"{value:.10g}" in stored for value in y)
