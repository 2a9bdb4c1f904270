"""Standard errors of coefficients, where the fit is that of least squares or maximum likelihood."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from reportgen.analyses import NotApplicableError
from reportgen.inference import Design
from reportgen.metrics.arrays import Array
from reportgen.models.coefficients import LinearForm, moved, on_scale
from reportgen.models.learner import Learner
from reportgen.models.questioning import Questioned

MOST_WORK = 5e9
"""Rows times columns squared."""
MOST_SHIFT = 0.1
"""In standard errors. A bias of this size lowers a 95% interval's coverage by 0.1 points."""
_REDUNDANT = 1e-11
_SHIFTED = (
    "the fit is not plain least squares or maximum likelihood: a penalty, balancing, another loss or an "
    "early stop shifts its coefficients"
)


def standard_errors(
    learner: Learner, asked: Questioned, form: LinearForm, groups: Array | None, times: Array | None
) -> tuple[list[float | None], int | None]:
    """One for each effect, and their degrees of freedom unless those are infinite.

    No setting says whether a penalty matters. So one Newton step measures the way to the unpenalised fit.
    """
    data, dataset, config = learner.data, learner.dataset, learner.config
    if form.scale == "score" or dataset.task.scores_each_class:
        raise NotApplicableError("they are computed only for least squares and two-class logistic regression")
    if (
        config.steps
        or config.preprocess is None
        or config.preprocess.pca
        or hasattr(learner.estimator, "steps")
    ):
        raise NotApplicableError("the model has steps of its own, which may have chosen or mixed the columns")
    rows, width = data.rows, data.matrix.shape[1]
    if len(rows) * width**2 > MOST_WORK or len(rows) <= width + 1:
        raise NotApplicableError(f"there are {width:,} inputs for {len(rows):,} training rows")
    encoded = data.transform(dataset.features.take(rows))
    fitted, truth = learner.respond(encoded), dataset.truth[rows]
    inputs, contrasts = _standardised(
        encoded, data.transform(asked.table(np.vstack([form.base, moved(form.base, form.moves)])))
    )
    contrasts /= np.array([move.distance for move in form.moves])[:, None]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    if form.scale == "log_odds":
        residuals, curvature = (truth == dataset.positive) - fitted, fitted * (1 - fitted)
    else:
        residuals = (on_scale(form.scale, truth) - on_scale(form.scale, fitted)).ravel()
        curvature = np.ones(len(rows))
    if not np.isfinite(residuals).all():
        raise NotApplicableError(_SHIFTED)

    sizes, directions = np.linalg.eigh(inputs.T @ (inputs * (weights * curvature)[:, None]))
    is_kept = sizes > _REDUNDANT * sizes.max()
    # Of columns that determine each other, the data cannot say which has the effect.
    is_identified = np.linalg.norm(contrasts @ directions[:, ~is_kept], axis=1) <= 1e-5 * np.linalg.norm(
        contrasts, axis=1
    )
    inverse = (directions[:, is_kept] / sizes[is_kept]) @ directions[:, is_kept].T
    leverage = (inputs @ (inverse @ contrasts.T)) * weights[:, None]
    free = len(rows) - int(is_kept.sum())
    noise = (
        curvature
        if form.scale == "log_odds"
        else curvature * np.average(residuals**2, weights=weights) * len(rows) / free
    )
    variances, df = [noise @ leverage**2], None if form.scale == "log_odds" else free
    influence = leverage * residuals[:, None]
    groups, times = (None if each is None else each[rows] for each in (groups, times))
    design = Design("single", 0.95, 0, rows, groups=groups, times=times)
    variances.append(np.square(influence).sum(axis=0) * len(rows) / free)
    for units in map(design.units, design.clusters):
        if units.count < 2:
            raise NotApplicableError("all training rows are of one group")
        sums = np.array([np.bincount(units.codes, each) for each in influence.T]).reshape(-1, units.count)
        variances.append(np.square(sums).sum(axis=1) * units.count / (units.count - 1))
        df = min(df or units.count, units.count - 1)
    # A sandwich alone is too small for a rare category, whose few rows are fitted closely.
    errors = np.sqrt(np.max(variances, axis=0))
    if (np.abs(influence.sum(axis=0)) > MOST_SHIFT * np.sqrt(variances[0]))[is_identified].any():
        raise NotApplicableError(_SHIFTED)
    return [float(error) if known else None for error, known in zip(errors, is_identified, strict=True)], df


def _standardised(training: Any, probes: Any) -> tuple[Array, Array]:
    """The inputs with a constant, and how each probe differs from the first, on the same scales."""
    training, probes = (each.toarray() if sparse.issparse(each) else each for each in (training, probes))
    spreads = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    inputs, contrasts = (training - training.mean(axis=0)) / spreads, (probes[1:] - probes[0]) / spreads
    return np.pad(inputs, ((0, 0), (1, 0)), constant_values=1), np.pad(contrasts, ((0, 0), (1, 0)))
