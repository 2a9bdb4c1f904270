"""All that decides one model, short of its training rows and seed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.models.catalogue import MULTINOMIAL_BAYES
from reportgen.spec.model import Balance, PreprocessSpec

PREPROCESS_PREFIX = "preprocess."
CLASS_STEPS = ("balance", "calibrate")
MOST_DENSE_LEVELS = 256
DENSE_CELLS = 30_000_000

# The parameter in which each estimator's candidates can differ and still share one fit.
SHARED_SIZES = {
    f"sklearn.{stem}{kind}": size
    for stem, size in {
        "neighbors.KNeighbors": "n_neighbors",
        "ensemble.RandomForest": "n_estimators",
        "ensemble.ExtraTrees": "n_estimators",
        "ensemble.GradientBoosting": "n_estimators",
        "ensemble.HistGradientBoosting": "max_iter",
    }.items()
    for kind in ("Classifier", "Regressor")
}


@dataclass(frozen=True, eq=False)
class Recipe:
    estimator: str
    """The dotted path of a class."""
    params: Mapping[str, Any]
    preprocess: PreprocessSpec | None
    """None passes the table as it was read."""
    balance: Balance = "none"
    calibrate: str = "none"
    type: str | None = None
    """The named model type; None for a class that the spec gives by its path."""

    def varied(self, candidate: Mapping[str, Any]) -> Recipe:
        """This recipe with a grid's values."""
        params = {name: value for name, value in candidate.items() if is_estimator_parameter(name)}
        steps = {
            name.removeprefix(PREPROCESS_PREFIX): value
            for name, value in candidate.items()
            if name.startswith(PREPROCESS_PREFIX)
        }
        return replace(
            self,
            params={**self.params, **params},
            preprocess=(self.preprocess or PreprocessSpec()).model_copy(update=steps)
            if steps
            else self.preprocess,
            balance=candidate.get("balance", self.balance),
            calibrate=candidate.get("calibrate", self.calibrate),
        )

    @cached_property
    def key(self) -> str:
        return self._key(self.params)

    @cached_property
    def size(self) -> int | None:
        """The number of neighbours or trees, where one fit can serve several."""
        size = self.params.get(SHARED_SIZES.get(self.estimator, ""))
        return size if type(size) is int and size > 0 and self.calibrate == "none" else None

    @cached_property
    def family(self) -> str:
        """Recipes of one family differ only in their `size`."""
        return (
            self.key if self.size is None else self._key({**self.params, SHARED_SIZES[self.estimator]: "*"})
        )

    @property
    def is_network(self) -> bool:
        return self.estimator.startswith("sklearn.neural_network.MLP")

    @property
    def answers_slowly(self) -> bool:
        """Whether each answer takes a pass over the training rows, or a good part of them."""
        return self.estimator.startswith(("sklearn.neighbors.", "sklearn.svm.SV", "sklearn.svm.Nu"))

    @property
    def needs_counts(self) -> bool:
        """Whether the estimator refuses negative numbers, and so cannot take standardised ones."""
        return self.estimator in (MULTINOMIAL_BAYES, "sklearn.naive_bayes.ComplementNB")

    @property
    def scales_target(self) -> bool:
        """A network starts near 0 and takes small steps, so it would never reach a target such as a price."""
        return self.type == "mlp" and self.params.get("loss") != "poisson"

    def _key(self, params: Mapping[str, Any]) -> str:
        settings = [(name, repr(params[name])) for name in sorted(params)]
        return json.dumps(
            [self.estimator, self.type, settings, repr(self.preprocess), self.balance, self.calibrate]
        )


def is_estimator_parameter(grid_key: str) -> bool:
    return grid_key not in CLASS_STEPS and not grid_key.startswith(PREPROCESS_PREFIX)


def is_wide(indicators: int, rows: int) -> bool:
    """Whether so many one-hot columns call for a sparse matrix."""
    return indicators > MOST_DENSE_LEVELS or indicators * rows > DENSE_CELLS
