import os
import subprocess
import sys

import reportgen
from reportgen.bundled import bundled_folder

SPEC = """\
datasets:
  birds: {path: penguins.csv, target: sex, missing: {sex: [NA]}, positive: female, slices: [island]}
models:
  logistic_regression: {grid: {C: [0.1, 1], balance: [none, smote]}}
  random_forest: {grid: {n_estimators: [5, 10]}, threshold: {maximize: f1}}
tuning: {folds: 3}
metrics: [mcc, roc_auc]
"""


def build_in(folder, *flags, **environment):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "penguins.csv").write_bytes((bundled_folder("specs") / "penguins.csv").read_bytes())
    (folder / "spec.yaml").write_text(SPEC)
    command = [sys.executable, "-m", "reportgen", "build", str(folder / "spec.yaml"), "-o", "out", *flags]
    command += ["--format", "html,pdf,md,figures,latex,predictions"]
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, capture_output=True)
    return {path.name: path.read_bytes() for path in (folder / "out").rglob("*") if path.is_file()}


def test_every_file_is_the_same_in_another_place_time_zone_locale_and_cache_state(tmp_path):
    first = build_in(tmp_path / "first", "--jobs", "1", PYTHONHASHSEED="1", TZ="UTC", LC_ALL="C.UTF-8")
    assert {"report.pdf", "report.html", "report.md", "predictions.csv", "results.json"} <= set(first)
    assert {"birds-random-forest-curves.svg", "tables.tex"} <= set(first)
    assert not any(str(tmp_path).encode() in content for content in first.values())

    elsewhere = tmp_path / "quite/elsewhere"
    elsewhere.mkdir(parents=True)
    (elsewhere / "matplotlibrc").write_text("lines.linewidth: 9\nfont.size: 20\ntimezone: Asia/Tokyo\n")
    odd = {"PYTHONHASHSEED": "2", "TZ": "Pacific/Chatham", "LC_ALL": "C", "SOURCE_DATE_EPOCH": "1700000000"}
    assert build_in(elsewhere, "--jobs", "2", "--no-cache", **odd, OPENBLAS_NUM_THREADS="2") == first
    assert build_in(tmp_path / "warm", PYTHONHASHSEED="3") == first


def test_adding_a_model_changes_no_other_models_results(tmp_path):
    def models_of(models):
        spec = {"datasets": {"d": {"builtin": "wine"}}, "models": models, "metrics": ["f1_macro", "mcc"]}
        return reportgen.build(spec, tmp_path, formats="json", cache=False).datasets["d"].models

    forest = {"random_forest": {"grid": {"n_estimators": [3, 6]}}}
    alone, in_company = (
        models_of(forest),
        models_of({"extra_trees": {"params": {"n_estimators": 3}}, **forest}),
    )
    assert alone == {name: in_company[name] for name in alone}
