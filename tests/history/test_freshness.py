"""After any change to what a model runs or reads, `verify` fails and `build` reports the new score."""

import hashlib
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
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
PANDAS = "self.sign = int(pd.read_csv('far/cut.txt', sep='=').columns[1])"
THREAD = "self.sign = int(c.ThreadPoolExecutor().submit(pathlib.Path('cut.txt').read_text).result()[7:])"
BY_PATH = (
    "s = u.spec_from_file_location('far', 'lib/far.py'); m = u.module_from_spec(s); "
    "s.loader.exec_module(m); self.sign = m.SIGN"
)
# The file that holds the sign, the module's first lines, the body of `fit`, and the model's further keys.
CASES = {
    "a parameter": ("eval/sign.txt", "", READ.format("self.file"), {"params": {"file": "eval/sign.txt"}}),
    "a grid value": ("sign.txt", "", READ.format("self.file[0]"), {"grid": {"file": [["sign.txt"]]}}),
    "depends_on": ("eval/w/a/b.txt", "", READ.format("'eval/w/a/b.txt'"), {"depends_on": ["w/"]}),
    "a pattern": ("eval/w1.txt", "", READ.format("'eval/w1.txt'"), {"depends_on": "w*.txt"}),
    "a file opened in the fit": ("eval/cut.txt", "", READ.format("'eval/cut.txt'"), {}),
    "a file opened on import": ("cut.txt", "TEXT = open('cut.txt').read()", "self.sign = int(TEXT[7:])", {}),
    "a file that pandas opens": ("far/cut.txt", "import pandas as pd", PANDAS, {}),
    "a file opened in a thread": ("cut.txt", "import concurrent.futures as c, pathlib", THREAD, {}),
    "a module run by its path": ("lib/far.py", "import importlib.util as u", BY_PATH, {}),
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
    bench.write(file, "SIGN = -1\n")
    code, said = verify()
    assert code == 1
    assert f"{Path(file).name} changed" in said
    assert accuracy(build()) == 0


@pytest.mark.parametrize(
    "path",
    [
        "pathlib.Path('now/cut.txt').resolve()",
        "os.path.realpath('now/cut.txt')",
        "os.readlink('now') + '/cut.txt'",
    ],
)
def test_a_link_that_the_code_resolves_is_moved(bench, project, fitted, path):
    write_spec, build, verify = project
    bench.write("eval/mine.py", RULE.format(top="import os, pathlib", fit=READ.format(path)))
    bench.write("v1/cut.txt", "SIGN = +1")
    bench.write("v2/cut.txt", "SIGN = -1")
    Path("now").symlink_to("v1")
    write_spec({"type": "mine.Rule"})
    first = build()
    fitted.clear()
    assert (accuracy(first), build(), fitted, verify()[0]) == (1, first, [], 0)
    Path("now").unlink()
    Path("now").symlink_to("v2")
    code, said = verify()
    assert (code, "no longer leads to ../v1" in said, accuracy(build())) == (1, True, 0)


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


@pytest.mark.parametrize(
    "fit",
    [
        "self.sign = -1 if os.path.exists('eval/w/flip.txt') else 1",
        "self.sign = -1 if Path('eval/w/flip.txt').is_file() else 1",
        "self.sign = -1 if glob.glob('eval/**/*.txt', recursive=True) else 1",
        "self.sign = -1 if list(Path('eval').rglob('*.txt')) else 1",
        "self.sign = -1 if 'flip.txt' in os.listdir('eval/w') else 1",
        "self.sign = 1\n        with suppress(OSError): self.sign = int(open('eval/w/flip.txt').read())",
    ],
)
def test_a_file_that_the_code_looked_for_in_vain_appears(bench, project, fitted, fit):
    write_spec, build, verify = project
    top = "import glob, os; from contextlib import suppress; from pathlib import Path"
    bench.write("eval/mine.py", RULE.format(top=top, fit=fit))
    bench.write("eval/w/other.bin", "")
    write_spec({"type": "mine.Rule"})
    first = build()
    fitted.clear()
    bench.write("eval/notes.md", "no input")
    assert (accuracy(first), build(), fitted, verify()[0]) == (1, first, [], 0)
    bench.write("eval/w/flip.txt", "-1")
    assert (verify()[0], accuracy(build()), verify()[0]) == (1, 0, 0)


def test_a_database_is_a_file_too(bench, project):
    write_spec, build, verify = project
    fit = "c = sqlite3.connect('s.db'); (self.sign,) = c.execute('pragma user_version').fetchone(); c.close()"
    bench.write("eval/mine.py", RULE.format(top="import sqlite3", fit=fit))
    write_spec({"type": "mine.Rule"})
    for sign, right in ((1, 1), (-1, 0)):
        with closing(sqlite3.connect("s.db")) as database:
            database.execute(f"pragma user_version = {sign}")
        assert (verify()[0], accuracy(build())) == (1, right)


@pytest.mark.parametrize(
    ("top", "fit", "named"),
    [
        ("import os", "self.sign = int(os.getenv('SIGN', 1))", ["SIGN"]),
        ("from os import environ; S = environ.get('SIGN', 1)", "self.sign = int(S)", ["SIGN"]),
        ("import os", "self.sign = int(dict(os.environ).get('SIGN', 1))", []),
    ],
)
def test_a_changed_variable_misses_the_cache_and_its_value_is_kept_nowhere(
    bench, project, fitted, monkeypatch, top, fit, named
):
    write_spec, build, verify = project
    bench.write("eval/mine.py", RULE.format(top=top, fit=fit))
    write_spec({"type": "mine.Rule"})
    first = build()
    fitted.clear()
    assert ('Not checked: "SIGN"' in verify()[1]) == bool(named)
    assert (accuracy(first), build(), fitted) == (1, first, [])
    assert first["provenance"].get("variables", []) == named
    monkeypatch.setenv("SIGN", "918273645")
    assert build() == first  # so the report has no digest of the value either
    assert fitted
    monkeypatch.setenv("SIGN", "-918273645")
    assert accuracy(build()) == 0
    assert not any(
        b"918273645" in file.read_bytes() for file in Path(os.environ["REPORTGEN_CACHE"]).rglob("*.npz")
    )


def test_a_file_of_secrets_counts_for_the_cache_but_is_not_in_the_report(bench, project):
    write_spec, build, _ = project
    bench.write("eval/mine.py", RULE.format(top="", fit=READ.format("'eval/.env'")))
    write_spec({"type": "mine.Rule"})
    for text, right in (("SIGN=1", 1), ("SIGN=-1", 0)):
        bench.write("eval/.env", text)
        results = build()
        assert (accuracy(results), results["provenance"].get("files", {})) == (right, {})


KEEPS_WHAT_IT_READ = """
import functools, pathlib, tempfile
HERE = pathlib.Path(__file__).parent

@functools.cache
def read(number):
    return int((HERE / f"{number // 10}.txt").read_text())

class Rule:
    def __init__(self, number=0):
        self.number = number

    def fit(self, X, y):
        self.sign = read(self.number // 10 * 10)
        with open(HERE / "log.txt", "a") as log, tempfile.TemporaryDirectory() as folder:
            log.write("fitted")
            (scratch := pathlib.Path(folder, "scratch")).write_text(folder)
            scratch.read_text()

    def predict(self, X):
        return (self.sign * X[:, 0] > 0).astype(int)
"""


def test_the_report_lists_what_its_own_fits_read_whatever_was_cached_or_kept(
    bench, project, monkeypatch, fitted
):
    write_spec, build, _ = project
    bench.write("eval/mine.py", KEEPS_WHAT_IT_READ)
    bench.write("eval/0.txt", "1"), bench.write("eval/1.txt", "1")
    write_spec({"type": "mine.Rule", "grid": {"number": [0, 10, 11]}})
    both = build("--jobs", 1)
    assert both["provenance"]["files"] == dict.fromkeys(["0.txt", "1.txt"], hashlib.sha256(b"1").hexdigest())
    assert str(bench.folder) not in json.dumps(both)
    fitted.clear()
    assert (build("--jobs", 1), fitted) == (both, [])
    # Candidate 11 opened nothing, since 10 had read its file. And it ran after 0 had read another.
    write_spec({"type": "mine.Rule", "grid": {"number": [11, 12]}})
    one = build("--jobs", 1)
    assert list(one["provenance"]["files"]) == ["1.txt"]
    monkeypatch.setattr(executor, "SECONDS_WORTH_WORKERS", 0)
    assert build("--jobs", 2, "--no-cache") == one


def test_a_copy_of_the_project_does_not_get_the_first_ones_fits(bench, command):
    for folder, sign in (("a", 1), ("b", -1)):
        bench.write(f"{folder}/mine.py", KEEPS_WHAT_IT_READ)
        bench.write(f"{folder}/0.txt", str(sign))
        bench.write(f"{folder}/d.csv", "x,y\n" + "1,1\n-1,0\n" * 30)
        spec = "datasets: {d: {path: d.csv, target: y}}\nmodels: {m: {type: mine.Rule}}\nmetrics: [accuracy]"
        command("build", bench.write(f"{folder}/s.yaml", spec), "-o", "out", "--format", "json")
        assert accuracy(json.loads(Path("out/results.json").read_text())) == (sign == 1)


def test_what_a_loader_its_model_and_a_metric_open_is_hashed(bench, project):
    write_spec, build, verify = project
    code = """
        def number(name):
            return float(open(f"eval/{name}.txt").read())

        def load(path):
            cut = number("cut")
            return lambda table: (number("sign") * table["x"] > cut).astype(int)

        def price(truth, labels):
            return number("price")
    """
    bench.write("eval/mine.py", code)
    for name in ("model", "cut", "sign", "price"):
        bench.write(f"eval/{name}.txt", "0.9" if name == "sign" else "0")
    price = {"type": "mine.price", "needs": "labels", "better": "higher"}
    write_spec({"file": "model.txt", "loader": "mine.load"}, metrics=["accuracy", price])
    first = build()
    assert list(first["provenance"]["files"]) == ["cut.txt", "model.txt", "price.txt", "sign.txt"]
    assert (accuracy(first), build()) == (1, first)
    for name, text, right in (("sign", "-1", 0), ("cut", "5", 0.5)):
        bench.write(f"eval/{name}.txt", text)
        assert f"{name}.txt changed" in verify()[1]
        assert accuracy(build()) == right


@pytest.mark.parametrize("folder", ["reports/s", "."])
def test_wide_patterns_and_folders_skip_reports(bench, command, folder):
    bench.write("d.csv", "x,y\n" + "1,1\n-1,0\n" * 30)
    bench.write("mine.py", RULE.format(top="import os", fit="self.sign = 1; list(os.walk('.'))"))
    model = "{type: mine.Rule, depends_on: [.]}"
    bench.write("s.yaml", f"datasets: {{d: {{path: '**/*.csv', target: y}}}}\nmodels: {{m: {model}}}")
    stored = set()
    for _ in range(2):
        assert command("build", "s.yaml", "-o", folder, "--format", "predictions")[0] == 0
        assert command("verify", "s.yaml", "-o", folder)[0] == 0
        stored.add(Path(folder, "results.json").read_bytes())
    assert len(stored) == 1


def test_another_reports_predictions_may_be_an_input_but_never_its_own(bench, command):
    spec = "datasets: {{d: {{path: '{}', target: {}}}}}\nmodels: {{m: {{predictions: {{label: {}}}}}}}"
    bench.write("d.csv", "y,guess\n" + "1,1\n0,0\n0,1\n" * 20)
    bench.write("a.yaml", spec.format("d.csv", "y", "guess"))
    bench.write("b.yaml", spec.format("r/*/predictions.csv", "truth", "prediction"))
    assert command("build", "a.yaml", "-o", "r/a", "--format", "predictions")[0] == 0
    before = Path("r/a/predictions.csv").read_bytes()
    assert command("build", "b.yaml", "-o", "b", "--format", "json")[0] == 0
    code, said = command("build", "b.yaml", "-o", "r/a", "--format", "json")
    assert (code, "cannot be an input" in said, Path("r/a/predictions.csv").read_bytes()) == (2, True, before)


def test_a_file_that_a_librarys_compiled_code_reads_is_hashed_and_one_that_it_writes_is_not(bench, project):
    write_spec, build, verify = project
    fit = "self.sign = pd.read_parquet('s.parquet').sign[0]; pq.write_table(pa.table({'x': X[0]}), 'x')"
    top = "import pandas as pd, pyarrow as pa, pyarrow.parquet as pq"
    bench.write("eval/mine.py", RULE.format(top=top, fit=fit))
    write_spec({"type": "mine.Rule"})
    for sign, right in ((1, 1), (-1, 0)):
        pd.DataFrame({"sign": [sign]}).to_parquet("s.parquet")
        assert verify()[0] == 1
        results = build()
        assert (accuracy(results), list(results["provenance"]["files"])) == (right, ["../s.parquet"])


def test_a_metrics_variable_is_named_whether_or_not_a_fit_has_copied_the_environment(bench, project):
    write_spec, build, _ = project
    top = "import os\ndef price(truth, labels): return float(os.getenv('PRICE', 1))"
    bench.write("eval/mine.py", RULE.format(top=top, fit="self.sign = 1; os.environ.copy()"))
    write_spec({"type": "mine.Rule"}, metrics=[{"type": "mine.price", "needs": "labels", "better": "higher"}])
    assert [build()["provenance"]["variables"] for _ in range(2)] == [["PRICE"]] * 2
