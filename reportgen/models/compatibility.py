"""What scikit-learn has gained since the oldest version that is supported."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from importlib import metadata


@cache
def installed() -> str:
    """Read without an import, which a build from the cache does not need."""
    return metadata.version("scikit-learn")


@dataclass(frozen=True)
class Capability:
    description: str
    since: tuple[int, int]
    alternative: str

    @property
    def is_missing(self) -> bool:
        return tuple(map(int, re.findall(r"\d+", installed())[:2])) < self.since

    @property
    def refusal(self) -> tuple[str, str]:
        """The message and the hint."""
        major, minor = self.since
        return (
            f"{self.description} needs scikit-learn {major}.{minor} or newer, but {installed()} is installed",
            f"upgrade scikit-learn, or {self.alternative}",
        )


# Without `tol`, the solver for dense input is as exact, but the one for sparse input stops short.
LEAST_SQUARES_TOL = Capability("exact least squares on text or on so many categories", (1, 7), "use ridge")
NETWORK_WEIGHTS = Capability("a network with row weights or class weights", (1, 7), "fit it without weights")
BOOSTING_VALIDATION = Capability("`early_stopping` for gradient boosting", (1, 7), "tune `max_iter` instead")
TEMPERATURE = Capability("temperature scaling", (1, 8), "use sigmoid or isotonic")
L1_RATIO_ALONE = Capability("`l1_ratio` without `penalty`", (1, 8), "add `penalty: elasticnet` to `params`")
