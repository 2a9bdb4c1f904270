"""How many fits a model's plan takes."""

from __future__ import annotations

from reportgen.runner.plans import ModelPlan
from reportgen.runner.schedule import Schedule
from reportgen.runner.tuning.diagnostics import SHARES, STUDIED_FOLDS
from reportgen.spec.model import DiagnosticsSpec

MOST_FITS = 1_000_000


def count_fits(plan: ModelPlan, schedule: Schedule, diagnostics: DiagnosticsSpec) -> int:
    """Candidates that share a fit count as one each. Raises InputError where inner folds cannot be made."""
    training, folds = plan.training, len(schedule.split.folds)
    if training is None:
        return 0
    finals = 1 if schedule.all_at_once(training.recipe) else folds
    fits = finals * training.seeds
    if plan.needs_search and schedule.scored_on == "test":
        fits += finals * (plan.candidates - 1)
    elif plan.needs_search:
        inner = [len(schedule.validation(index)) for index in schedule.diagnosed]
        fits += plan.candidates * (sum(inner) + inner[-1] * (folds - len(inner)))
    elif schedule.has_validation_part:
        fits += len(schedule.diagnosed)
    elif training.recipe.is_network:
        fits += 1
    fits += min(folds, STUDIED_FOLDS) * int(diagnostics.importance + diagnostics.learning_curve * len(SHARES))
    usual = training.recipe.calibrate
    calibrated = sum(each.get("calibrate", usual) != "none" for each in training.candidates)
    if not calibrated:
        return fits
    return fits + fits * len(schedule.calibration(schedule.final(0))) * calibrated // plan.candidates
