"""Starting other processes as copies of this one, which spares them seconds of imports.

Only the command allows it. A program that calls `reportgen.build` may have threads that hold locks, and on
macOS the system's own libraries do not survive a fork.
"""

import os
import pickle
import sys
from collections.abc import Callable
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_allowed = False


def allow(allowed: bool = True) -> None:
    global _allowed
    _allowed = allowed and sys.platform == "linux"


def is_allowed() -> bool:
    return _allowed


def started_beside(work: Callable[[], T]) -> Callable[[], T]:
    """A function that waits for the work's result. Without a fork, or if the fork fails, it is done here."""
    if not _allowed:
        done = work()
        return lambda: done
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    @cache
    def result() -> T:
        with os.fdopen(reading, "rb") as pipe:
            sent = pipe.read()
        made: T = work() if os.waitpid(child, 0)[1] else pickle.loads(sent)
        return made

    return result
