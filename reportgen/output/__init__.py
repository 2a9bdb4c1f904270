"""A report's folder: writing it so that nothing is lost, and knowing which of its files are ours."""

from reportgen.output.ownership import MANIFEST, check_folder, mismatches
from reportgen.output.writing import write_report

__all__ = ["MANIFEST", "check_folder", "mismatches", "write_report"]
