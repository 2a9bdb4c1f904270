import pickle

import pandas as pd
import pytest

import reportgen

TABLE = {"y": ["1", "=x"] * 10, "guess": ["1"] * 4 + ["1", "=x"] * 8}
MODELS = {"@m": {"predictions": {"label": "guess"}}}


def test_a_build_gives_its_predictions_without_the_file(build_table):
    frame = build_table(TABLE, {"positive": "=x"}, models=MODELS).to_frame("predictions")
    own = frame[frame["model"] == "@m"]
    assert own["row"].tolist() == list(range(1, 21))
    assert (own["truth"].tolist(), own["prediction"].tolist()) == (TABLE["y"], TABLE["guess"])


def test_values_are_numbers_also_beside_labels(tmp_path):
    values = [n / 4 + 0.125 for n in range(20)]
    numbers = {"path": pd.DataFrame({"y": values, "guess": values[::-1]}), "target": "y"}
    labels = {"path": pd.DataFrame(TABLE), "target": "y", "positive": "1"}
    models = {
        "a": {"predictions": {"value": "guess"}, "datasets": ["numbers"]},
        "b": {"predictions": {"label": "guess"}, "datasets": ["labels"]},
    }
    spec = {"datasets": {"numbers": numbers, "labels": labels}, "models": models, "baseline": False}
    frame = reportgen.build(spec, tmp_path, formats="json", jobs=1).to_frame("predictions")
    assert frame["truth"].tolist() == [*values, *TABLE["y"]]


def test_a_folder_and_a_pickle_give_the_predictions_of_their_own_build_only(build_table, tmp_path):
    built = build_table(TABLE, {"positive": "=x"}, "predictions", models=MODELS)
    loaded, file = reportgen.load_results(tmp_path / "out"), tmp_path / "out/predictions.csv"
    for results in (loaded, pickle.loads(pickle.dumps(built))):
        pd.testing.assert_frame_equal(results.to_frame("predictions"), built.to_frame("predictions"))

    build_table(TABLE, {"positive": "1"}, "predictions", models=MODELS)
    with pytest.raises(reportgen.InputError, match="does not belong to these results"):
        loaded.to_frame("predictions")
    file.write_bytes(file.read_bytes() + b"more")
    with pytest.raises(reportgen.InputError, match="was changed"):
        reportgen.load_results(tmp_path / "out").to_frame("predictions")
    file.unlink()
    with pytest.raises(reportgen.InputError, match="build with the format `predictions`"):
        loaded.to_frame("predictions")
