import numpy as np
import pandas as pd
import pytest

from reportgen.models.learner import Learner

IN_PLACE = {"type": "sklearn.preprocessing.Normalizer", "params": {"copy": False}}


@pytest.mark.parametrize(
    "model",
    [
        {"type": "logistic_regression", "drop": ["words"]},
        {"type": "logistic_regression"},
        {"type": "lda"},
        {"type": "knn", "preprocess": {"pca": 3}, "drop": ["words"]},
        {"type": "logistic_regression", "steps": {"unit": IN_PLACE}, "drop": ["words"]},
        {"type": "logistic_regression", "preprocess": {"polynomial": 2}},
    ],
    ids=["dense", "sparse", "a column without output", "pca", "a step that overwrites", "polynomial"],
)
def test_shuffling_the_encoded_columns_is_the_same_as_shuffling_the_table(bench, monkeypatch, model):
    random = np.random.default_rng(0)
    table = bench.table(100).assign(
        b=lambda table: table.b.mask(np.arange(100) % 7 == 0),
        colour=random.choice(["red", "green", None], 100),
        rare=["odd"] + ["even"] * 99,
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.permutation(100) * 9, "D"),
        words=random.choice(["good dog", "bad dog", "good cat"], 100),
    )
    dataset = {"features": ["a", "colour", "day", "rare", "words", "b"], "text": ["words"]}
    plan = bench.plan(table, {"m": model}, dataset, metrics=["brier"], diagnostics={"importance": True})

    def worsenings():
        return {each.column: each.worsening for each in bench.run(plan)["m"].analyses["importance"]}

    quick = worsenings()
    monkeypatch.delattr(Learner, "shuffler")
    assert quick["a"] > 0
    assert quick == pytest.approx(worsenings(), abs=1e-12)
