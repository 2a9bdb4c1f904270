"""What it costs to choose the best of several models on the rows that then judge it."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from reportgen.inference.comparisons import paired_statistics
from reportgen.inference.design import Design
from reportgen.inference.estimates import values
from reportgen.inference.interval import NoValidMethodError
from reportgen.inference.policy import check_valid, rule_for
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample

# Fewer groups or time blocks overstate how alike the models are.
FEWEST_UNITS = 20
_DRAWS = 20_000


def effective_models(
    metric: Metric, samples: Sequence[Sample], design: Design, against: Sample | None = None
) -> float:
    """The factor on a p-value, or on an interval's tails, that makes it hold for all the models at once.

    It is that of the max-t method (Hothorn, Bretz and Westfall), so models that err on the same rows count
    as fewer. With `against`, it is for their differences from that one, as in Dunnett's test. Where the
    correlations are unknown it is Bonferroni's: the number of models.
    """
    if len(samples) < 2 or any(design.effective_count(unit) < FEWEST_UNITS for unit in design.clusters):
        return max(len(samples), 1)
    has_runs = any(sample.other_runs for sample in (*samples, against) if sample is not None)
    covariance = None if has_runs else _covariance(metric, samples, design, against)
    if covariance is None:
        return len(samples)
    varies = covariance.diagonal() > 0
    if varies.sum() < 2:
        return len(samples)
    std_errors = np.sqrt(covariance.diagonal()[varies])
    draws = _normal_draws(covariance[varies][:, varies] / np.outer(std_errors, std_errors), design)
    count = design.tail / float(special.ndtr(-np.quantile(draws.max(axis=1), 1 - design.tail)))
    return float(np.clip(round(count, 1), 1, varies.sum()) + (~varies).sum())


def optimism(metric: Metric, samples: Sequence[Sample], design: Design) -> float | None:
    """About how much better the best model's value is than it would be on new rows.

    Noise of the values' own covariance is added to choose a model, and subtracted to score it. The two
    results are independent, like two halves of the rows (Rasines and Young). Each model needs a value.
    """
    covariance = _covariance(metric, samples, design, None) if len(samples) > 1 else None
    if covariance is None:
        return None
    by_run = [np.array([values([metric], run, design)[metric.name] for run in each.runs]) for each in samples]
    observed = np.array([runs.mean() for runs in by_run])
    by_seed = np.diag([runs.var() / max(len(runs) - 1, 1) for runs in by_run])
    merit, noise = (
        np.vectorize(metric.merit),
        _normal_draws(covariance / design.inflation + by_seed, design)[:2000],
    )
    noise = np.concatenate([noise, -noise])
    chosen = merit(observed + noise).argmax(axis=1)
    scored = (observed - noise)[np.arange(len(noise)), chosen]
    return max(float(merit(observed).max() - merit(scored).mean()), 0.0)


def _covariance(
    metric: Metric, samples: Sequence[Sample], design: Design, against: Sample | None
) -> Array | None:
    try:
        check_valid(metric)
        stats = paired_statistics(metric, [*samples, *([] if against is None else [against])], design)
        unit = (*stats[0].design.clusters, "rows")[0]
        replicates = [rule_for(stats[0]).replicates(stat, unit) for stat in stats]
        if against is not None:
            replicates = [each.plus(replicates[-1], -1) for each in replicates[:-1]]
        if not all(np.isfinite(each.values).all() for each in replicates):
            return None
        influences = np.array([each.influences for each in replicates])
    except NoValidMethodError:
        return None
    covariance = np.einsum("ik,jk->ij", influences, influences)
    return covariance if np.isfinite(covariance).all() else None


def _normal_draws(covariance: Array, design: Design) -> Array:
    sizes, axes = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the eigenvectors happen to get.
    root = (axes * np.sqrt(sizes.clip(min=0))) @ axes.T
    return np.asarray(design.generator("selection").standard_normal((_DRAWS, len(root))) @ root)
