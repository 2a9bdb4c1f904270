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
from multiprocessing import resource_tracker
from typing import TYPE_CHECKING, Any, Protocol

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem, RunError
from reportgen.models.assignment import Delivery, Order
from reportgen.usercode import UserCode

if TYPE_CHECKING:
    from reportgen.models.workshop import Workshop

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_SECONDS_BETWEEN_LOOKS = 0.5

_at_work: list[Workshop] = []
"""In a worker, its workshop."""


@dataclass(frozen=True, eq=False)
class Supplies:
    """What each worker is sent once."""

    datasets: Mapping[str, Dataset]
    code: UserCode

    def workshop(self) -> Workshop:
        from reportgen.models.workshop import Workshop

        return Workshop(self.datasets, self.code)


class Workers(Protocol):
    count: int

    def submit(self, orders: list[Order]) -> Any:
        """A future."""

    def finished(self, pending: Sequence[Any]) -> list[tuple[Any, list[Delivery]]]:
        """Waits for at least one of the futures."""

    def close(self) -> None:
        """Stops whatever is still running."""


@cache
def cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine has."""
    from joblib import cpu_count

    return int(cpu_count())


class LocalWorkers:
    def __init__(self, count: int, supplies: Supplies) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.count = count
        # Sent as bytes, since the next worker cannot start while one imports what its arguments need.
        welcome = pickle.dumps(_Welcome(supplies, os.getpid()), pickle.HIGHEST_PROTOCOL)
        self._pool = ProcessPoolExecutor(
            count, initializer=pickle.loads, initargs=(welcome,), env=dict.fromkeys(_THREAD_SETTINGS, "1")
        )

    def submit(self, orders: list[Order]) -> Any:
        try:
            with _ctrl_c_deferred():
                return self._pool.submit(_fulfil, orders)
        except futures.BrokenExecutor:
            raise _death() from None

    def finished(self, pending: Sequence[Any]) -> list[tuple[Any, list[Delivery]]]:
        done, _ = futures.wait(pending, return_when=futures.FIRST_COMPLETED)
        try:
            return [(future, future.result()) for future in done]
        except futures.BrokenExecutor:
            raise _death() from None

    def close(self) -> None:
        self._pool.shutdown(wait=True, kill_workers=True)


def _death() -> RunError:
    message = "a worker process died during a fit: it ran out of memory, or an estimator crashed"
    return RunError(Problem(message, hint="try fewer workers, such as --jobs 1; finished fits are cached"))


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A worker that starts now is neither interrupted, as it inherits the mask, nor left half made."""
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


@dataclass(frozen=True)
class _Welcome:
    """Unpickling it sets a worker up."""

    supplies: Supplies
    parent: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _settle_in, (self.supplies, self.parent)


def _settle_in(supplies: Supplies, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops the workers
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _at_work.append(supplies.workshop())


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)


def _fulfil(orders: list[Order]) -> list[Delivery]:
    return _at_work[0].fulfil(orders)
