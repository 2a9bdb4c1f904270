import numpy as np
import pytest

WEIGHTS = np.array([1, 9, 0, 2] * 10)
X = np.array([0, 10, 500, 4] * 10, float)


def test_means_and_deviations_use_the_weights(build_table, tmp_path):
    table = {"y": X + 0.5, "x": np.where(X == 4, np.nan, X), "w": WEIGHTS}
    spec = {"models": {"ridge": {}}, "formats": "md"}
    found = build_table(table, {"weight": "w", "task": "regression"}, **spec).datasets["d"]
    assert found.target.mean == pytest.approx(98 / 12 + 0.5)
    assert found.target.std == pytest.approx(np.cov(X, aweights=WEIGHTS) ** 0.5)
    assert (found.column_profiles["x"].mean, found.column_profiles["x"].missing) == (pytest.approx(9), 10)
    assert "a weighted mean of 8.667" in (tmp_path / "out/report.md").read_text()


def test_classes_have_their_rows_and_their_share_of_the_weight(build_table):
    table = {"y": (X == 10) * 1, "guess": 1, "w": WEIGHTS}
    results = build_table(table, {"weight": "w"}, models={"m": {"predictions": {"label": "guess"}}})
    target = results.datasets["d"].target
    assert (target.counts, target.shares) == ({"0": 30, "1": 10}, pytest.approx({"0": 0.25, "1": 0.75}))
