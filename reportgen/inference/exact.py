"""Values without sampling error, such as the ROC AUC of a constant."""

import numpy as np

from reportgen.inference.design import Design
from reportgen.inference.folds import FoldScores
from reportgen.inference.guessing import Featureless
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample

EXACT = "exact"


def is_exact(metric: Metric, scored: FoldScores, sample: Sample, design: Design) -> bool:
    """Whether the predictions ignore the rows, and the value stays when the class shares change."""
    is_ranking = metric.definition.reads == "ranking"
    if not sample.task.has_classes or not (is_ranking or isinstance(sample, Featureless)):
        return False
    if scored.value is None or (scored.is_mean and np.ptp(scored.fold_values) > 1e-12):
        return False
    if not isinstance(sample, Featureless) and not _has_constant_scores(sample):
        return False
    if scored.is_mean:
        sample = sample.take(design.fold_entries[0])
    counts = np.bincount(sample.truth)
    if np.count_nonzero(counts) < 2 or counts.max() < 2:
        return False
    is_kept = np.ones(len(sample), dtype=bool)
    is_kept[np.flatnonzero(sample.truth == counts.argmax())[::2]] = False
    changed = metric(sample.take(is_kept)).value
    return changed is not None and abs(changed - scored.value) <= 1e-12


def _has_constant_scores(sample: Sample) -> bool:
    scores = sample.require_scores()
    return bool((scores[-1] == scores[0]).all() and (scores == scores[0]).all())
