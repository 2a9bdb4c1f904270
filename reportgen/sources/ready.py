"""Predictions that were made elsewhere, and read with the dataset."""

from __future__ import annotations

from reportgen.data.dataset import Dataset
from reportgen.metrics.definition import Needs
from reportgen.models.fits import Rounds
from reportgen.predictions import ModelPredictions
from reportgen.sources.pretrained import PretrainedSource
from reportgen.tuning.experiment import Experiment


class ReadySource(PretrainedSource):
    kind = "ready"

    def applies_to(self, dataset: Dataset) -> bool:
        return self.name in dataset.ready

    def gives(self, dataset: Dataset) -> set[Needs]:
        ready = dataset.ready[self.name]
        if ready.scores is None:
            return {"labels", "values"}
        has_threshold = ready.response or ready.scores.ndim == 2 or self.model.threshold is not None
        has_labels = has_threshold or ready.predicted is not None or self.calibrates(dataset)
        return {"scores", "labels"} if has_labels else {"scores"}

    def title(self, dataset: Dataset) -> str:
        return "ready predictions"

    def predict(self, experiment: Experiment) -> Rounds[ModelPredictions]:
        yield from ()
        return self.by_fold(experiment, experiment.dataset.ready[self.name])
