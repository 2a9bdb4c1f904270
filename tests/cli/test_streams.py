import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.cli.exits import run_guarded

SPEC = """
datasets: {d: {path: d.csv, target: y}}
models: {m: {predictions: {label: guess}}}
requirements: [{metric: accuracy, min: %s}]
"""


def exit_of(tmp_path, *arguments, **streams):
    return subprocess.run([sys.executable, "-m", "reportgen", *arguments], cwd=tmp_path, text=True, **streams)


@pytest.mark.parametrize(("least", "code"), [("0.5", 0), ("0.99", 1), ("high", 2)])
def test_a_closed_pipe_leaves_the_exit_code_to_the_work(tmp_path, least, code):
    (tmp_path / "d.csv").write_text("y,guess\n" + "1,1\n0,0\n" * 40 + "1,0\n" * 20)
    (tmp_path / "reportgen.yaml").write_text(SPEC % least)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert exit_of(tmp_path, "build", "--format", "json", stdout=pipe, stderr=pipe).returncode == code
    assert (tmp_path / "reports/reportgen/results.json").exists() == (code != 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("argument", ["--version", "--help"])
def test_output_to_a_full_disk_fails_the_run_and_names_the_cause(tmp_path, argument):
    with Path("/dev/full").open("w") as full:
        done = exit_of(tmp_path, argument, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (3, "the output cannot be written: No space left on device\n")


def test_a_full_disk_anywhere_is_no_fault_in_reportgen(capsys):
    def work():
        raise OSError(errno.ENOSPC, "No space left on device", "part.npz")

    assert run_guarded(work) == 3
    assert capsys.readouterr().err.startswith("part.npz: No space left on device")
