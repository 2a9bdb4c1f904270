"""What drives a model: its coefficients, its top terms, or else partial dependence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from reportgen.analyses.definition import NotApplicableError, analysis
from reportgen.records import ColumnKind, Params, Record
from reportgen.tasks import Response

if TYPE_CHECKING:
    from reportgen.models.fits import Finished, Rounds
    from reportgen.tuning.diagnostics import FitContext

MOST_TERMS = 10
MOST_CURVES = 6
MOST_IN_DIFF = 10

Scale = Literal["value", "log", "log1p", "log_odds", "score"]
"""What a coefficient changes: the prediction, its logarithm, that of 1 plus it, the log odds or the score."""


class Effect(Record):
    """Of one unit of a number, one day of a date, or a category's value, in one fit."""

    level: str | None
    values: list[float]
    """One, or one for each class."""
    spread: float
    """The standard deviation of the column, or of the value's indicator."""
    error: float | None = None
    """The standard error; for a category, of the difference from its first value."""


class TermEffect(Record):
    column: str
    term: str
    values: list[float]


class Dependence(Record):
    column: str
    kind: ColumnKind
    at: list[float] | list[str]
    means: list[list[float]]
    """One list, or one for each class."""
    reliance: float
    """The mean absolute change in the output when the column is shuffled."""


class Reading(Record):
    """What `models/inspection.py` reads from one fit. It is not stored."""

    hyperparameters: Params
    scale: Scale | None = None
    effects: dict[str, list[Effect]] = {}
    """By column."""
    incomplete: list[str] = []
    searched: list[str] = []
    df: int | None = None
    no_errors: str | None = None
    terms: list[TermEffect] = []
    dependence: list[Dependence] = []


class Coefficient(Record):
    name: str
    column: str
    label: str | None = None
    """The class, where there are many."""
    value: float
    low: float | None = None
    high: float | None = None
    against: str | None = None
    """A category's first value."""
    standardised: float
    """The value times the input's standard deviation."""


class Term(Record):
    column: str
    term: str
    label: str | None = None
    value: float


class Effects(Record):
    hyperparameters: Params
    """Of the first fold's estimator, with its defaults."""
    varying: list[str] = []
    """The hyperparameters that differ between the folds."""
    response: Response
    classes: list[str] = []
    """Where there are more than two."""
    fits: int
    """Over how many folds the coefficients are means."""
    dependence_fits: int
    before_calibration: bool = False
    scale: Scale | None = None
    """None for a model that is not linear."""
    coefficients: dict[str, float] = {}
    """With many classes, each name starts with its class, as in `setosa: width`."""
    details: list[Coefficient] = []
    """The same, with the largest standardised value first."""
    limits: Literal["interval", "folds"] | None = None
    """Whether `low` and `high` are a confidence interval, or the lowest and highest of the folds."""
    no_limits: str | None = None
    without_coefficient: list[str] = []
    incomplete: list[str] = []
    """The categories whose values do not all have a coefficient."""
    searched: int | None = None
    """Where the table is too wide to measure every column, how many a search picked."""
    terms: list[Term] = []
    dependence: list[Dependence] = []


def _table(record: Effects) -> Iterator[dict[str, Any]]:
    for each in record.details:
        yield {"kind": "coefficient", "scale": record.scale, **each.model_dump()}
    for term in record.terms:
        yield {
            "kind": "term",
            "scale": record.scale,
            "name": term.column,
            **term.model_dump(exclude={"column"}),
        }
    for curve in record.dependence:
        for label, means in zip(_labels(record.classes), curve.means, strict=True):
            for at, mean in zip(curve.at, means, strict=True):
                yield {"kind": "dependence", "name": curve.column, "label": label, "at": at, "value": mean}
    for name, setting in record.hyperparameters.items():
        yield {"kind": "hyperparameter", "name": name, "setting": setting}


def _summary(record: Effects) -> dict[str, Any]:
    largest = {_key(each): float(f"{each.value:.3g}") for each in record.details[:MOST_IN_DIFF]}
    lists = {
        "top_terms": [each.term for each in sorted(record.terms, key=lambda each: -abs(each.value))[:5]],
        "top_features": [each.column for each in record.dependence],
    }
    return (
        {f"coefficients.{name}": value for name, value in largest.items()}
        | {name: ", ".join(items) for name, items in lists.items() if items}
        | {f"hyperparameters.{name}": value for name, value in record.hyperparameters.items()}
    )


def _labels(classes: Sequence[str]) -> Sequence[str | None]:
    return [*classes] if classes else [None]


def _key(coefficient: Coefficient) -> str:
    return coefficient.name if coefficient.label is None else f"{coefficient.label}: {coefficient.name}"


@analysis(Effects, title="Effects", key="effects", table=_table, summary=_summary)
def effects(fits: FitContext) -> Rounds[Effects]:
    """Coefficients, top terms or partial dependence, and each model's hyperparameters."""
    # A saved model is the same in every fold.
    tasks = fits.tasks if fits.can_refit else fits.tasks[:1]
    response, readings = _read(
        (yield fits.inspecting(tasks, with_errors=len(tasks) == 1, with_dependence=True))
    )
    if _is_linear(readings) and any(each.searched for each in readings):
        readings = [next(each for each in readings if each.searched)]  # the folds' searches would differ
    elif fits.further_tasks and _is_linear(readings):
        _, further = _read(
            (yield fits.inspecting(fits.further_tasks, with_errors=False, with_dependence=False))
        )
        readings += further if _is_linear(readings + further) else []
    dataset, first = fits.experiment.dataset, readings[0]
    classes = list(dataset.labels) if dataset.task.scores_each_class else []
    return Effects(
        hyperparameters=first.hyperparameters,
        varying=[
            k
            for k, v in first.hyperparameters.items()
            if any(r.hyperparameters.get(k) != v for r in readings)
        ],
        response=response,
        classes=classes,
        fits=len(readings),
        before_calibration=fits.calibrate is not None,
        **_dependence(readings[: len(tasks)]),
        **(_linear(fits, readings, classes) if _is_linear(readings) else {}),
    )


