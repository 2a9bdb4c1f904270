"""The truth and the ready predictions, in the same terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from reportgen.data.answers import Answers
from reportgen.data.cells.words import Words
from reportgen.data.classes import settle_classes
from reportgen.data.context import Context
from reportgen.data.ready import class_output, predicted_labels, value_output
from reportgen.data.rows import Kept
from reportgen.predictions import Predictions
from reportgen.tasks import BINARY, MULTICLASS, REGRESSION, Task


@dataclass(frozen=True, eq=False)
class Target:
    task: Task
    truth: NDArray[Any]
    ready: Mapping[str, Predictions]
    labels: tuple[str, ...] = ()
    positive: int | None = None


def read_target(context: Context, kept: Kept, answers: list[Answers]) -> Target:
    if not isinstance(kept.truth, Words):
        outputs = {each.model: context.attempt(value_output, context, each) for each in answers}
        return Target(REGRESSION, kept.truth, _present(outputs))
    labelled = {
        each.model: found for each in answers if (found := context.attempt(predicted_labels, context, each))
    }
    scored = max((list(each.scores) for each in answers), key=len, default=[])
    classes = settle_classes(context, kept.table.column(kept.target), kept.truth, labelled.values(), scored)
    words = {model: found for model, (_, found) in labelled.items()}
    outputs = {
        each.model: context.attempt(class_output, context, each, classes, words.get(each.model))
        for each in answers
    }
    task = MULTICLASS if classes.positive is None else BINARY
    return Target(task, classes.codes(kept.truth), _present(outputs), classes.labels, classes.positive)


def _present(outputs: Mapping[str, Predictions | None]) -> dict[str, Predictions]:
    return {model: output for model, output in outputs.items() if output}
