"""Which model has the highest recall in each range of false positive rates, where a test supports it."""

from collections.abc import Sequence

import numpy as np

from reportgen.inference.design import Design, Unit
from reportgen.inference.interval import two_sided_p
from reportgen.inference.resampling import bootstrap_resampler
from reportgen.inference.statistic import Observations, drop_zero_weights
from reportgen.inference.sufficient_statistics import coarsen, resampled_ranking
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.ranking import Ranking, increments
from reportgen.metrics.sample import Sample

EDGES = (0, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
# A range is tested only if so many negatives lie in it, and there are so many positives.
FEWEST_ROWS = 10
_THRESHOLDS = 100
_UNITS = 200


def range_leaders(samples: Sequence[Sample], design: Design) -> list[int | None]:
    """For each range, the place of the model whose partial ROC AUC is significantly above every other's.

    The tests are paired bootstraps, with Bonferroni's adjustment for the ranges. Where no range can be
    tested, the list is empty.
    """
    counted = [drop_zero_weights(sample, design) for sample in samples]
    observed = Observations(*counted[0])
    design, (positives, negatives) = observed.design, observed.binary_effective_n
    is_tested = (np.diff(EDGES) * negatives >= FEWEST_ROWS) & (positives >= FEWEST_ROWS)
    units: list[Unit] = [*design.clusters, "rows"]
    if not is_tested.any() or any(design.units(unit).count < 2 for unit in units):
        return []
    areas = np.array([_partial_areas(sample.corners) for sample, _ in counted])
    best, level = areas.argmax(axis=0), (1 - design.confidence) / is_tested.sum()
    for unit in units:
        drawn = np.array([_resampled_areas(sample, design, unit) for sample, _ in counted])
        df = max(design.effective_count(unit) - 1, 1)
        for place, model in enumerate(best):
            gaps = np.delete(areas[model, place] - areas[:, place], model)
            spreads = np.nanstd(np.delete(drawn[model, place] - drawn[:, place], model, axis=0), axis=1)
            errors = spreads * np.sqrt(design.inflation * (1 + 1 / df))
            is_tested[place] &= all(
                gap > 1e-9 and two_sided_p(gap, error, df) < level
                for gap, error in zip(gaps, errors, strict=True)
            )
    return [int(model) if is_led else None for model, is_led in zip(best, is_tested, strict=True)]


def _resampled_areas(sample: Sample, design: Design, unit: Unit) -> Array:
    units = design.units(unit, _UNITS)
    rows = sample.require_scores(), sample.is_positive, sample.weights
    coarse = coarsen(sample.corners, _THRESHOLDS)
    return _partial_areas(resampled_ranking(coarse, *rows, units, bootstrap_resampler(design, units.count)))


def _partial_areas(ranking: Ranking) -> Array:
    """The area under the ROC curve between each two edges."""
    rates, recalls = divide(ranking.fp, ranking.negatives), divide(ranking.tp, ranking.positives)
    widths, rises = increments(rates), increments(recalls)
    starts, slopes, heights = rates - widths, divide(rises, widths, 0), recalls - rises
    reached = (np.clip(edge - starts, 0, widths) for edge in EDGES)
    return np.diff([(each * (heights + slopes * each / 2)).sum(axis=0) for each in reached], axis=0)
