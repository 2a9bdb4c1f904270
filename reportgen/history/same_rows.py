"""Whether two reports were tested on the same rows."""

from typing import Protocol


class Fingerprinted(Protocol):
    @property
    def test_fingerprint(self) -> str: ...
    @property
    def id_fingerprint(self) -> str | None: ...


def have_same_rows(old: Fingerprinted, new: Fingerprinted) -> bool:
    """By their ids if both reports have them, and otherwise by their places in the file."""
    if old.id_fingerprint and new.id_fingerprint:
        return old.id_fingerprint == new.id_fingerprint
    return old.test_fingerprint == new.test_fingerprint
