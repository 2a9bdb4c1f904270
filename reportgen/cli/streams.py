"""Standard output and error, whose readers may go away and whose disks may fill up."""

import io
import os
import sys
from typing import Any


class _Sink(io.FileIO):
    """Drops what cannot be written, so that the command still ends with the exit code of its work.

    Click and Rich would each exit with 1 on a closed pipe, which is the code of a failed gate.
    """

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = self.failure or error
            return len(data)


def set_up_streams() -> None:
    """Windows would write redirected output in its ANSI code page, which lacks most characters."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and stream is getattr(sys, f"__{name}__") and not stream.isatty():
            sink = io.BufferedWriter(_Sink(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, stream := io.TextIOWrapper(sink, stream.encoding, line_buffering=by_line))
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def lost_output() -> OSError | None:
    """Why standard output could not be written, unless its reader had only stopped reading."""
    sink = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if not isinstance(sink, _Sink):
        return None
    sys.stdout.flush()
    return None if isinstance(sink.failure, BrokenPipeError) else sink.failure
