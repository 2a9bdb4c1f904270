"""Notes on single features: one that carries the result, and numbers that stand for a gap."""

from collections.abc import Iterator

import numpy as np

from reportgen.audit.check import (
    MAX_NAMED,
    AuditContext,
    Evidence,
    NotApplicable,
    NotChecked,
    Observation,
    Sampled,
    check,
    named,
)
from reportgen.audit.columns import EncodedColumn, target
from reportgen.audit.sight import sampled_rows, unseen_features
from reportgen.metrics.arrays import Array
from reportgen.text.english import counted
from reportgen.text.numbers import format_share

DOMINANT_SHARE = 0.5
MIN_EXPLAINED = 0.05
_STANDARD_ERRORS = 3
_MAX_TERMS = 24
_MAX_BINS = 8
_ROWS_A_BIN = 40
_MAX_CLASSES = 20
_FOLDS = 5
_RIDGE = 5.0

_NINES = (99, 999, 9_999, 99_999, 999_999, 9_999_999)
_MARKERS = frozenset({0, -1, -9, *_NINES, *(-number for number in _NINES), 999.9, -99.9, -999.9, 9999.9})
_MIN_MARKED = 3
_MIN_VALUES = 8


@check(
    looks_for="one feature that carries most of what the features say of the target",
    advice="Make sure that it is known, in the form used here, when the prediction is made.",
)
def dominant_feature(context: AuditContext) -> Iterator[Observation]:
    yield from unseen_features(context)
    if len(context.features) < 2:
        yield NotApplicable("there are no features to weigh against each other")
        return
    rows = context.sampled_rows
    if len(rows) < 2 * _ROWS_A_BIN:
        yield NotChecked("the rows are too few to weigh the features", "Bring more rows.")
        return
    yield from sampled_rows(len(rows), len(context.dataset))
    responses = _responses(target(context.dataset, rows))
    bins = {column.name: _bins(column) for column in context.sampled_features}
    names = sorted(bins, key=lambda name: -round(_explained_alone(bins[name], responses), 9))[:_MAX_TERMS]
    if len(names) < len(bins):
        yield Sampled(f"among the {len(names)} individually most predictive columns")
    folds = context.generator("folds").permutation(len(rows)) % _FOLDS
    full, *without = _held_out_errors([bins[name] for name in names], responses, folds)
    total, losses = np.square(responses).sum(), np.array(without) - full
    first, second = np.argsort(-losses.sum(axis=1).astype(np.float32), kind="stable")[:2]
    explained, lost = 1 - full.sum() / total, losses[first].sum() / total
    is_significant = losses[first].mean() > _STANDARD_ERRORS * losses[first].std() / np.sqrt(len(rows))
    is_alone = lost >= max(DOMINANT_SHARE * explained, 2 * losses[second].sum() / total)
    if explained >= MIN_EXPLAINED and is_significant and is_alone:
        is_rebalanced = context.dataset.task.has_classes and len(rows) < len(context.dataset)
        where = "on a sample that favours rare classes, " * is_rebalanced
        yield Evidence(
            f'"{names[first]}" carries most of the signal: {where}a simple additive model explains '
            f"{format_share(explained, 1)} of the target's variation with it, and "
            f"{format_share(max(explained - lost, 0), 1)} without it.",
            is_warning=False,
            column=names[first],
        )


def _responses(truth: EncodedColumn) -> Array:
    """The target's ranks, or an indicator of each common class, centred."""
    common = np.argsort(-np.bincount(truth.levels), kind="stable")[: min(_MAX_CLASSES, truth.n_levels)]
    table = (
        truth.ranks[:, None]
        if truth.is_ordered
        else truth.levels[:, None] == common[: 1 if len(common) == 2 else None]
    )
    return np.asarray(table - table.mean(axis=0))


