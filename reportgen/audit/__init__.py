"""Checks for the mistakes that an evaluation can hide, with one function for each finding."""

from collections.abc import Mapping

import numpy as np

from reportgen.audit import (
    class_balance,
    dependence,
    duplicates,
    features,
    leaks,
    loading,
    misread_scores,
    near_duplicates,
    overfitting,
    saved,
    scores,
    shift,
    subjects,
    tuning,
    weak_slices,
)
from reportgen.audit.check import REGISTERED, AuditContext, CheckResult

__all__ = ["CHECKS", "AuditContext", "audit"]

# Findings of one severity are reported in this order.
_MODULES = [
    each.__name__
    for kind in (
        (saved, leaks, misread_scores, duplicates, near_duplicates, subjects, dependence, shift),
        (tuning, class_balance, overfitting, scores, weak_slices, features, loading),
    )
    for each in kind
]
_IN_ORDER = sorted(REGISTERED, key=lambda check: _MODULES.index(check.function.__module__))

CHECKS: Mapping[str, str] = {check.code: check.looks_for for check in _IN_ORDER}


def audit(context: AuditContext) -> dict[str, CheckResult]:
    """How each check ended, by its code."""
    # Constant columns and huge values give NaN or infinity, which the checks' comparisons tolerate.
    with np.errstate(all="ignore"):
        return {check.code: check.run(context) for check in _IN_ORDER}
