"""What the sources share whose models were trained elsewhere: from their predictions to each fold's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from reportgen.errors import Problem
from reportgen.models.fits import Rows
from reportgen.predictions import FoldPredictions, ModelPredictions, Predictions
from reportgen.records import ModelKind
from reportgen.sources.base import ModelSource
from reportgen.tuning.experiment import Experiment
from reportgen.tuning.thresholds import Threshold


class PretrainedSource(ModelSource):
    kind: ClassVar[ModelKind]

    def problems(self, experiment: Experiment) -> Iterator[Problem]:
        yield from super().problems(experiment)
        fold, is_tuned = experiment.split.folds[0], self.threshold_rule(experiment).is_tuned
        if is_tuned and experiment.scored_on != "test" and len(fold.pool) == len(fold.test):
            message = "every row is a test row, so none is left to tune the threshold"
            hint = "give `split` a validation part, state a number, or set `tuning: {using: test}`"
            yield self.problem(("threshold",), message, hint)

    def by_fold(self, experiment: Experiment, given: Predictions) -> ModelPredictions:
        """`given` has an entry for every row of the dataset."""
        dataset, rule, scored_on = experiment.dataset, self.threshold_rule(experiment), experiment.scored_on
        keeps_labels = given.predicted is not None and rule.fixed is None and not rule.is_tuned
        default = (
            dataset.task.default_threshold(given.response) if given.response and not keeps_labels else None
        )

        def with_labels(part: Predictions, threshold: Threshold) -> Predictions:
            return part if keeps_labels else part.labelled(threshold.value, dataset.positive)

        is_tuned_by_fold = rule.is_tuned and scored_on != "test"
        tested = [_part(given, fold.test) for fold in experiment.split.folds]
        threshold = Threshold() if is_tuned_by_fold else rule.choose(dataset, tested, default)
        folds, notes = [], set(self.notes(dataset))
        for index, (fold, test) in enumerate(zip(experiment.split.folds, tested, strict=True)):
            validation = None
            if is_tuned_by_fold:  # only then must rows outside the test part have predictions
                aside = _part(given, fold.validation if len(fold.validation) else fold.train)
                threshold = rule.choose(dataset, [aside], default)
                validation = with_labels(aside, threshold) if index in experiment.diagnosed else None
            folds.append(
                FoldPredictions(
                    with_labels(test, threshold), validation=validation, threshold=threshold.value
                )
            )
            if threshold.note:
                notes.add(threshold.note)
        return ModelPredictions(
            name=self.name,
            kind=self.kind,
            estimator=self.title(dataset),
            folds=tuple(folds),
            threshold_rule=rule.describe(
                "the rows outside the test part" if scored_on == "inner_folds" else scored_on
            ),
            threshold_saw_test=rule.is_tuned and scored_on == "test",
            notes=tuple(sorted(notes)),
        )


def _part(whole: Predictions, rows: Rows) -> Predictions:
    if len(rows) == len(whole.rows):
        return whole
    predicted, scores = (
        None if values is None else values[rows] for values in (whole.predicted, whole.scores)
    )
    return replace(whole, rows=rows, predicted=predicted, scores=scores)
