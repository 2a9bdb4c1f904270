"""Write a report's folder without losing anything, and track which files reportgen wrote."""

from reportgen.output.ownership import MANIFEST, check_folder, check_inputs, mismatches
from reportgen.output.writing import write_report

__all__ = ["MANIFEST", "check_folder", "check_inputs", "mismatches", "write_report"]
