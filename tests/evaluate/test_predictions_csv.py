import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import reportgen


def test_every_held_out_metric_can_be_recomputed_from_the_file(tmp_path):
    spec = {
        "datasets": {"wine": {"builtin": "wine"}, "diabetes": {"builtin": "diabetes"}},
        "split": {"strategy": "kfold", "folds": 3, "repeats": 2},
        "models": {"knn": {}},
        "metrics": ["f1_macro", "roc_auc_ovr", "mae"],
    }
    results = reportgen.build(spec, tmp_path, formats="predictions", jobs=1)
    lines = pd.read_csv(tmp_path / "predictions.csv").query("model == 'knn'")
    oracles = {
        ("wine", "f1_macro"): lambda part: sk.f1_score(part.truth, part.prediction, average="macro"),
        ("wine", "roc_auc_ovr"): lambda part: sk.roc_auc_score(
            part.truth, part.filter(like="score:"), multi_class="ovr"
        ),
        ("diabetes", "mae"): lambda part: sk.mean_absolute_error(part.truth, part.prediction),
    }
    for (dataset, metric), oracle in oracles.items():
        folds = [oracle(part) for _, part in lines[lines.dataset == dataset].groupby(["repeat", "fold"])]
        estimate = results.datasets[dataset].models["knn"].metrics[metric]
        assert estimate.folds == pytest.approx(folds)
        assert estimate.value == pytest.approx(np.mean(folds))


def test_rows_keep_their_numbers_when_others_are_dropped(build_table, tmp_path):
    table = {"y": [1, None, 0, 1], "p": [0.9, 0.5, 0.2, 0.4], "w": [1, 1, 2, 3]}
    models = {"m": {"predictions": {"score": "p"}}}
    build_table(table, {"weight": "w"}, "predictions", models=models, baseline=False)
    assert (tmp_path / "out/predictions.csv").read_text().splitlines() == [
        "dataset,model,repeat,fold,row,truth,prediction,score,weight",
        "d,m,1,1,1,1,1,0.9,1.0",
        "d,m,1,1,3,0,0,0.2,2.0",
        "d,m,1,1,4,1,0,0.4,3.0",
    ]


def test_no_cell_is_a_formula_while_negative_numbers_stay_numbers(build_table, tmp_path):
    labels = ["=1+1", "-1", "@home", "-x", "plain"]
    build_table(
        {"y": labels, "guess": labels},
        formats="predictions",
        models={"+m": {"predictions": {"label": "guess"}}},
    )
    lines = pd.read_csv(tmp_path / "out/predictions.csv", dtype=str).query("model != 'baseline'")
    assert list(lines.truth) == list(lines.prediction) == ["'=1+1", "-1", "'@home", "'-x", "plain"]
    assert set(lines.model) == {"'+m"}


def test_id_group_and_time_follow_the_released_columns(build_table, tmp_path):
    table = {
        "y": [1, None, 0],
        "p": [0.9, 0.5, 0.2],
        "key": ["007", "8", "=9"],
        "who": ["ann", "bob", "@cy"],
        "day": ["2024-03-01", "2024-01-01", "2024-02-01"],
    }
    roles, models = {"id": "key", "group": "who", "time": "day"}, {"m": {"predictions": {"score": "p"}}}
    build_table(table, roles, "predictions", models=models, baseline=False)
    assert (tmp_path / "out/predictions.csv").read_text().splitlines() == [
        "dataset,model,repeat,fold,row,truth,prediction,score,id,group,time",
        "d,m,1,1,1,1,1,0.9,007,ann,2024-03-01",
        "d,m,1,1,3,0,0,0.2,'=9,'@cy,2024-02-01",
    ]
