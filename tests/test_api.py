import pandas as pd
import pytest

import reportgen

TABLE = {"y": [1] * 9 + [0] * 11, "guess": [1] * 7 + [0] * 2 + [1] + [0] * 10, "box": ["a", "b"] * 10}
MODELS = {"<b>m</b>": {"predictions": {"label": "guess"}}}


def test_the_public_names_are_these():
    assert set(reportgen.__all__) == {
        *("build", "load_results", "metrics", "Results", "__version__"),
        *("ReportgenError", "InputError", "RunError"),
    }
    assert all(getattr(reportgen, name) for name in reportgen.__all__)


def test_build_returns_what_it_stored(build_table, tmp_path):
    assert build_table(TABLE, models=MODELS) == reportgen.load_results(tmp_path / "out")


def test_results_convert_to_frames(build_table):
    results = build_table(TABLE, {"slices": ["box"]}, models=MODELS, metrics=["accuracy", "recall"])
    assert results.to_frame("leaderboard")["accuracy"].tolist() == [0.85, 0.55]
    assert results.to_frame().set_index(["model", "metric"])["value"]["<b>m</b>", "recall"] == pytest.approx(
        7 / 9
    )
    assert results.to_frame("classes")["support"].tolist() == [11, 9, 11, 9]
    assert set(results.to_frame("slices")["slice"]) == {"a", "b"}
    assert results.to_frame("comparisons")["difference"].tolist() == [0.3]
    with pytest.raises(reportgen.InputError, match='did you mean "findings"'):
        results.to_frame("finding")


def test_a_notebook_shows_the_leaderboard_with_names_as_text(build_table):
    shown = build_table(TABLE, models=MODELS)._repr_html_()
    assert "<table" in shown
    assert "0.85" in shown
    assert "&lt;b&gt;m" in shown


def test_a_failed_requirement_is_a_result_and_no_exception(build_table):
    assert not build_table(TABLE, models=MODELS, requirements=[{"metric": "recall", "min": 0.9}]).passed


def test_a_bad_format_is_refused_before_anything_is_written(build_table, tmp_path):
    with pytest.raises(reportgen.InputError, match='did you mean "html"'):
        build_table(TABLE, formats=["htm"], models=MODELS)
    assert not (tmp_path / "out").exists()


def test_metrics_of_which_none_suits_the_task_are_refused(build_table):
    with pytest.raises(reportgen.InputError, match="none of these suits a binary task"):
        build_table(TABLE, models=MODELS, metrics=["rmse"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("spec", pd.DataFrame(TABLE)),
        ("spec", None),
        ("spec", "a\0.yaml"),
        ("output", 1),
        ("formats", 1),
        ("jobs", "2"),
        ("jobs", 1.5),
        ("cluster", object()),
        ("cache", "false"),
        ("overrides", None),
        ("overrides", [("seed", 1)]),
    ],
)
def test_an_argument_of_the_wrong_kind_is_an_input_error(tmp_path, name, value):
    spec = {"datasets": {"d": {"path": pd.DataFrame(TABLE), "target": "y"}}, "models": MODELS}
    with pytest.raises(reportgen.InputError, match=f"`{name}` cannot be"):
        reportgen.build(**{"spec": spec, "output": tmp_path / "out", name: value})
    assert not (tmp_path / "out").exists()


def test_only_a_path_can_be_loaded():
    with pytest.raises(reportgen.InputError, match="`path` cannot be a dict"):
        reportgen.load_results({})
