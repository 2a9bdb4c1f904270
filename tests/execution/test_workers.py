import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import reportgen
from reportgen.execution import executor
from reportgen.execution.cache import cache_folder

# As `reportgen`, but with workers however small the job. A background job inherits an ignored SIGINT.
EAGER = """
import signal
from reportgen import cli
from reportgen.execution import executor

executor.SECONDS_WORTH_WORKERS = 0
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main()
"""


def test_a_small_job_starts_no_process(bench):
    plan = bench.plan(bench.table(classes=0), {"m": bench.slow_model()})
    bench.run(plan, jobs=2)
    assert {process for _, process in bench.marks()} == {os.getpid()}


def test_workers_give_the_same_answers_to_the_bit(bench, monkeypatch):
    models = {
        "mine": bench.slow_model(),
        "random_forest": {"params": {"n_jobs": 2}, "grid": {"n_estimators": [2, 5]}, "seeds": 2},
        "mlp": {"params": {"max_iter": 5}},
        "knn": {"grid": {"n_neighbors": [1, 5, 500]}},
    }
    plan = bench.plan(
        bench.table(classes=0),
        models,
        split={"folds": 2},
        tuning={"folds": 2, "search": "race"},
        diagnostics={"importance": True},
    )
    monkeypatch.setattr(executor, "SECONDS_WORTH_WORKERS", 0)
    shared = bench.run(plan, jobs=2)
    assert os.getpid() not in {process for _, process in bench.marks()}
    assert any(trial.dropped_in for trial in shared["mine"].trials)
    assert bench.essence(shared) == bench.essence(bench.run(plan, jobs=1))


@pytest.fixture
def stalled_build(bench):
    """A build in its own process group, with one worker stalled and the other fits cached."""
    bench.table(classes=0).to_csv("d.csv", index=False)
    spec = {
        "datasets": {"d": {"path": "d.csv", "target": "y"}},
        "split": {"validation": 0.2},
        "models": {"m": bench.slow_model(stall_at=5)},
    }
    bench.write("reportgen.yaml", json.dumps(spec))
    command = [sys.executable, "-c", EAGER, "build", "--jobs", "2", "--format", "json", "-o", "out"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as build:
        try:
            bench.wait_for(lambda: len(bench.marks()) == 6 and len(list(cache_folder().glob("*.npz"))) == 5)
            yield build
        finally:
            bench.write("go", "")


def have_ended(bench):
    def has_ended(process):
        try:
            return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(has_ended(process) for _, process in bench.marks())


def test_ctrl_c_stops_the_workers_in_the_middle_of_a_fit(bench, stalled_build):
    os.killpg(stalled_build.pid, signal.SIGINT)
    assert "Traceback" not in stalled_build.communicate(timeout=60)[1]
    assert stalled_build.returncode == 130
    assert have_ended(bench)
    assert not (bench.folder / "out").exists()


def test_a_killed_build_leaves_no_worker_and_resumes(bench, stalled_build):
    stalled_build.kill()
    bench.wait_for(lambda: have_ended(bench))
    bench.write("go", "")
    results = reportgen.build("reportgen.yaml", "out", formats="json", jobs=1)
    winner = results.datasets["d"].models["m"].params["value"]
    assert sorted(value for value, process in bench.marks() if process == os.getpid()) == sorted([5, winner])


def test_a_worker_that_dies_fails_the_run_with_a_message(bench, stalled_build):
    os.kill(dict(bench.marks())[5], signal.SIGKILL)
    message = stalled_build.communicate(timeout=60)[1]
    assert 'a worker process died while fitting model "m" on "d"' in message
    assert "Traceback" not in message
    assert stalled_build.returncode == 3
