"""One trained model on one dataset: search, choose, refit, and meet the test rows once."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from reportgen.errors import Problem, RunError
from reportgen.predictions import ModelPredictions
from reportgen.results import Search
from reportgen.runner.jobs import Remarks, Rounds
from reportgen.runner.plans import DatasetPlan, ModelPlan, Training
from reportgen.runner.tuning.diagnostics import Diagnosis
from reportgen.runner.tuning.finals import FinalFits, json_ready
from reportgen.runner.tuning.search import Contests
from reportgen.runner.tuning.selection import Selection

MOST_ERRORS_SHOWN = 5


def train(plan: DatasetPlan, model: ModelPlan, training: Training) -> Rounds[ModelPredictions]:
    remarks = Remarks()
    failed: dict[int, str] = {}
    contests = Contests(plan, model, training, remarks)
    if model.needs_search:
        yield contests.jobs()
    while True:
        selection = Selection(
            contests.cards, contests.scorer.metrics, contests.scorer.needs_std_error, failed
        )
        if not selection.sound:
            raise _hopeless(plan, model, selection.errors)
        finals = FinalFits(plan, model, training, contests.choices(selection.winners), remarks)
        chosen = training.recipe_of(selection.chosen)
        yield chain(finals.jobs(), finals.trace(chosen))
        if not finals.failed:
            break
        failed.update(finals.failed)  # a winner can still fail on the rows of its refit
    predictions = finals.predictions(chosen)
    if training.grid:
        remarks.note(selection.note)
        predictions = _with_search(predictions, plan, training, selection)
    diagnosis = Diagnosis(plan, predictions, finals.recipe_of, chosen, remarks)
    yield diagnosis.jobs()
    return replace(
        predictions,
        importance=diagnosis.importance(),
        learning_curve=diagnosis.learning_curve(),
        warnings=tuple(sorted(remarks.warnings)),
        notes=(*model.notes, *sorted(remarks.notes)),
    )


def _hopeless(plan: DatasetPlan, model: ModelPlan, errors: dict[int, str]) -> RunError:
    candidates = model.training.candidates if model.training else ()
    subject = "no candidate of model" if len(candidates) > 1 else "model"
    verb = "could" if len(candidates) > 1 else "could not"
    lines = [Problem(f'{subject} "{model.name}" {verb} be fitted on "{plan.dataset.name}"')]
    for index in sorted(errors)[:MOST_ERRORS_SHOWN]:
        settings = ", ".join(f"{name}={value}" for name, value in candidates[index].items())
        lines.append(Problem(f"    {settings}: {errors[index]}" if settings else f"    {errors[index]}"))
    return RunError(*lines)


def _with_search(
    predictions: ModelPredictions, plan: DatasetPlan, training: Training, selection: Selection
) -> ModelPredictions:
    schedule, metric = plan.schedule, selection.metric
    search = Search(
        metric=metric.name,
        title=metric.title(plan.dataset.task),
        better=metric.definition.better,
        scored_on=schedule.scored_on,
        chosen=selection.chosen,
        inner_folds=len(schedule.validation(0)) if schedule.scored_on == "inner_folds" else None,
        grid_size=training.grid_size,
        select=schedule.tuning.select,
        refitted=schedule.tuning.refit or not schedule.has_validation_part,
        fold_winners=selection.winners if len(selection.winners) > 1 else [],
        choice_by_metric=selection.choice_by_metric,
    )
    trials = tuple(selection.trial(index, json_ready(params)) for index, params in enumerate(training.grid))
    return replace(predictions, params=trials[selection.chosen].params, search=search, trials=trials)
