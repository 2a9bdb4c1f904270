"""Rankings cut down to a few hundred thresholds, so that resampling costs the same for any number of rows."""

import numpy as np

from reportgen.metrics.arrays import divide
from reportgen.metrics.curves import spread_along
from reportgen.metrics.definition import Metric
from reportgen.metrics.ranking import Ranking

MOST_LEVELS = 300


def coarsen(ranking: Ranking, most: int = MOST_LEVELS) -> Ranking:
    """Even in recall and false positive rate, and closer at the top, where precision moves most."""
    count = len(ranking.thresholds)
    if count <= most:
        return ranking
    depth = np.log1p(np.arange(count)) / np.log(count)
    rates = divide(ranking.tp, ranking.positives, 0) + divide(ranking.fp, ranking.negatives, 0)
    return ranking.take(spread_along(rates + depth, most))


def levels_for(metric: Metric, ranking: Ranking) -> Ranking:
    """As `coarsen`, but a metric that reads one point of the curve gets its thresholds around that point."""
    count, parameters = len(ranking.thresholds), metric.parameters
    if count <= MOST_LEVELS or not parameters.keys() & {"fpr", "recall"}:
        return coarsen(ranking)
    if "fpr" in parameters:
        point = np.searchsorted(ranking.fp, parameters["fpr"] * ranking.negatives)
    else:
        point = np.searchsorted(ranking.tp, parameters["recall"] * ranking.positives)
    distances = np.geomspace(1, count + 1, MOST_LEVELS // 2).astype(np.intp)
    around = np.concatenate([point - distances, [point], point + distances])
    return ranking.take(np.unique(around.clip(0, count - 1)))
