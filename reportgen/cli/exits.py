"""Exit codes, and the conversion of exceptions to messages."""

import os
import sys
from collections.abc import Callable

from reportgen.errors import ReportgenError, RunError, printable

DONE = 0
GATE_FAILED = 1
INTERRUPTED = 130


def run_guarded(work: Callable[[], int]) -> int:
    """Run the work and return its exit code. A traceback is shown only under REPORTGEN_DEBUG=1."""
    try:
        return work()
    except ReportgenError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(INTERRUPTED) from None
    except BrokenPipeError:
        raise
    except MemoryError:
        print("The run ran out of memory. Try fewer --jobs, fewer rows or fewer columns.", file=sys.stderr)
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        print(printable(f"reportgen failed: {type(error).__name__}: {error}"), file=sys.stderr)
        print(
            "    This is a fault in reportgen. Set REPORTGEN_DEBUG=1 to see where it arose.", file=sys.stderr
        )
    return RunError.exit_code
