"""Test rows that are unlike the training rows."""

from collections.abc import Iterator

import numpy as np

from reportgen.audit.case import Case
from reportgen.audit.check import Evidence, check
from reportgen.audit.columns import TARGET
from reportgen.audit.contrast import MOST_FOLDS, Contrast, contrasts
from reportgen.audit.wording import named

LEVEL = 0.001
SMALLEST_DISTANCE = 0.1
GRAVE_DISTANCE = 0.2
_RARE_CLASS_FACTOR = 2


@check(
    looks_for="test features or classes that differ from the training ones",
    advice="If the model will meet such a change in use, the scores reflect it. If not, find out why the "
    "parts differ, or split at random.",
)
def distribution_shift(case: Case) -> Iterator[Evidence]:
    # The parts of a shuffled split differ by chance alone, and one row has no distribution.
    if case.split.shuffled or case.split.strategy == "leave_one_out":
        return
    for change in contrasts(case, [TARGET]):
        if change.p_value < LEVEL and (change.distance >= SMALLEST_DISTANCE or _has_rare_class_moved(case)):
            # A change that is reported at a short distance is that of a rare class.
            is_warning = not SMALLEST_DISTANCE <= change.distance < GRAVE_DISTANCE
            yield Evidence(
                f'The target "{change.name}" has shifted: {change.detail}.', is_warning, column=change.name
            )
    shifted = [
        change
        for change in contrasts(case, _steady_features(case))
        if change.p_value < LEVEL and change.distance >= SMALLEST_DISTANCE
    ]
    if shifted:
        yield _of_features(shifted[0], [change.name for change in shifted[1:]])


def _of_features(worst: Contrast, others: list[str]) -> Evidence:
    message = f'"{worst.name}" has shifted: {worst.detail}.'
    if others:
        message += f" A shift also shows in {named('column', others)}."
    return Evidence(message, worst.distance >= GRAVE_DISTANCE, column=worst.name)


def _steady_features(case: Case) -> list[str]:
    """Those that the split does not shift on purpose."""
    dataset = case.dataset
    deciding = {role.column for role in (dataset.times, dataset.groups, dataset.parts) if role is not None}
    return [
        name
        for name in case.features
        if name not in deciding and not (case.split.in_time_order and dataset.kinds[name] == "date")
    ]


def _has_rare_class_moved(case: Case) -> bool:
    """From 2% to 8% is a short distance, yet it changes every precision."""
    if not case.dataset.task.has_threshold:
        return False
    rare = case.class_counts().argmin()
    shares = [
        [case.class_counts(rows)[rare] / len(rows) for rows in (fold.train, fold.test)]
        for fold in case.some_folds(MOST_FOLDS)
    ]
    return bool(np.any(np.max(shares, axis=1) >= _RARE_CLASS_FACTOR * np.min(shares, axis=1)))