def _bins(column: EncodedColumn) -> Array:
    """Ranges with equally many rows, or the commonest categories. Missing values have their own."""
    count = min(max(len(column.values) // _ROWS_A_BIN, 3), _MAX_BINS)
    if column.is_ordered and column.n_levels > count:
        return np.where(column.is_missing, count, (column.ranks - 0.5) * count // len(column.values)).astype(
            np.intp
        )
    places = np.argsort(-np.bincount(column.levels), kind="stable").argsort()
    return np.asarray(np.minimum(places, 2 * count)[column.levels])


def _explained_alone(bins: Array, responses: Array) -> float:
    sizes = np.maximum(np.bincount(bins), 1)
    return float(sum((np.bincount(bins, response) ** 2 / sizes).sum() for response in responses.T))


def _held_out_errors(terms: list[Array], responses: Array, folds: Array) -> Array:
    """Each row's squared error under a ridge regression on the bins: with all terms, then without each."""
    design = np.hstack([np.eye(term.max() + 1)[term] for term in terms])
    owners = np.repeat(np.arange(len(terms)), [term.max() + 1 for term in terms])
    gram, moments = design.T @ design + _RIDGE * np.eye(len(owners)), design.T @ responses
    errors = np.empty((len(terms) + 1, len(design)))
    for fold in range(_FOLDS):
        held, truth = design[folds == fold], responses[folds == fold]
        inverse = np.linalg.inv(gram - held.T @ held)
        weights = inverse @ (moments - held.T @ truth)
        fits = [weights]
        for term in range(len(terms)):  # taking a block out of a solved system needs no new solution
            own = owners == term
            fits.append(weights - inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], weights[own]))
        errors[:, folds == fold] = np.square(held @ np.array(fits) - truth).sum(axis=2)
    return errors


@check(
    looks_for="a number such as 0, -1 or 999 that lies apart from a feature's other values",
    advice="If it marks a missing value, list it under the dataset's `missing`, or models take it for a "
    "measurement.",
)
def disguised_missing(context: AuditContext) -> Iterator[Observation]:
    yield from unseen_features(context)
    dataset, found = context.dataset, []
    for name in (name for name, kind in dataset.kinds.items() if kind == "numeric"):
        values = dataset.features[name].to_numpy(dtype=np.float64)
        for marker in sorted(_MARKERS.intersection((np.fmin.reduce(values), np.fmax.reduce(values)))):
            count, rest = int((values == marker).sum()), values[(values != marker) & ~np.isnan(values)]
            if count >= _MIN_MARKED and _lies_apart(marker, count / len(values), rest):
                found.append((name, marker, count, rest.min(), rest.max()))
    for name, marker, count, low, high in found[:MAX_NAMED]:
        yield Evidence(
            f'"{name}" is {marker:.7g} in {counted(count, "row")}, and otherwise runs from '
            f"{low:.6g} to {high:.6g}.",
            is_warning=False,
            column=name,
        )
    if others := [name for name, *_ in found[MAX_NAMED:]]:
        yield Evidence(f"Such a value also occurs in {named('column', others)}.", False, column=others[0])


def _lies_apart(marker: float, share: float, rest: Array) -> bool:
    """`marker` is the column's lowest or highest value."""
    some = rest[:: max(len(rest) // 5_000, 1)]
    if len(np.unique(some)) < (_MIN_VALUES if abs(marker) <= 1 else 2):
        return False
    if marker == 0:
        # A true zero, as of an amount, has small values beside it, or is the usual case.
        edge, quartile = np.quantile(np.abs(some), [0.01, 0.25])
        return bool(share < 0.5 and edge >= quartile - edge and np.abs(rest).min() > 2 * _step(some))
    if marker < 0:
        return bool(rest.min() >= 0 or (marker < -9 and rest.min() - marker > np.ptp(rest) / 2))
    return bool(marker - rest.max() > np.ptp(rest) / 4)


def _step(values: Array) -> float:
    """The usual distance between neighbouring values. Beside 10, 20 and 30, a 0 is just the next step."""
    return float(np.median(np.diff(np.unique(values))))
