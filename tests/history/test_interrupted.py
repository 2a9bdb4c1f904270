"""Real builds that are stopped halfway, or that meet in one folder."""

import os
import signal
import subprocess
import sys

import pytest

from reportgen.output import mismatches

COMMAND = [sys.executable, "-c", "from reportgen.cli import main; main()", "build", "--jobs", "1"]
SPEC = """\
datasets: {mail: {path: mail.csv, target: y}}
split: {validation: 0.2}
models: {m: {type: stopping.Model, grid: {depth: [1, 2, 3]}}}
"""
MODEL = """\
import os
from sklearn.dummy import DummyClassifier

class Model(DummyClassifier):
    def __init__(self, depth=0):
        super().__init__()
        self.depth = depth

    def fit(self, X, y):
        if self.depth == 3 and "STOP_WITH" in os.environ:
            os.kill(os.getpid(), int(os.environ["STOP_WITH"]))
        with open("fits", "a") as log:
            log.write(str(self.depth))
        return super().fit(X, y)
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("name", "code"), [("SIGKILL", 3), ("SIGINT", 130)])
def test_a_stopped_build_leaves_the_earlier_report_and_resumes(project, command, tmp_path, name, code):
    folder = project(formats="md")
    earlier = contents(folder)
    (tmp_path / "stopping.py").write_text(MODEL)
    (tmp_path / "reportgen.yaml").write_text(SPEC)
    stopped = subprocess.run(
        [*COMMAND, "--format", "json"],
        env={**os.environ, "STOP_WITH": str(int(getattr(signal, name)))},
        # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (code, False)
    assert (contents(folder), (tmp_path / "fits").read_text()) == (earlier, "12")

    assert command("build", "--format", "json", "--jobs", "1")[0] == 0
    assert (tmp_path / "fits").read_text() == "1231"  # the last candidate, then the winner's refit


def test_two_builds_at_once_leave_the_report_of_one(project, tmp_path):
    folder = project()
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(f"title: {name}\n{project.spec}")
    builds = [
        subprocess.Popen([*COMMAND, f"{name}.yaml", "-o", folder, "--format", "predictions", "--quiet"])
        for name in "ab"
    ]
    assert [build.wait() for build in builds] == [0, 0]
    assert sorted(contents(folder)) == [".reportgen.sha256", "predictions.csv", "results.json"]
    assert mismatches(folder) == []
