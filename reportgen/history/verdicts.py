"""The rule that tells a regression from noise."""

from collections.abc import Iterator
from decimal import Decimal

from reportgen.history.changes import MetricChange, Verdict
from reportgen.results import DatasetResult, Estimate, merit

_ABSENT = Estimate(value=None)


def rule(tolerance: float | None) -> str:
    limit = (
        "beyond its old interval (or at all, where it had none)"
        if tolerance is None
        else f"by more than the tolerance of {tolerance:g}"
    )
    return f"A regression is a model's primary metric worsening {limit}, or a model or metric that vanished."


def metric_changes(
    name: str, old: DatasetResult, new: DatasetResult, tolerance: float | None
) -> Iterator[MetricChange]:
    # Both primary metrics are guarded, so that reordering `metrics` cannot hide a loss.
    primaries = {old.primary_metric, new.primary_metric}
    for model, result in new.models.items():
        earlier = old.models[model].metrics if model in old.models else {}
        for metric in dict.fromkeys([*earlier, *result.metrics]):
            before, after = earlier.get(metric, _ABSENT), result.metrics.get(metric, _ABSENT)
            primary = metric in primaries
            if metric not in earlier or metric not in result.metrics:
                verdict: Verdict = "regression" if metric in earlier else "new"
            else:
                verdict = _verdict(before, after.value, old.metrics[metric].better, primary, tolerance)
            change = (
                None if before.value is None or after.value is None else _minus(after.value, before.value)
            )
            yield MetricChange(
                name,
                model,
                metric,
                primary,
                before.value,
                before.low,
                before.high,
                after.value,
                change,
                verdict,
                (old.metrics | new.metrics)[metric].unit,
            )


def _verdict(
    old: Estimate, new: float | None, better: str, primary: bool, tolerance: float | None
) -> Verdict:
    if new == old.value:
        return "unchanged"
    if old.value is None or new is None:
        return "regression" if new is None else "new"
    gain = _minus(merit(new, better), merit(old.value, better))
    if primary and tolerance is not None:
        is_noise = abs(gain) <= tolerance
    elif old.low is None or old.high is None:
        is_noise = gain == 0
    else:
        worst = min(merit(old.low, better), merit(old.high, better))
        is_noise = merit(new, better) >= worst if gain <= 0 else old.low <= new <= old.high
    if is_noise:
        return "within noise"
    return "better" if gain > 0 else "regression" if primary else "worse"


def _minus(first: float, second: float) -> float:
    """In decimals, so that a fall from 0.8 to 0.7 is exactly the tolerance 0.1."""
    return float(Decimal(repr(first)) - Decimal(repr(second)))
