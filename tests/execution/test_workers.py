import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import reportgen
from reportgen.execution import executor
from reportgen.execution.cache import Cache, cache_folder
from reportgen.execution.processes import ProcessPool, WorkerContext
from tests.bench import SLOW

# As `reportgen`, but with workers however small the job. A background job inherits an ignored SIGINT.
EAGER = """
import signal
from reportgen import cli
from reportgen.execution import executor

executor.SECONDS_WORTH_WORKERS = executor.SECONDS_WORTH_FORKS = 0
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


def test_the_command_forks_its_workers_and_stores_the_same_bytes(bench):
    bench.table(classes=0).to_csv("d.csv", index=False)
    models = {"m": bench.slow_model(), "random_forest": {"grid": {"n_estimators": [2, 5]}}}
    spec = {"datasets": {"d": {"path": "d.csv", "target": "y"}}, "tuning": {"folds": 2}, "models": models}
    bench.write("reportgen.yaml", json.dumps(spec))
    # A worker that is not forked imports the module afresh, and so leaves a second line.
    with bench.write("slow.py", SLOW).open("a") as module:
        module.write("with open('imports', 'a') as log: print(os.getpid(), file=log)")
    arguments = ["build", "--jobs", "2", "--no-cache", "--format", "json", "-o", "forked"]
    subprocess.run([sys.executable, "-c", EAGER, *arguments], check=True, capture_output=True)
    (importer,) = (bench.folder / "imports").read_text().split()
    assert int(importer) not in {process for _, process in bench.marks()}
    reportgen.build("reportgen.yaml", "alone", formats="json", jobs=1, cache=False)
    assert Path("forked/results.json").read_bytes() == Path("alone/results.json").read_bytes()


@pytest.mark.parametrize(
    ("model", "forks"),
    [
        ({"type": "random_forest"}, True),
        ({"type": "lightgbm.LGBMClassifier"}, True),
        ({"type": "lightgbm.LGBMClassifier", "grid": {"device_type": ["cpu", "gpu"]}}, False),
        ({"type": "threaded.Model"}, False),
    ],
)
def test_workers_are_not_forked_where_a_library_may_need_its_threads_or_a_gpu(bench, model, forks):
    bench.write("threaded.py", "import psutil\nfrom sklearn.dummy import DummyClassifier as Model")
    assert bench.plan(bench.table(), {"m": model}).resolved.survives_fork is forks


@pytest.mark.parametrize(("sizes", "winner"), [([1, 40], 40), ([40, 41], 40)])
def test_a_refit_that_an_idle_worker_starts_ahead_changes_nothing(bench, monkeypatch, sizes, winner):
    # Classes this far apart make 40 trees as good as 41, and the first of equals wins.
    table = bench.table(rows=300)
    table["a"] += table["y"] * (100 if sizes[0] > 1 else 0)
    plan = bench.plan(table, {"random_forest": {"grid": {"n_estimators": sizes}}}, tuning={"folds": 3})
    submitted = []

    class InOrder:
        writes_cache = False

        def __init__(self, count, context, cache_folder):
            self.count, self.worker, self.close = count, context.worker(), lambda: None

        def submit(self, tasks, keys):
            submitted.append(tasks)
            return len(submitted) - 1

        def finished(self, pending):
            return [(min(pending), self.worker.run(submitted[min(pending)]))]

    monkeypatch.setattr(executor, "ProcessPool", InOrder)
    monkeypatch.setattr(executor, "SECONDS_WORTH_WORKERS", 0)
    shared = bench.run(plan, jobs=2)
    assert shared["random_forest"].params == {"n_estimators": winner}
    tested = plan.split.folds[0].test.tolist()
    refits = [
        task.config.size
        for tasks in submitted
        for task in tasks
        if task.partition.held_out.tolist() == tested
    ]
    assert refits == list(dict.fromkeys([sizes[-1], winner]))
    assert bench.essence(shared) == bench.essence(bench.run(plan, jobs=1))


def test_there_is_time_left_just_as_long_as_there_are_fits_left(bench):
    left = []
    plan = bench.plan(bench.table(), {"knn": {"grid": {"n_neighbors": [1, 5]}}})
    bench.run(plan, progress=lambda done, total, label, seconds: left.append((done < total, seconds > 0)))
    assert set(left) == {(True, True), (False, False)}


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


def test_a_finished_fit_is_cached_although_its_batch_stalls(bench):
    plan = bench.plan(bench.table(classes=0), {"m": bench.slow_model(stall_at=5)})
    tasks, keys = [bench.final_task(plan, candidate) for candidate in (4, 5)], ["a" * 64, "b" * 64]
    context = WorkerContext({"d": plan.dataset}, plan.resolved.code)
    with closing(ProcessPool(1, context, cache_folder())) as pool:
        pool.submit(tasks, keys)
        bench.wait_for(lambda: len(bench.marks()) == 2)
        assert [Cache(on_disk=True).get(key) is not None for key in keys] == [True, False]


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
