"""What the process is doing, kept where a parent that forked it can still read it after a crash."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager

_SIZE = 1024
_shared = mmap.mmap(-1, _SIZE)


def current() -> str:
    return _shared[:].rstrip(b"\0").decode(errors="ignore")


def announce(text: str) -> None:
    _shared[:] = text.encode(errors="replace")[:_SIZE].ljust(_SIZE, b"\0")


@contextmanager
def doing(text: str) -> Iterator[None]:
    """`text` completes "The run ended while ..."."""
    before = current()
    announce(text)
    try:
        yield
    finally:
        announce(before)
