"""The two kinds of model that need no fit: the baseline and ready predictions."""

from __future__ import annotations

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.models.assignment import Array, Kind, Rows
from reportgen.predictions import FoldPredictions, ModelPredictions, Predictions
from reportgen.runner.plans import DatasetPlan, ModelPlan
from reportgen.runner.thresholds import Threshold, as_output, default_threshold, labelled
from reportgen.splits import Fold


def baseline(plan: DatasetPlan, model: ModelPlan) -> ModelPredictions:
    dataset, schedule, split = plan.dataset, plan.schedule, plan.split
    kind: Kind = "values" if not dataset.task.has_classes else "probabilities"
    threshold, notes = default_threshold(dataset, kind), set()
    # Taking one row's share from the whole spares leave-one-out a pass over all the rows for each fold.
    whole = _totals(dataset, split.folds[0].pool) if split.strategy == "leave_one_out" else None

    def guessed(rows: Rows, totals: Array) -> Predictions:
        return labelled(dataset, as_output(rows, kind, _guess(dataset, totals, len(rows))), threshold)

    def predict(index: int, fold: Fold) -> FoldPredictions:
        if whole is not None and index not in schedule.diagnosed:
            totals = whole - _totals(dataset, schedule.withheld(fold))
            if totals[-1] > 1e-6 * whole[-1]:
                return FoldPredictions(guessed(fold.test, totals), threshold=threshold)
        final = schedule.final(index)
        totals = _totals(dataset, final.train)
        if totals[-1] <= 0:
            guess = "mean" if kind == "values" else "prior"
            notes.add(
                f"There are no training rows, so the baseline takes its {guess} from the evaluated rows."
            )
            return FoldPredictions(guessed(fold.test, _totals(dataset, fold.test)), threshold=threshold)
        if index not in schedule.diagnosed:
            return FoldPredictions(guessed(fold.test, totals), threshold=threshold)
        before = _totals(dataset, fold.train) if len(fold.validation) else None
        return FoldPredictions(
            test=guessed(fold.test, totals),
            train=guessed(final.train_sample, totals),
            validation=guessed(fold.validation, before) if before is not None and before[-1] > 0 else None,
            threshold=threshold,
        )

    folds = tuple(predict(index, fold) for index, fold in enumerate(split.folds))
    return ModelPredictions(
        model.name, model.estimator, folds, params={}, fixed_params={}, notes=tuple(notes)
    )


def _totals(dataset: Dataset, rows: Rows) -> Array:
    """The weight of each class, or the weighted sum of the values; and last the weight of all the rows."""
    truth = dataset.truth[rows]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    if not dataset.task.has_classes:
        return np.array([(truth * weights).sum(), weights.sum()])
    return np.append(np.bincount(truth, weights, minlength=len(dataset.labels)), weights.sum())


def _guess(dataset: Dataset, totals: Array, rows: int) -> Array:
    shares = totals[:-1] / (totals[-1] or 1)
    if not dataset.task.has_classes:
        return np.full(rows, shares[0])
    shares = shares.clip(0, 1)
    if dataset.task.has_threshold:
        return np.full(rows, shares[dataset.positive])
    return np.broadcast_to(shares, (rows, len(shares)))


def ready(plan: DatasetPlan, model: ModelPlan) -> ModelPredictions:
    dataset, rule, scored_on = plan.dataset, model.threshold, plan.schedule.scored_on
    given = dataset.ready[model.name]
    keeps_labels = given.predicted is not None and rule.fixed is None and not rule.is_tuned
    default = (
        default_threshold(dataset, "probabilities") if given.probabilities and not keeps_labels else None
    )

    def with_labels(output: Predictions, threshold: Threshold) -> Predictions:
        return output if keeps_labels else labelled(dataset, output, threshold.value)

    is_tuned_by_fold = rule.is_tuned and scored_on != "test"
    tested = [_part(given, fold.test) for fold in plan.split.folds]
    threshold = Threshold() if is_tuned_by_fold else rule.choose(dataset, tested, default)
    folds, notes = [], set(model.notes)
    for index, (fold, test) in enumerate(zip(plan.split.folds, tested, strict=True)):
        validation = None
        if is_tuned_by_fold:  # only then must rows outside the test part have predictions
            aside = _part(given, fold.validation if len(fold.validation) else fold.train)
            threshold = rule.choose(dataset, [aside], default)
            validation = with_labels(aside, threshold) if index in plan.schedule.diagnosed else None
        folds.append(
            FoldPredictions(with_labels(test, threshold), validation=validation, threshold=threshold.value)
        )
        if threshold.note:
            notes.add(threshold.note)
    return ModelPredictions(
        name=model.name,
        estimator=model.estimator,
        folds=tuple(folds),
        params={},
        fixed_params={},
        is_ready=True,
        threshold_rule=rule.words(
            "the rows outside the test part" if scored_on == "inner_folds" else scored_on
        ),
        threshold_saw_test=rule.is_tuned and scored_on == "test",
        notes=tuple(sorted(notes)),
    )


def _part(output: Predictions, rows: Rows) -> Predictions:
    if len(rows) == len(output.rows):
        return output
    predicted, scores = (
        None if values is None else values[rows] for values in (output.predicted, output.scores)
    )
    return Predictions(rows, predicted, scores, output.probabilities)
