"""Compares stored results with each other, and with the files that they were made from."""

from reportgen.history.changes import Diff
from reportgen.history.comparing import diff
from reportgen.history.formats import format_diff
from reportgen.history.references import open_results
from reportgen.history.rerun import RERUN_TOLERANCE, rerun_differences
from reportgen.history.staleness import verify

__all__ = ["RERUN_TOLERANCE", "Diff", "diff", "format_diff", "open_results", "rerun_differences", "verify"]
