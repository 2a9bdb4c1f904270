"""Underfitting and overfitting, from a model's scores on training and held-out rows.

The primary metric may be a cost, or may reward ignoring a class. These checks use R², ROC AUC or balanced
accuracy instead, for which the chance level and the perfect score are known.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.audit.check import AuditContext, Evidence, NotChecked, Observation, Sampled, check
from reportgen.audit.sight import sampled_rows, unseen_training
from reportgen.metrics.arrays import mean_of_defined
from reportgen.metrics.catalogue import make_metric
from reportgen.predictions import Predictions
from reportgen.splits.resampling import count_units, units_by_class
from reportgen.text.numbers import format_value

POOR_SKILL = 0.1
FAIR_SKILL = 0.4
WIDE_GAP = 0.15
WARNING_GAP = 0.3
_STANDARD_ERRORS = 2.5
_MAX_FOLDS = 5
_MAX_RANKED_ROWS = 200_000


@dataclass(frozen=True)
class TrainAndHeldOut:
    """One model's training and held-out scores, and the score of guessing."""

    metric: str
    chance: float
    train: float
    held_out: float
    margin: float
    """The margin of error of the held-out score."""
    sampled: tuple[Sampled, ...] = ()
    """Which folds or rows the scores are from, if not from all."""

    def skill(self, value: float) -> float:
        """0 for guessing, 1 for perfection."""
        return (value - self.chance) / (1 - self.chance)


@check(
    looks_for="a model that does poorly even on its training rows",
    advice="Weaken the penalty, or try a more flexible model or better features. More rows will not help.",
)
def underfit(context: AuditContext) -> Iterator[Observation]:
    fits = dict(_fits(context))
    yield from _unmeasured(context, fits)
    for name, fit in fits.items():
        message = f'"{name}" has {fit.metric} {format_value(fit.train, None)} on its own training rows'
        best = max(fits, key=lambda rival: fits[rival].held_out)
        best_lower_bound = fits[best].held_out - fits[best].margin
        if fit.skill(fit.train) < POOR_SKILL:
            yield Evidence(f"{message}, where guessing has {format_value(fit.chance, None)}.", model=name)
        elif (
            fits[best].metric == fit.metric
            and fit.skill(best_lower_bound) - fit.skill(fit.train) >= WARNING_GAP
        ):
            message += f', while "{best}" has {format_value(fits[best].held_out, None)} on held-out rows.'
            yield Evidence(message, is_warning=False, model=name)


@check(
    looks_for="a model that does much better on its training rows than on held-out rows",
    advice="The held-out scores stand. A stronger penalty, a simpler model or more rows may improve them.",
)
def overfit(context: AuditContext) -> Iterator[Observation]:
    fits = dict(_fits(context))
    yield from _unmeasured(context, fits)
    for name, fit in fits.items():
        train, held_out = fit.skill(fit.train), fit.skill(fit.held_out)
        if train < 2 * POOR_SKILL or train - held_out < WIDE_GAP or fit.train - fit.held_out < fit.margin:
            continue
        message = (
            f'"{name}" has {fit.metric} {format_value(fit.train, None)} on its training rows, but '
            f"{format_value(fit.held_out, None)} on held-out rows."
        )
        is_warning = train - held_out >= WARNING_GAP and held_out < 0.6 * train
        if context.predictions[name].is_forest and held_out >= POOR_SKILL:
            if held_out >= FAIR_SKILL:
                continue
            message, is_warning = f"{message} A forest fits its training rows closely by design.", False
        if context.split.strategy in ("time", "predefined"):
            message += " The parts were not drawn at random, so a shift between them may be the cause."
        yield Evidence(message, is_warning, model=name)


def _unmeasured(context: AuditContext, fits: dict[str, TrainAndHeldOut]) -> Iterator[NotChecked | Sampled]:
    yield from unseen_training(context)
    for name in context.trained:
        if name in fits:
            yield from fits[name].sampled
        else:
            reason = "the model's skill is undefined on the training or the test rows"
            yield NotChecked(reason, "Use a split in whose parts the target varies.", name)


def _fits(context: AuditContext) -> Iterator[tuple[str, TrainAndHeldOut]]:
    for name in context.trained:
        folds = context.predictions[name].folds
        trained = [fold.train for fold in folds[:_MAX_FOLDS] if fold.train is not None]
        if not trained:
            continue
        metric = _skill_metric(context, trained[0])
        model = context.models[name]
        sampled: tuple[Sampled, ...] = ()
        if metric in model.train_metrics:
            train, held_out = model.train_metrics[metric], model.metrics[metric].best_value
        else:
            joined = Predictions.joined([fold.test for fold in folds])
            train, held_out = _mean_value(context, metric, trained), _mean_value(context, metric, [joined])
            sampled = tuple(_sampled(context, name, metric, trained, joined))
        if train is None or held_out is None:
            continue
        if metric == "r2":
            yield name, TrainAndHeldOut(metric, 0, train, held_out, _r2_margin(context, held_out), sampled)
        elif np.count_nonzero(tested := units_by_class(context.dataset, context.split.tested_rows)) > 1:
            chance = 1 / np.count_nonzero(context.class_counts(trained[0].rows))
            rate = min(max(held_out, 0.1), 0.9)
            error = math.sqrt(rate * (1 - rate) * np.mean(1 / tested[tested > 0]) / np.count_nonzero(tested))
            if chance < 1:
                yield (
                    name,
                    TrainAndHeldOut(metric, chance, train, held_out, _STANDARD_ERRORS * error, sampled),
                )


def _sampled(
    context: AuditContext, name: str, metric: str, trained: list[Predictions], tested: Predictions
) -> Iterator[Sampled]:
    folds = sum(bool(fold.train_size) for fold in context.split.folds)
    if len(trained) < folds:
        yield Sampled(f"in {len(trained):,} of {folds:,} folds", name)
    if metric == "roc_auc":
        yield from sampled_rows(_MAX_RANKED_ROWS, max(len(each.rows) for each in (*trained, tested)), name)


def _skill_metric(context: AuditContext, output: Predictions) -> str:
    if not context.dataset.task.has_classes:
        return "r2"
    is_ranked = context.primary.definition.needs == "scores" or output.predicted is None
    return (
        "roc_auc"
        if context.dataset.task.has_threshold and is_ranked and output.scores is not None
        else "balanced_accuracy"
    )


def _mean_value(context: AuditContext, metric: str, outputs: list[Predictions]) -> float | None:
    samples = [context.dataset.sample(output) for output in outputs]
    if metric == "roc_auc":
        samples = [
            sample.take(context.sample_rows(np.arange(len(sample)), _MAX_RANKED_ROWS)) for sample in samples
        ]
    return mean_of_defined(make_metric(metric)(sample).value for sample in samples)


def _r2_margin(context: AuditContext, r2: float) -> float:
    """1 - R² is a ratio of two mean squares, each with a relative variance of about 2/n."""
    return (
        _STANDARD_ERRORS
        * min(1 - r2, 1)
        * 2
        / math.sqrt(count_units(context.dataset, context.split.tested_rows))
    )
