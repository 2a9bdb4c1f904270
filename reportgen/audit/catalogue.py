"""Every check, in the order in which its findings are reported."""

from collections.abc import Mapping

import numpy as np

from reportgen.audit import classes, decisions, duplicates, fit, leaks, order, scores, search, shift
from reportgen.audit.case import Case
from reportgen.audit.check import REGISTERED
from reportgen.results import Finding

_MODULES = [
    each.__name__ for each in (leaks, duplicates, order, shift, search, classes, fit, scores, decisions)
]
_IN_ORDER = sorted(REGISTERED, key=lambda check: _MODULES.index(check.function.__module__))

CHECKS: Mapping[str, str] = {check.code: check.looks_for for check in _IN_ORDER}


def audit(case: Case) -> list[Finding]:
    """What the checks find, the warnings first."""
    # Constant columns and huge values give NaN or infinity, which then passes no threshold.
    with np.errstate(all="ignore"):
        findings = [finding for check in _IN_ORDER for finding in check.run(case)]
    return sorted(findings, key=lambda finding: finding.severity != "warning")
