"""The mistakes that an evaluation can hide: one small function a finding."""

from reportgen.audit.case import Case
from reportgen.audit.catalogue import CHECKS, audit

__all__ = ["CHECKS", "Case", "audit"]
