"""One saved model's predictions on one dataset, through the cache."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from reportgen.data.cells.text import canonical_number, tidy
from reportgen.data.dataset import Dataset
from reportgen.errors import listing
from reportgen.execution.cache import Cache
from reportgen.execution.fingerprints import digest, environment, table_content
from reportgen.metrics.arrays import Array
from reportgen.models.fits import FitResult, Partition, Probe
from reportgen.models.isolation import describe
from reportgen.models.saved import SavedModel
from reportgen.models.saved_output import decode_output
from reportgen.tasks import Response
from reportgen.usercode import UserCode


@dataclass(frozen=True, eq=False)
class SavedScorer:
    model: SavedModel
    dataset: Dataset
    as_read: pd.DataFrame
    relabel: Mapping[str, str]
    running: Callable[[], AbstractContextManager[list[str]]]
    """Isolates the model's code, and gathers its warnings."""
    code: UserCode
    cache: Cache
    identity: str
    """A hash of the model's files, code and libraries, and of the seed that it runs under."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def features(self) -> pd.DataFrame:
        """An encoder ignores a category that it spells otherwise, such as " Private" or "007", in silence."""
        table = self.as_read.copy(deep=False)
        for name, known in self.model.known_categories().items():
            if name not in table or not known or table[name].isin(known).any() or table[name].isna().all():
                continue
            spellings = {_spelling_key(value): value for value in known}
            found = {value: spellings.get(_spelling_key(value)) for value in table[name].dropna().unique()}
            if any(found.values()) and len(spellings) == len(known):
                table[name] = table[name].map({value: own or str(value) for value, own in found.items()})
            else:
                self.notes.append(
                    f'No value of "{name}" is among those that the model knows, {listing(known, 4)}.'
                )
        return table

    @property
    def estimator(self) -> Any:
        return getattr(self.model, "model", None)

    @cached_property
    def response(self) -> Response:
        return self._run(self.features.head(1)).response

    def respond_to(self, table: pd.DataFrame) -> Array:
        values = self._run(table).held_out
        assert values is not None
        return values

    def score(self, partition: Partition, probe: Probe | None = None) -> FitResult:
        """Without a probe, `probed` holds the model's own labels. A failure gives an `error`."""
        key = digest(self._key, partition.rows_key, probe and (partition.seed, probe))
        if (result := self.cache.get(key)) and self.code.confirm(result.modules, result.reads):
            return result
        self.code.reads.begin()
        try:
            with self.running() as warnings:
                result = self._run(self.features.take(partition.held_out))
                if probe:
                    result = replace(result, probed=probe(self, partition))
        except (Exception, SystemExit) as error:
            return FitResult(error=describe(error))
        modules, reads = self.code.imported_late(self.identity), self.code.reads.so_far()
        result = replace(result, warnings=tuple(warnings), modules=modules, reads=reads)
        self.cache.put(key, result)
        return result

    @cached_property
    def _key(self) -> str:
        dataset = self.dataset
        outliers = dataset.truth.mean() if self.model.is_outlier_detector else None
        classes = (dataset.task.name, dataset.labels, dataset.positive, self.relabel, outliers)
        return digest("saved", environment(), self.identity, classes, table_content(self.features))

    def _run(self, table: pd.DataFrame) -> FitResult:
        raw = self.model.run(table.reset_index(drop=True))
        return decode_output(raw, len(table), self.dataset, self.relabel, self.model.is_outlier_detector)


def _spelling_key(value: Any) -> str:
    text = canonical_number(tidy(str(value)))
    return text.lower() if text.lower() in ("true", "false") else text
