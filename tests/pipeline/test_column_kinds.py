"""Lists, durations and unspaced text, from the spec to an exported model and back."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import reportgen
from reportgen.pipeline.exporting import ExportRequest, export_model
from reportgen.spec import load_spec


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    vectors, hours, liked = random.normal(size=(60, 3)), random.integers(50, size=60), np.arange(60) % 2
    table = pd.DataFrame(
        {
            "vector": list(vectors),
            "stay": pd.to_timedelta(hours, "h"),
            "review": np.array(["米饭难闻", "米饭好吃"])[liked],
            "y": 20 * (vectors[:, 0] - vectors[:, 2]) + hours + 10 * liked,
        }
    )
    table.loc[0, "vector"] = None
    table.to_parquet("d.parquet")
    return table[1:]


def build(models, keys="text: [review]"):
    Path("reportgen.yaml").write_text(
        f"datasets: {{d: {{path: d.parquet, target: y, drop_incomplete: true, {keys}}}}}\nmodels: {models}\n"
        "metrics: [r2]\ndiagnostics: {importance: true, effects: true}\n"
    )
    return reportgen.build("reportgen.yaml", "out", formats=["json"], jobs=1).datasets["d"]


@pytest.mark.parametrize("file", ["m.joblib", "m.skops"])
def test_each_kind_is_learnt_exported_and_scored_again(table, file):
    if file.endswith("skops"):
        pytest.importorskip("skops")
    models = build("{linear_regression: {}, lean: {type: linear_regression, drop: [vector]}}").models
    assert models["linear_regression"].metrics["r2"].value == pytest.approx(1)
    assert [each.column for each in models["linear_regression"].importance] == [
        "vector",
        "stay",
        "review",
    ]
    assert models["lean"].features == ["stay", "review"]
    export_model(load_spec(Path("reportgen.yaml")), Path("out"), ExportRequest(Path(file)), lambda *_: None)
    assert b"reportgen" not in Path(file).read_bytes()
    card = json.loads(Path(f"{file}.json").read_text())
    assert card["features"] == {"vector": "list of 3 numbers", "stay": "duration", "review": "text"}
    saved = build(f"{{again: {{file: {file}}}}}").models["again"]
    assert saved.metrics["r2"].value == pytest.approx(1)
    assert saved.analyses["effects"].coefficients["stay"] == pytest.approx(1 / 3600)


def test_a_saved_model_of_one_matrix_gets_a_column_for_each_number(table):
    matrix = np.stack(table["vector"])
    joblib.dump(model := LinearRegression().fit(matrix, table["y"]), "m.joblib")
    saved = build("{m: {file: m.joblib, features: [vector]}}", "").models["m"]
    assert saved.metrics["r2"].value == pytest.approx(model.score(matrix, table["y"]))


def test_an_id_that_a_saved_model_names_is_not_blamed_on_the_spec(table):
    table.assign(row_id=table.index).to_parquet("d.parquet")
    joblib.dump(LinearRegression().fit(pd.DataFrame({"row_id": table.index}), table["y"]), "m.joblib")
    findings = build("{m: {file: m.joblib}}", "").findings
    assert any("It is used because a saved model names it." in each.message for each in findings)
