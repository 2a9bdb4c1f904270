import numpy as np
import pytest

X = np.random.default_rng(0).normal(size=120)


@pytest.mark.parametrize("split", ["holdout", "kfold", "time", {"strategy": "time", "folds": 3}])
def test_a_constant_explains_no_variance(build_table, split):
    results = build_table(
        {"t": np.arange(120), "x": X, "y": X + np.arange(120) / 100, "guess": 0.7},
        {"time": "t"},
        models={
            "ready": {"predictions": {"value": "guess"}},
            "empty": {"type": "lasso", "params": {"alpha": 99}},
        },
        metrics=["r2"],
        split=split,
    )
    for model in results.datasets["d"].models.values():
        r2 = model.metrics["r2"]
        assert r2.low < r2.value <= r2.high <= 0


def test_a_constant_score_has_no_skill_but_its_recall_stays_uncertain(build_table):
    results = build_table(
        {"y": (X > 0.5) * 1, "p": 0.8},
        models={"m": {"predictions": {"score": "p"}}},
        metrics=["kappa", "balanced_accuracy", "recall"],
    )
    kappa, balanced, recall = results.datasets["d"].models["m"].metrics.values()
    assert (kappa.low, kappa.high, balanced.low, balanced.high) == pytest.approx((0, 0, 0.5, 0.5))
    assert recall.low < recall.value == 1
