import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.execution import cache, fingerprints
from reportgen.models import network

MODELS = {
    "logistic_regression": {"grid": {"C": [-1, 0.1, 1]}, "threshold": {"maximize": "f1"}},
    "random_forest": {"grid": {"n_estimators": [2, 4]}},
    "mlp": {"params": {"max_iter": 3}},
}
SPLIT = {"validation": 0.25}


def build(bench, models=MODELS, table=None, **keys):
    table = bench.table() if table is None else table
    return bench.essence(bench.run(bench.plan(table, models, **{"split": SPLIT, **keys}), cache=True))


def entries():
    return sorted(cache.cache_folder().glob("*.npz"))


def test_a_warm_cache_gives_the_same_answers_without_a_fit(bench, fitted):
    uncached = bench.essence(bench.run(bench.plan(bench.table(), MODELS, split=SPLIT)))
    assert not cache.cache_folder().exists()
    assert build(bench) == uncached
    fitted.clear()
    assert build(bench) == uncached
    build(bench, title="Another", metrics=["roc_auc", "brier", "mcc"], confidence=0.9)
    assert not fitted


def test_a_new_grid_value_fits_only_what_is_new(bench, fitted):
    build(bench, {"ridge": {"grid": {"alpha": [1]}}}, bench.table(classes=0))
    fitted.clear()
    build(bench, {"ridge": {"grid": {"alpha": [1e9, 1]}}}, bench.table(classes=0))
    assert fitted == [{"alpha": 1e9}]


def test_a_change_in_anything_that_a_fit_reads_refits(bench, fitted, monkeypatch):
    def refits(model=None, table=None, **keys):
        fitted.clear()
        build(bench, {"m": {"type": "ridge", **(model or {})}}, table, **keys)
        return bool(fitted)

    table = bench.table()
    assert refits()
    assert not refits()
    assert refits(table=table.assign(a=table.a.mask(table.index == 5, 0.123)))
    assert refits(table=table.assign(w=table.a.abs()), dataset={"weight": "w"})
    assert refits(dataset={"positive": "0"})
    assert refits(split={"validation": 0.3})
    assert refits(seed=1)
    assert refits({"params": {"alpha": 2}})
    assert refits({"preprocess": {"scale": False}})
    assert refits({"balance": "class_weight"})
    assert refits({"calibrate": "sigmoid"})
    monkeypatch.setattr(fingerprints, "environment", lambda: "newer libraries")
    assert refits()


