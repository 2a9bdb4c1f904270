"""Workers of a Dask cluster."""

from __future__ import annotations

import logging
import tempfile
import threading
import uuid
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, Problem, RunError
from reportgen.models.assignment import Delivery, Order
from reportgen.models.quiet import described, silence
from reportgen.runner.execution.fingerprints import LIBRARIES
from reportgen.runner.execution.workers import Supplies

if TYPE_CHECKING:
    from reportgen.models.workshop import Workshop

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 60

_SECONDS_BETWEEN_LOOKS = 5
_SAME_VERSIONS = "install the same versions here and on every worker; otherwise the numbers would differ"


@dataclass(eq=False)
class _Parcel:
    """The supplies, unpacked once on each worker."""

    supplies: Supplies
    versions: Mapping[str, str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.supplies, self.versions)

    @cached_property
    def workshop(self) -> Workshop:
        for name, version in self.versions.items():
            if metadata.version(name) != version:  # a worker may have joined since the first check
                raise RuntimeError(f"a worker has {name} {metadata.version(name)}, not {version}")
        folder = tempfile.TemporaryDirectory(prefix="reportgen-")
        weakref.finalize(self, folder.cleanup)
        return replace(self.supplies, code=self.supplies.code.copied_to(Path(folder.name))).workshop()


_UNPACKING = threading.Lock()


def _fulfil(parcel: _Parcel, orders: _Orders) -> list[Delivery]:
    with _UNPACKING:
        workshop = parcel.workshop
    return workshop.fulfil(orders.orders)


class _Orders:
    """Keeps Dask from looking inside, and from rebuilding the dataclasses that it would find there."""

    def __init__(self, orders: list[Order]) -> None:
        self.orders = orders


class ClusterWorkers:
    def __init__(self, address: str, supplies: Supplies, versions: Mapping[str, str]) -> None:
        try:
            import distributed
        except ImportError:
            hint = 'install it with: pip install "reportgen[cluster]"'
            raise RunError(Problem("--cluster needs Dask, which is not installed", hint=hint)) from None
        self._dask: Any = distributed
        self._address = address
        with ExitStack() as stack:
            stack.enter_context(_without_logs())
            self._client = self._connect()
            stack.callback(self._client.close)
            with self._explained():
                self._wait_for_a_worker()
                wanted = {
                    name: metadata.version(name)
                    for name in ("reportgen", "distributed", *LIBRARIES, *versions)
                }
                self._check_versions(wanted)
                self.count = max(sum(self._client.nthreads().values()), 1)
                (self._parcel,) = self._client.scatter(
                    [_Parcel(supplies, wanted)], broadcast=True, hash=False
                )
            self._exit = stack.pop_all()

    def submit(self, orders: list[Order]) -> Any:
        with self._explained():
            return self._client.submit(
                _fulfil, self._parcel, _Orders(orders), key=f"reportgen-{uuid.uuid4().hex}"
            )

    def finished(self, pending: Sequence[Any]) -> list[tuple[Any, list[Delivery]]]:
        with self._explained(), self._client.as_current():
            while True:
                try:
                    done = self._dask.wait(pending, _SECONDS_BETWEEN_LOOKS, "FIRST_COMPLETED").done
                    return [(future, future.result()) for future in done]
                except TimeoutError:
                    self._wait_for_a_worker()

    def close(self) -> None:
        self._exit.close()

    def _connect(self) -> Any:
        try:
            with silence():
                return self._dask.Client(self._address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (ValueError, TypeError):
            hint = "write it as tcp://HOST:PORT"
            raise InputError(
                Problem(f'"{self._address}" is not the address of a Dask scheduler', hint=hint)
            ) from None
        except OSError:
            hint = "check the address and that `dask scheduler` runs there, or build without --cluster"
            raise RunError(Problem(f"cannot reach a Dask scheduler at {self._address}", hint=hint)) from None

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
        except TimeoutError:
            hint = f"start one with: dask worker {self._address}"
            raise RunError(
                Problem(f"the Dask scheduler at {self._address} has no workers", hint=hint)
            ) from None

    def _check_versions(self, wanted: Mapping[str, str]) -> None:
        problems = []
        for name, version in wanted.items():
            # A function of the standard library runs even on a worker that lacks reportgen.
            for worker, found in sorted(self._client.run(metadata.version, name, on_error="return").items()):
                if found != version and not isinstance(found, OSError):
                    has = f"has {name} {found}" if isinstance(found, str) else f"lacks {name}"
                    message = f"the worker at {worker} {has}, but this machine has version {version}"
                    problems.append(Problem(message, hint=_SAME_VERSIONS))
        if problems:
            raise RunError(*problems)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RunError:
            raise
        except Exception as error:
            message = f"the cluster at {self._address} could not finish the fits: {described(error)}"
            raise RunError(Problem(message, hint="see the workers' logs; finished fits are cached")) from None


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs tracebacks of what it goes on to recover from, or what we explain."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
