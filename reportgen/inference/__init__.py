"""Confidence intervals and significance tests that suit the way the data was split."""

from reportgen.inference.bands import pr_band, roc_band
from reportgen.inference.comparisons import Difference
from reportgen.inference.design import Design
from reportgen.inference.methods import METHODS
from reportgen.inference.miscalibration import calibration_test, miscalibration
from reportgen.inference.multiple_comparisons import friedman, holm
from reportgen.inference.proportions import wilson
from reportgen.inference.runs import compare, estimate, values

__all__ = [
    "METHODS",
    "Design",
    "Difference",
    "calibration_test",
    "compare",
    "estimate",
    "friedman",
    "holm",
    "miscalibration",
    "pr_band",
    "roc_band",
    "values",
    "wilson",
]
