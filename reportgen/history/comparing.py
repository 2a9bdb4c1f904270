"""The diff of two results, and the rule that tells a regression from noise."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from reportgen.history.changes import Change, Diff, FindingChange, MetricChange, Verdict, changes
from reportgen.results import DatasetResult, Estimate, Finding, Results, merit
from reportgen.text.numbers import format_short, format_value

_HASH_DIGITS = 12

Pairs = dict[str, tuple[DatasetResult, DatasetResult]]

_ABSENT = Estimate(value=None)


def diff(old: Results, new: Results, tolerance: float | None = None) -> Diff:
    pairs = {name: (old.datasets[name], each) for name, each in new.datasets.items() if name in old.datasets}
    metrics = [change for name, pair in pairs.items() for change in metric_changes(name, *pair, tolerance)]
    return Diff(
        rule=rule(tolerance),
        regressions=[*_vanished(old, new), *_worsened(metrics, new)],
        warnings=[warning for name, pair in pairs.items() for warning in _warnings(name, *pair)],
        spec=_spec_changes(old, new),
        data=_in_datasets(pairs, _data) + list(changes(_unpaired(old, pairs), _unpaired(new, pairs))),
        split=_in_datasets(pairs, _split),
        libraries=list(changes(old.provenance.versions, new.provenance.versions)),
        code=list(changes(_own_files(old), _own_files(new))),
        metrics=metrics,
        analyses=list(_analysis_changes(pairs)),
        settings=[change for name, pair in pairs.items() for change in _chosen(name, *pair)],
        findings=[
            change
            for name, dataset in new.datasets.items()
            for change in _findings(name, pairs[name][0].findings if name in pairs else [], dataset)
        ],
        requirements=_requirements(old, new),
    )


def _vanished(old: Results, new: Results) -> Iterator[str]:
    for name, dataset in old.datasets.items():
        if name not in new.datasets:
            yield f"{name}: the dataset vanished, with its models"
            continue
        for kind, before, after in (
            ("model", dataset.models, new.datasets[name].models),
            ("metric", dataset.metrics, new.datasets[name].metrics),
        ):
            yield from (f"{name}: the {kind} {each} vanished" for each in before if each not in after)


def _worsened(metrics: Sequence[MetricChange], new: Results) -> Iterator[str]:
    for each in metrics:
        estimate = new.datasets[each.dataset].models[each.model].metrics.get(each.metric)
        if each.verdict == "regression" and estimate:
            subject = f"{each.dataset}: {each.metric} of {each.model}"
            if each.new is None:
                yield f"{subject} was {format_value(each.old, each)} and now has no value: {estimate.reason}"
            else:
                before, after = (format_short(value or 0, 6) for value in (each.old, each.new))
                yield f"{subject} worsened from {before} to {after}"


def _warnings(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[str]:
    if old.split.test_fingerprint != new.split.test_fingerprint:
        yield f"{name}: the test rows differ, so a change may come from the rows and not from the models"
    if (old.task, old.positive) != (new.task, new.positive):
        yield f"{name}: the task or the positive class differs, so the metrics measure different things"
    if old.primary_metric != new.primary_metric:
        yield f"{name}: the primary metric was {old.primary_metric} and is {new.primary_metric}; both count"
    for metric, before in old.metrics.items():
        after = new.metrics.get(metric, before)
        if (before.title, before.better) != (after.title, after.better):
            yield f"{name}: {metric} is defined differently: it was {before.title} and is {after.title}"


def _spec_changes(old: Results, new: Results) -> list[Change]:
    before, after = old.provenance, new.provenance
    in_settings = list(changes(before.settings, after.settings))
    hashes = (before.spec_sha256[:_HASH_DIGITS], after.spec_sha256[:_HASH_DIGITS])
    return in_settings or list(changes(*hashes, "comments, layout or order only"))


def _in_datasets(pairs: Pairs, facts: Callable[[DatasetResult], dict[str, Any]]) -> list[Change]:
    return [change for name, (old, new) in pairs.items() for change in changes(facts(old), facts(new), name)]


def _unpaired(results: Results, pairs: Pairs) -> dict[str, str]:
    return {name: f"{each.rows:,} rows" for name, each in results.datasets.items() if name not in pairs}


def _data(dataset: DatasetResult) -> dict[str, Any]:
    facts = dataset.model_dump(include={"task", "rows", "rows_dropped", "labels", "positive", "columns"})
    return {"sha256": {source.name: source.sha256[:_HASH_DIGITS] for source in dataset.sources}, **facts}


def _split(dataset: DatasetResult) -> dict[str, Any]:
    kept = {"strategy", "folds", "repeats", "sizes", "unit", "stratified", "shuffled"}
    return {**dataset.split.model_dump(include=kept), "fingerprint": dataset.split.fingerprint[:_HASH_DIGITS]}


def _analysis_changes(pairs: Pairs) -> Iterator[Change]:
    """An analysis that came or went is one change, and not one for each of its values."""
    for change in _in_datasets(pairs, _summaries):
        old, new = ("present" if isinstance(each, dict) else each for each in (change.old, change.new))
        yield Change(change.what, old, new)


def _summaries(dataset: DatasetResult) -> dict[str, Any]:
    models = ((f"{name}.", model) for name, model in dataset.models.items() if model.kind != "baseline")
    return {
        f"{prefix}{analysis.name}": {what: _rounded(value) for what, value in summary.items()}
        for prefix, result in (("", dataset), *models)
        for analysis, record in result._records()
        if analysis.summary and (summary := analysis.summary(record))
    }


def _rounded(value: Any) -> Any:
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _own_files(results: Results) -> dict[str, str]:
    files = results.provenance.modules | results.provenance.files | results.provenance.assets
    return {path: sha256[:_HASH_DIGITS] for path, sha256 in files.items()}


def _chosen(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[Change]:
    yield from changes(old.leader, new.leader, f"{name}.leader")
    for model in (model for model in new.models if model in old.models):
        before, after = (
            each.models[model].model_dump(include={"params", "threshold"}) for each in (old, new)
        )
        yield from changes(before, after, f"{name}.{model}")


def _findings(name: str, old: Sequence[Finding], new: DatasetResult) -> Iterator[FindingChange]:
    """Findings are matched by what they are about, since the numbers in their messages always move."""
    before, after = (
        {(each.code, each.model, each.column): each for each in sorted(side, key=lambda each: each.severity)}
        for side in (old, new.findings)
    )
    for key, each in (before | after).items():
        if status := _status(before.get(key), after.get(key)):
            if status == "resolved" and _is_unchecked(each, new):
                status = "no longer checked"
            yield FindingChange(name, status, each.code, each.severity, each.model, each.column, each.message)


def _is_unchecked(finding: Finding, dataset: DatasetResult) -> bool:
    return any(
        note.outcome == "not_checked" and (not note.models or finding.model in note.models)
        for note in dataset.check_notes.get(finding.code, [])
    )


def _status(old: Finding | None, new: Finding | None) -> str | None:
    if old is None or new is None:
        return "resolved" if old else "new"
    if old.severity != new.severity:
        return f"now a {new.severity}"
    if bool(old.acknowledged) != bool(new.acknowledged):
        return "acknowledged" if new.acknowledged else "no longer acknowledged"
    return None


def _requirements(old: Results, new: Results) -> list[Change]:
    before, after = (
        {each.statement: "passed" if each.passed else "failed" for each in side.requirements}
        for side in (old, new)
    )
    outcomes = (Change(each, before.get(each), after.get(each)) for each in before | after)
    return [each for each in outcomes if (each.old, each.new) != ("passed", "passed")]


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
    if better == "neither":
        is_inside = old.low is not None and old.high is not None and old.low <= new <= old.high
        return "within noise" if is_inside else "changed"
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
