"""A split is a plain value: which rows train, validate and test in each fold."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
"""Indices into a dataset, rising."""


def no_rows() -> Rows:
    return np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Fold:
    pool: Rows
    """The rows that this fold may use. Folds share one array, or leave-one-out would take n² memory."""
    test: Rows
    validation: Rows = field(default_factory=no_rows)
    repeat: int = 0
    number: int = 0

    @property
    def train(self) -> Rows:
        """The rest of the pool: the validation rows are not among them."""
        return np.setdiff1d(self.pool, np.concatenate([self.test, self.validation]), assume_unique=True)


@dataclass(frozen=True, eq=False)
class Split:
    strategy: Literal["holdout", "kfold", "leave_one_out", "time", "predefined", "none"]
    folds: tuple[Fold, ...]
    """Those of every repeat, in order."""
    repeats: int = 1
    stratified: bool = False
    shuffled: bool = False
    gap: int = 0
    notes: tuple[str, ...] = ()
    """Fallbacks that were taken, in sentences."""

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for fold in self.folds:
            digest.update(f"{fold.repeat},{len(fold.pool)},{len(fold.validation)},{len(fold.test)};".encode())
            digest.update(np.concatenate([fold.validation, fold.test]).astype("<i8").tobytes())
        return digest.hexdigest()
