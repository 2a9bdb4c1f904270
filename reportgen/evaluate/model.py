"""One model's predictions to its results."""

from __future__ import annotations

import statistics
from collections.abc import Sequence

import numpy as np

from reportgen.evaluate import classification
from reportgen.evaluate.curves import class_curves, curves
from reportgen.evaluate.residuals import residuals
from reportgen.evaluate.slices import slices
from reportgen.evaluate.study import Study
from reportgen.inference import estimate, values
from reportgen.metrics.sample import Sample
from reportgen.predictions import ModelPredictions, Predictions
from reportgen.results import ModelResult, Spread


def evaluate_model(study: Study, model: ModelPredictions) -> ModelResult:
    sample, design = study.held_out[model.name], study.design
    is_baseline = study.is_baseline(model.name)
    thresholds = [fold.threshold for fold in model.folds if fold.threshold is not None]
    threshold = statistics.median_low(thresholds) if thresholds else None
    folds = [study.dataset.sample(fold.test) for fold in model.folds] if design.scheme == "folds" else []
    validation = _samples(study, [fold.validation for fold in model.folds])
    return ModelResult(
        estimator=model.estimator,
        kind="baseline" if is_baseline else "ready" if model.is_ready else "trained",
        steps=list(model.steps),
        fixed_params=model.fixed_params,
        params=model.params,
        threshold=threshold,
        threshold_rule=model.threshold_rule,
        fold_thresholds=thresholds if len(set(thresholds)) > 1 else [],
        metrics=estimate(study.metrics, sample, design),
        train_metrics=_mean_values(study, _samples(study, [fold.train for fold in model.folds])),
        validation_metrics=_mean_values(study, validation),
        seed_spread=_seed_spread(study, model),
        repeat_spread=_repeat_spread(study, sample),
        confusion=classification.confusion_cells(sample),
        classes=classification.class_scores(sample),
        slices=slices(study, model.name),
        search=model.search,
        tuning=list(model.trials),
        point=classification.operating_point(sample),
        curves=curves(sample, folds, None if is_baseline else design),
        class_curves={} if is_baseline else class_curves(sample),
        validation_curves=curves(validation[0], validation) if validation and not is_baseline else None,
        sweep=None if is_baseline else classification.threshold_sweep(sample, threshold),
        calibration=None if is_baseline else classification.calibration(sample, design),
        residuals=None if is_baseline else residuals(sample),
        loss=model.loss,
        importance=list(model.importance),
        learning_curve=list(model.learning_curve),
        warnings=list(model.warnings),
        notes=list(model.notes),
    )


def _samples(study: Study, outputs: Sequence[Predictions | None]) -> list[Sample]:
    return [study.dataset.sample(output) for output in outputs if output is not None]


def _mean_values(study: Study, samples: Sequence[Sample]) -> dict[str, float | None]:
    means: dict[str, float | None] = {}
    for metric in study.metrics if samples else ():
        defined = [value for sample in samples if (value := metric(sample).value) is not None]
        means[metric.name] = statistics.fmean(defined) if defined else None
    return means


def _seed_spread(study: Study, model: ModelPredictions) -> dict[str, Spread]:
    by_seed = list(zip(*((fold.test, *fold.other_seeds) for fold in model.folds), strict=False))
    if len(by_seed) < 2:
        return {}
    return _spreads([values(study.metrics, study.pool(list(outputs)), study.design) for outputs in by_seed])


def _repeat_spread(study: Study, sample: Sample) -> dict[str, Spread]:
    if study.split.repeats < 2:
        return {}
    repeats = np.array([fold.repeat for fold in study.split.folds])[study.design.folds]
    by_repeat = [np.flatnonzero(repeats == repeat) for repeat in np.unique(repeats)]
    return _spreads([values(study.metrics, sample.take(part), study.design.take(part)) for part in by_repeat])


def _spreads(runs: list[dict[str, float | None]]) -> dict[str, Spread]:
    spreads = {}
    for name in runs[0]:
        defined = [value for run in runs if (value := run[name]) is not None]
        if len(defined) > 1:
            spreads[name] = Spread(
                values=defined, mean=statistics.fmean(defined), std=statistics.stdev(defined)
            )
    return spreads
