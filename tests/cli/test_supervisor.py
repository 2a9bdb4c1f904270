import os
import subprocess
import sys

import pytest

MODULE = """
import ctypes, os
{on_import}
class Model:
    def fit(self, X, y): {in_fit}
    def predict(self, X): return X[:, 0]
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("on_import", "in_fit", "complaint"),
    [
        ("", "os._exit(0)", 'was ended with exit code 0 while fitting model "m" on "d"'),
        ("", "ctypes.string_at(0)", 'died (Segmentation fault) while fitting model "m" on "d"'),
        ("os._exit(1)", "pass", 'exit code 1 while importing "mine.Model"'),
    ],
)
def test_code_that_ends_the_process_fails_the_run_by_name(bench, on_import, in_fit, complaint):
    bench.table(classes=0).to_csv("d.csv", index=False)
    bench.write("mine.py", MODULE.format(on_import=on_import, in_fit=in_fit))
    bench.write("reportgen.yaml", "datasets: {d: {path: d.csv, target: y}}\nmodels: {m: {type: mine.Model}}")
    command = [sys.executable, "-m", "reportgen", "build", "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 3
    assert complaint in done.stderr
