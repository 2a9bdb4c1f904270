"""What the data looks like: its target, its columns and its metrics."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.analyses.residuals import histogram
from reportgen.data.dataset import Dataset
from reportgen.metrics.definition import Metric
from reportgen.results import ColumnProfile, MetricInfo, TargetProfile
from reportgen.tasks import Task


def target_profile(dataset: Dataset, unit: str | None) -> TargetProfile:
    truth = dataset.truth
    if not dataset.task.has_classes:
        mean, std = _moments(pd.Series(truth))
        return TargetProfile(name=dataset.target, unit=unit, mean=mean, std=std, histogram=histogram(truth))
    counts = np.bincount(truth, minlength=len(dataset.labels)).tolist()
    return TargetProfile(name=dataset.target, counts=dict(zip(dataset.labels, counts, strict=True)))


def column_profiles(dataset: Dataset) -> dict[str, ColumnProfile]:
    profiles = {}
    for name, kind in dataset.kinds.items():
        column = dataset.features[name]
        mean, std = _moments(column) if kind == "numeric" else (None, None)
        missing = int(column.isna().sum())
        profiles[name] = ColumnProfile(missing=missing, distinct=column.nunique(), mean=mean, std=std)
    return profiles


def _moments(column: pd.Series[float]) -> tuple[float | None, float | None]:
    present = column.count()
    return float(column.mean()) if present else None, float(column.std()) if present > 1 else None


def metric_info(metric: Metric, task: Task) -> MetricInfo:
    definition = metric.definition
    return MetricInfo(
        title=metric.title(task),
        better=definition.better,
        unit=definition.unit,
        formula=definition.formula,
        use_when=definition.use_when,
        uses_threshold=task.has_threshold and definition.needs == "labels",
    )