def _read(finished: Finished) -> tuple[Response, list[Reading]]:
    results = [result for _, result in finished]
    if error := next((result.error for result in results if result.error), None):
        raise NotApplicableError(f"measuring them on made-up rows failed ({error})")
    stored = (result.probed.tobytes() for result in results if result.probed is not None)
    return results[0].response, list(map(Reading.model_validate_json, stored))


def _is_linear(readings: Sequence[Reading]) -> bool:
    return all(each.scale is not None and each.scale == readings[0].scale for each in readings)


def _linear(fits: FitContext, readings: list[Reading], classes: list[str]) -> dict[str, Any]:
    first, labels = readings[0], _labels(classes)
    details = [each for column in fits.columns for each in _coefficients(fits, readings, column, labels)]
    if classes and first.scale == "log_odds":  # the others are measured against it
        details = [each for each in details if each.label != classes[0]]
    terms = list(_terms(readings, labels))
    measured = {each.column for each in details} | {each.column for each in terms}
    has_ends = any(each.low is not None for each in details)
    limits = "folds" if len(readings) > 1 else "interval" if has_ends else None
    return {
        "scale": first.scale,
        "coefficients": {_key(each): each.value for each in details},
        "details": sorted(details, key=lambda each: -abs(each.standardised)),
        "limits": limits,
        "no_limits": None if limits else _why_no_limits(fits, first),
        "without_coefficient": [
            column for column in first.searched or fits.columns if column not in measured
        ],
        "searched": len(first.searched) or None,
        "incomplete": [column for column in first.incomplete if column in measured],
        "terms": terms,
    }


def _why_no_limits(fits: FitContext, reading: Reading) -> str:
    if not fits.can_refit:
        return "the model's training rows are unknown"
    return reading.no_errors or "the data does not determine the coefficients"


def _coefficients(
    fits: FitContext, readings: list[Reading], column: str, labels: Sequence[str | None]
) -> Iterator[Coefficient]:
    from reportgen.inference.interval import critical_value

    by_fold = [{each.level: each for each in reading.effects.get(column, ())} for reading in readings]
    # Under folds, the first value that all of them were trained on. A number has the one level None.
    if not (shared := [level for level in by_fold[0] if all(level in fold for fold in by_fold)]):
        return
    against = shared[0]
    for level in dict.fromkeys(level for fold in by_fold for level in fold):
        if level is not None and level == against:
            continue
        folds = [fold for fold in by_fold if level in fold]
        values = np.array(
            [np.subtract(f[level].values, 0 if level is None else f[against].values) for f in folds]
        )
        effect, means = folds[0][level], values.mean(axis=0)
        ends: Any = zip(values.min(axis=0), values.max(axis=0), strict=True) if len(folds) > 1 else None
        if effect.error is not None:
            margin = effect.error * critical_value(fits.experiment.spec.confidence, readings[0].df or np.inf)
            ends = [(means[0] - margin, means[0] + margin)]
        for label, mean, (low, high) in zip(labels, means, ends or [(None, None)] * len(labels), strict=True):
            yield Coefficient(
                name=column if level is None else f"{column}={level}",
                column=column,
                label=label,
                value=mean,
                low=low,
                high=high,
                against=against,
                standardised=mean * effect.spread,
            )


def _terms(readings: list[Reading], labels: Sequence[str | None]) -> Iterator[Term]:
    """The strongest of those that every fold ranks highly."""
    by_fold = [{(each.column, each.term): each.values for each in reading.terms} for reading in readings]
    means = {
        key: np.mean([fold[key] for fold in by_fold], axis=0)
        for key in by_fold[0]
        if all(key in fold for fold in by_fold)
    }
    for place, label in enumerate(labels):
        for sign in (1, -1) if label is None else (1,):
            # Rounded, so that terms which always occur together stay in alphabetical order.
            order = sorted((-round(sign * values[place], 8), key) for key, values in means.items())
            for strength, (column, term) in order[:MOST_TERMS]:
                if strength < 0:
                    yield Term(column=column, term=term, label=label, value=means[column, term][place])


def _dependence(readings: list[Reading]) -> dict[str, Any]:
    """The mean of the folds' curves, or one fold's where they rely on different columns."""
    by_fold = [{each.column: each for each in reading.dependence} for reading in readings]
    reliance: dict[str, float] = defaultdict(float)
    for curve in (each for reading in readings for each in reading.dependence if each.reliance > 0):
        reliance[curve.column] += curve.reliance / len(readings)
    columns = sorted(reliance, key=lambda column: -reliance[column])[:MOST_CURVES]
    if not all(column in fold for column in columns for fold in by_fold):
        return _dependence([next(each for each in readings if each.dependence)])
    means = {column: np.mean([fold[column].means for fold in by_fold], axis=0).tolist() for column in columns}
    curves = [
        by_fold[0][column].model_copy(update={"means": means[column], "reliance": reliance[column]})
        for column in columns
    ]
    return {"dependence": curves, "dependence_fits": len(readings)}
