"""All that decides one model, apart from its training rows and its seed."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reportgen.data.dataset import Dataset
from reportgen.models.catalogue import Traits, traits_of
from reportgen.spec.model import Balance, PreprocessSpec
from reportgen.text.english import counted

PREPROCESS_PREFIX = "preprocess."
CLASS_STEPS = ("balance", "calibrate")
MOST_DENSE_LEVELS = 256
DENSE_CELLS = 30_000_000

_BALANCES = {
    "class_weight": "classes weighted by n / (classes × n_c)",
    "oversample": "rarer classes oversampled by copies",
    "undersample": "commoner classes undersampled",
    "smote": "rarer classes oversampled by SMOTE",
}
_FILLS = {"median": "median", "mean": "mean", "most_frequent": "commonest value"}


@dataclass(frozen=True, eq=False)
class ModelConfig:
    estimator: str
    """The dotted path of a class."""
    params: Mapping[str, Any]
    preprocess: PreprocessSpec | None
    """None passes the table as it was read."""
    balance: Balance = "none"
    calibrate: str = "none"
    type: str | None = None
    """The named model type; None for a class that the spec gives by its path."""
    code_hash: str | None = ""
    """Of the code that is not scikit-learn's. None where that has no file, as in a notebook."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The hashes of the files that the code reads."""

    def with_candidate(self, candidate: Mapping[str, Any]) -> ModelConfig:
        params = {name: value for name, value in candidate.items() if is_estimator_parameter(name)}
        steps = {
            name.removeprefix(PREPROCESS_PREFIX): value
            for name, value in candidate.items()
            if name.startswith(PREPROCESS_PREFIX)
        }
        preprocess = (
            (self.preprocess or PreprocessSpec()).model_copy(update=steps) if steps else self.preprocess
        )
        return replace(
            self,
            params={**self.params, **params},
            preprocess=preprocess,
            balance=candidate.get("balance", self.balance),
            calibrate=candidate.get("calibrate", self.calibrate),
        )

    @property
    def traits(self) -> Traits:
        return traits_of(self.estimator, self.type)

    @cached_property
    def key(self) -> str:
        return self._key(self.params)

    @cached_property
    def size(self) -> int | None:
        """The number of neighbours or trees, where one fit can serve several."""
        size = self.params.get(self.traits.shared_size or "")
        return size if type(size) is int and size > 0 and self.calibrate == "none" else None

    @cached_property
    def family(self) -> str:
        """Configs of one family differ only in their `size`."""
        return (
            self.key if self.size is None else self._key({**self.params, str(self.traits.shared_size): "*"})
        )

    @property
    def scales_target(self) -> bool:
        return self.traits.scales_target and not self._has_poisson_loss

    def describe(self, dataset: Dataset) -> Iterator[str]:
        """The steps around the estimator, in a few words each."""
        yield from self._describe_preprocessing(dataset)
        if self.balance != "none":
            yield _BALANCES[self.balance]
        if self.scales_target and not dataset.task.has_classes:
            yield "target standardised while fitting"
        if self.calibrate != "none":
            yield f"{self.calibrate} calibration on inner folds"

    def describe_loss(self, dataset: Dataset) -> str:
        """What a network minimises."""
        if dataset.task.has_classes:
            return "log loss"
        if self._has_poisson_loss:
            return "Poisson loss"
        return "half the squared error" + (" of the standardised target" if self.scales_target else "")

    def _describe_preprocessing(self, dataset: Dataset) -> Iterator[str]:
        if (steps := self.preprocess) is None:
            yield "table passed as read"
            return
        kinds = set(dataset.kinds.values())
        numbers = [name for name, kind in dataset.kinds.items() if kind in ("numeric", "date")]
        if "date" in kinds:
            yield "dates as elapsed days and cycles"
        if steps.impute != "none" and any(dataset.features[name].hasnans for name in numbers):
            yield f"gaps filled with the {_FILLS[steps.impute]}"
        if numbers and steps.polynomial > 1:
            yield f"polynomial of degree {steps.polynomial}"
        if numbers and steps.scale:
            yield (
                "numbers scaled from 0 to 1" if self.traits.input_form == "counts" else "numbers standardised"
            )
        if "categorical" in kinds:
            yield "categories one-hot"
        if "text" in kinds:
            yield "text as TF-IDF"
        if isinstance(steps.pca, float):
            yield f"PCA keeping {steps.pca * 100:g}% of the variance"
        elif steps.pca is not None:
            yield f"PCA to {counted(steps.pca, 'component')}"

    @property
    def _has_poisson_loss(self) -> bool:
        return self.params.get("loss") == "poisson"

    def _key(self, params: Mapping[str, Any]) -> str:
        settings = [(name, repr(params[name])) for name in sorted(params)]
        others = (self.type, self.code_hash, self.files, repr(self.preprocess), self.balance, self.calibrate)
        return json.dumps([self.estimator, settings, *others])


def is_estimator_parameter(grid_key: str) -> bool:
    return grid_key not in CLASS_STEPS and not grid_key.startswith(PREPROCESS_PREFIX)


def is_wide(indicators: int, rows: int) -> bool:
    """Whether so many one-hot columns call for a sparse matrix."""
    return indicators > MOST_DENSE_LEVELS or indicators * rows > DENSE_CELLS
