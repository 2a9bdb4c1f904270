"""Whether other processes may start as copies of this one, which spares them seconds of imports.

Only the command allows it. A program that calls `reportgen.build` may have threads that hold locks, and on
macOS the system's own libraries do not survive a fork.
"""

import sys

_allowed = False


def allow() -> None:
    global _allowed
    _allowed = sys.platform == "linux"


def is_allowed() -> bool:
    return _allowed