def test_an_edit_in_any_folder_of_our_own_code_changes_the_key(tmp_path, monkeypatch):
    package, key = Path(reportgen.__file__).parent, fingerprints.environment.__wrapped__
    copy = shutil.copytree(package, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    assert package == fingerprints._PACKAGE
    keys = [key()]
    monkeypatch.setattr(fingerprints, "_PACKAGE", copy)
    (copy / "notes.txt").write_text("no code")
    assert key() == keys[0]
    (copy / "later/added").mkdir(parents=True)
    for file in [*copy.rglob("__init__.py"), copy / "seeds.py", copy / "later/added/fitting.py"]:
        with file.open("a") as source:
            source.write("EDITED = True\n")
        keys.append(key())
    assert len(set(keys)) == len(keys)


def test_an_edit_in_a_helper_of_the_users_module_refits(bench, fitted):
    lines = ["class Mine:", "    def fit(self, X, y): ...", "    def predict(self, X):"]
    bench.write(
        "mine.py", "\n".join([*lines, "        import helper", "        return X[:, 0] * helper.SLOPE"])
    )
    found = []
    for slope in (1, 1, 2):
        bench.write("helper.py", f"SLOPE = {slope}")
        found.append(build(bench, {"m": {"type": "mine.Mine"}}, bench.table(classes=0), split={}))
    assert found[0] == found[1] != found[2]
    bench.write("money.py", "def profit(truth, answers):\n    return 1")
    profit = {"name": "profit", "type": "money.profit", "needs": "values", "better": "higher"}
    build(bench, {"m": {"type": "mine.Mine"}}, bench.table(classes=0), split={}, metrics=[profit])
    assert len(fitted) == 2


def test_an_edit_in_a_package_on_the_python_path_refits(bench, fitted, monkeypatch):
    bench.write(
        "src/in_development/__init__.py",
        "from sklearn.linear_model import Ridge\nfrom . import helper\nclass Mine(Ridge): ...",
    )
    monkeypatch.syspath_prepend(bench.folder / "src")
    for helper in ("A = 1", "A = 1", "A = 2"):
        bench.write("src/in_development/helper.py", helper)
        build(bench, {"m": {"type": "in_development.Mine"}}, bench.table(classes=0), split={})
    assert len(fitted) == 2


def test_ctrl_c_in_a_network_stops_the_build_and_caches_no_half_trained_fit(bench, monkeypatch):
    monkeypatch.setattr(network, "_loss", lambda *_: signal.raise_signal(signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            build(bench, {"mlp": {"grid": {"max_iter": [3]}}})
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not entries()


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: own[:100],
        lambda own, other: b"",
        lambda own, other: other,
        lambda own, other: own[:400] + bytes(8) + own[408:],
    ],
    ids=["cut", "emptied", "swapped", "overwritten"],
)
def test_a_damaged_entry_is_refitted(bench, fitted, damage):
    models = {"lda": {}}
    sound = build(bench, models)
    first, second = entries()
    first.write_bytes(damage(first.read_bytes(), second.read_bytes()))
    fitted.clear()
    assert build(bench, models) == sound
    assert len(fitted) == 1


def test_entries_are_plain_arrays_that_git_ignores(bench, monkeypatch):
    monkeypatch.setenv("REPORTGEN_CACHE", str(bench.folder))
    subprocess.run(["git", "init", "-q"], check=True)
    bench.write("notes.txt", "mine")
    build(bench, {"lda": {}})
    for path in entries():
        with np.load(path, allow_pickle=False) as members:
            assert members["held_out"].dtype == np.float64
    assert subprocess.check_output(["git", "status", "--porcelain"], text=True) == "?? notes.txt\n"


def test_the_oldest_entries_make_room_and_other_files_stay(bench, fitted, monkeypatch):
    build(bench, {"lda": {}})
    old, foreign = entries(), cache.cache_folder() / "weights.npz"
    foreign.write_bytes(bytes(100_000))
    for path in (*old, foreign):
        os.utime(path, (0, 0))
    monkeypatch.setattr(cache, "MOST_BYTES", 6 * 4096)
    build(bench, {"ridge": {"grid": {"alpha": [1, 2, 3, 4, 5, 6, 7]}}})
    assert 0 < len(set(entries()) - {foreign}) <= 6
    assert not set(old) & set(entries())
    assert foreign.exists()


def test_a_cache_that_cannot_be_written_fails_nothing(bench, monkeypatch):
    sound = build(bench, {"lda": {}})
    monkeypatch.setenv("REPORTGEN_CACHE", str(bench.write("a_file", "")))
    assert build(bench, {"lda": {}}) == sound


def test_a_cached_rebuild_does_not_import_scikit_learn(bench):
    bench.table().to_csv("d.csv", index=False)
    bench.write(
        "s.yaml", "datasets: {d: {path: d.csv, target: y}}\nmodels: {knn: {grid: {n_neighbors: [1, 3]}}}"
    )
    script = (
        "import reportgen, sys; reportgen.build('s.yaml', formats='json'); sys.exit('sklearn' in sys.modules)"
    )
    reportgen.build("s.yaml", formats="json")
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_memory_does_not_grow_with_the_number_of_candidates(bench, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", 100_000)
    table, peaks = bench.table(20_000, classes=0), []
    for count in (2, 4, 40):
        plan = bench.plan(
            table, {"ridge": {"grid": {"alpha": {"range": [1, count]}}}}, split={"validation": 0.7}
        )
        tracemalloc.start()
        bench.run(plan)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    answers_of_36_candidates = 36 * 14_000 * 8
    assert peaks[2] - peaks[1] < answers_of_36_candidates / 10
