"""After any change to what a model runs or reads, `verify` fails and `build` reports the new score."""

import json
import sys
from pathlib import Path

import pytest

from reportgen.execution import executor

RULE = """
{top}
class Rule:
    def __init__(self, file=None):
        self.file = file

    def fit(self, X, y):
        {fit}

    def predict(self, X):
        return (self.sign * X[:, 0] > 0).astype(int)
"""
ADD_PATH = "import pathlib, sys; sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / 'lib'))"
READ = "self.sign = int(open({}).read().split('=')[1])"
# The file that holds the sign, the module's first lines, the body of `fit`, and the model's further keys.
CASES = {
    "a parameter": ("eval/sign.txt", "", READ.format("self.file"), {"params": {"file": "eval/sign.txt"}}),
    "a grid value": ("sign.txt", "", READ.format("self.file[0]"), {"grid": {"file": [["sign.txt"]]}}),
    "depends_on": ("eval/w/a/b.txt", "", READ.format("'eval/w/a/b.txt'"), {"depends_on": ["w/"]}),
    "a pattern": ("eval/w1.txt", "", READ.format("'eval/w1.txt'"), {"depends_on": "w*.txt"}),
    "a far helper": ("lib/far.py", f"{ADD_PATH}; import far", "self.sign = far.SIGN", {}),
    "a lazy far helper": ("lib/far.py", ADD_PATH, "import far; self.sign = far.SIGN", {}),
    "a path added in the fit": ("lib/far.py", "", f"{ADD_PATH}; import far; self.sign = far.SIGN", {}),
    "a computed name": ("eval/near.py", "", "self.sign = __import__('ne' + 'ar').SIGN", {}),
    "a package on the path": ("src/kit/signs.py", "from kit.signs import SIGN", "self.sign = SIGN", {}),
}


@pytest.fixture
def project(bench, command, monkeypatch):
    path = [str(bench.folder / "src"), *sys.path]
    bench.write("eval/d.csv", "x,y\n" + "1,1\n-1,0\n" * 30)

    def write_spec(model, **keys):
        spec = {"datasets": {"d": {"path": "d.csv", "target": "y"}}, "models": {"m": model}}
        bench.write("eval/s.yaml", json.dumps({**spec, "metrics": ["accuracy"], **keys}))

    def build(*flags):
        monkeypatch.setattr(sys, "path", list(path))  # as in a new process
        code, said = command("build", "eval/s.yaml", "-o", "out", "--format", "json", *flags)
        assert code == 0, said
        return json.loads(Path("out/results.json").read_text())

    return write_spec, build, lambda: command("verify", "eval/s.yaml", "-o", "out")


def accuracy(results):
    return results["datasets"]["d"]["models"]["m"]["metrics"]["accuracy"]["value"]


@pytest.mark.parametrize("name", CASES)
def test_a_change_is_seen_by_verify_and_by_the_cache(bench, project, fitted, name):
    (write_spec, build, verify), (file, top, fit, keys) = project, CASES[name]
    bench.write("eval/mine.py", RULE.format(top=top, fit=fit))
    bench.write(file, "SIGN = +1")
    write_spec({"type": "mine.Rule", **keys})
    first = build()
    fitted.clear()
    assert (accuracy(first), build(), fitted, verify()[0]) == (1, first, [], 0)
    bench.write(file, "SIGN = -1")
    code, said = verify()
    assert code == 1
    assert f"{Path(file).name} changed" in said
    assert accuracy(build()) == 0


def test_a_module_that_only_a_worker_imports_is_recorded_too(bench, project, monkeypatch):
    write_spec, build, _ = project
    bench.write("eval/mine.py", RULE.format(top="", fit=CASES["a path added in the fit"][2]))
    bench.write("lib/far.py", "SIGN = 1")
    write_spec({"type": "mine.Rule"})
    monkeypatch.setattr(executor, "SECONDS_WORTH_WORKERS", 0)
    assert list(build("--jobs", 2)["provenance"]["modules"]) == ["../lib/far.py", "mine.py"]


def test_the_models_own_class_in_a_src_layout_is_hashed(bench, project):
    write_spec, build, verify = project
    bench.write("src/kit/__init__.py", "")
    write_spec({"type": "kit.rules.Rule"})
    bench.write("src/kit/rules.py", RULE.format(top="", fit="self.sign = +1"))
    assert accuracy(build()) == 1
    bench.write("src/kit/rules.py", RULE.format(top="", fit="self.sign = -1"))
    assert "../src/kit/rules.py changed" in verify()[1]
    assert accuracy(build()) == 0


def test_a_new_file_under_depends_on_and_a_metrics_file_make_the_report_stale(bench, project):
    write_spec, build, verify = project
    bench.write("eval/w/a.txt", "")
    bench.write("eval/price.txt", "1")
    bench.write("eval/money.py", "def profit(truth, labels, prices):\n    return 1")
    profit = {"type": "money.profit", "needs": "labels", "better": "higher", "prices": "price.txt"}
    write_spec({"type": "knn", "depends_on": "w"}, metrics=[profit])
    assert list(build()["provenance"]["files"]) == ["price.txt", "w/a.txt"]
    bench.write("eval/w/b.txt", "")
    bench.write("eval/price.txt", "2")
    said = verify()[1]
    assert "w/b.txt is new" in said
    assert "price.txt changed" in said


def test_depends_on_must_name_a_file_and_a_folder_in_params_is_pointed_out(bench, project, command):
    write_spec, build, _ = project
    bench.write("eval/mine.py", RULE.format(top="", fit="self.sign = 1"))
    write_spec({"type": "mine.Rule", "params": {"file": "weights"}, "depends_on": ["wieghts"]})
    bench.write("eval/weights/a.bin", "")
    code, said = command("check", "eval/s.yaml")
    assert (code, 'no file at "wieghts"' in said) == (2, True)
    write_spec({"type": "mine.Rule", "params": {"file": "weights"}})
    assert "depends_on" in build()["datasets"]["d"]["models"]["m"]["notes"][0]


def test_a_module_keeps_its_working_folder_to_itself_and_a_metric_prints_nothing(bench, project, command):
    write_spec, _, _ = project
    top = "import os; os.chdir(os.path.dirname(__file__))\ndef loud(truth, labels): print('noise'); return 1"
    bench.write("eval/mine.py", RULE.format(top=top, fit=READ.format("'sign.txt'")))
    bench.write("eval/sign.txt", "SIGN = 1")
    write_spec(
        {"type": "mine.Rule"},
        metrics=["accuracy", {"type": "mine.loud", "needs": "labels", "better": "higher"}],
    )
    code, said = command("build", "eval/s.yaml", "-o", "out", "--format", "json")
    assert (code, "noise" in said, Path.cwd()) == (0, False, bench.folder)
    assert accuracy(json.loads(Path("out/results.json").read_text())) == 1
