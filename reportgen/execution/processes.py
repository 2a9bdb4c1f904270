"""Worker processes on this machine."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from multiprocessing import get_context, resource_tracker
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

# A new process imports this module before the next can start, so it imports nothing heavy.
if TYPE_CHECKING:
    from reportgen.data.dataset import Dataset
    from reportgen.models.fits import FitResult, FitTask
    from reportgen.models.worker import Worker
    from reportgen.usercode import UserCode

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_POLL_SECONDS = 0.5

_worker: list[Worker] = []
"""In a worker process, its one worker."""


@dataclass(frozen=True, eq=False)
class WorkerContext:
    """What each worker is sent once."""

    datasets: Mapping[str, Dataset]
    code: UserCode
    forks: bool = False
    """Whether workers on this machine may start as copies of this process."""

    def worker(self) -> Worker:
        from reportgen.models.worker import Worker

        return Worker(self.datasets, self.code)


class WorkerDiedError(Exception):
    """A pool has lost a worker, and with it some fits."""


class Pool(Protocol):
    count: int
    writes_cache: bool
    """Whether its workers write each result to the cache, under its key, as soon as they have it."""

    def submit(self, tasks: list[FitTask], keys: list[str]) -> Any:
        """A future."""

    def finished(self, pending: Sequence[Any]) -> list[tuple[Any, list[FitResult]]]:
        """Waits for at least one of the futures."""

    def close(self) -> None:
        """Stops whatever is still running."""


@cache
def cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine has."""
    from joblib import cpu_count

    return int(cpu_count())


class ProcessPool:
    writes_cache = True

    def __init__(self, count: int, origin: WorkerContext | Worker, cache_folder: Path | None) -> None:
        """Given a worker, the processes are forked, and so inherit it with its libraries and data."""
        from joblib.externals.loky import ProcessPoolExecutor

        self.count, self._cache_folder = count, cache_folder
        # A context goes as bytes, since the next worker cannot start while one imports what it needs.
        sent = pickle.dumps(origin, pickle.HIGHEST_PROTOCOL) if isinstance(origin, WorkerContext) else origin
        self._pool = ProcessPoolExecutor(
            count,
            context=None if isinstance(sent, bytes) else get_context("fork"),
            initializer=_initialise,
            initargs=(sent, os.getpid()),
            env=dict.fromkeys(_THREAD_SETTINGS, "1"),
        )

    def submit(self, tasks: list[FitTask], keys: list[str]) -> Any:
        try:
            with _ctrl_c_deferred():
                return self._pool.submit(_run, tasks, keys, self._cache_folder)
        except futures.BrokenExecutor:
            raise WorkerDiedError from None

    def finished(self, pending: Sequence[Any]) -> list[tuple[Any, list[FitResult]]]:
        done, _ = futures.wait(pending, return_when=futures.FIRST_COMPLETED)
        try:
            return [(future, future.result()) for future in done]
        except futures.BrokenExecutor:
            raise WorkerDiedError from None

    def close(self) -> None:
        self._pool.shutdown(wait=True, kill_workers=True)


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Holds Ctrl-C back while a worker starts, which inherits the mask and so is not left half started."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _initialise(sent: bytes | Worker, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops the workers
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    _worker.append(pickle.loads(sent).worker() if isinstance(sent, bytes) else sent)


def _exit_with_parent(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _run(tasks: list[FitTask], keys: list[str], cache_folder: Path | None) -> list[FitResult]:
    """A finished fit is cached at once, since a later one of its batch may never end."""
    from reportgen.execution.cache import write

    results: list[FitResult] = []
    for _, family in groupby(tasks, lambda task: task.family):
        for result in _worker[0].run(list(family)):
            if cache_folder:
                write(cache_folder, keys[len(results)], result)
            results.append(result)
    return results
