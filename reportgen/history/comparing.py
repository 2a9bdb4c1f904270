"""The diff of two results: what changed in their making, and what came of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from reportgen.history.changes import Change, Diff, MetricChange, changes
from reportgen.history.findings import finding_changes
from reportgen.history.metric_specs import definition
from reportgen.history.same_rows import have_same_rows
from reportgen.history.verdicts import Tests, WorseningRule, gap_changes, metric_changes, slice_changes
from reportgen.results import DatasetResult, Results
from reportgen.text.numbers import format_short, format_value

_HASH_DIGITS = 12

Pairs = dict[str, tuple[DatasetResult, DatasetResult]]


def diff(
    old: Results,
    new: Results,
    tolerance: float | None = None,
    all_metrics: bool = False,
    tests: Tests | None = None,
) -> Diff:
    """With `tests`, a metric that has one is judged by it and not by its old interval."""
    pairs = {name: (old.datasets[name], each) for name, each in new.datasets.items() if name in old.datasets}
    rule = WorseningRule(tolerance, all_metrics, tests, new.confidence)
    metrics = metric_changes(pairs, rule)
    before, after = old.provenance, new.provenance
    return Diff(
        rule=str(rule),
        regressions=[*_vanished(old, new), *_worsened(metrics, new)],
        warnings=[*_warnings(old, new, pairs, is_paired=tests is not None), *_untested(metrics)],
        spec=_spec_changes(old, new),
        data=_in_datasets(pairs, _data) + list(changes(_unpaired(old, pairs), _unpaired(new, pairs))),
        split=_in_datasets(pairs, _split),
        libraries=list(changes(before.versions, after.versions)),
        code=_file_changes(before.modules | before.assets, after.modules | after.assets),
        files=_file_changes(before.files, after.files),
        metrics=metrics,
        slices=[change for name, pair in pairs.items() for change in slice_changes(name, *pair)],
        gaps=[change for name, pair in pairs.items() for change in gap_changes(name, *pair)],
        analyses=list(_analysis_changes(pairs, old.format, new.format)),
        settings=[change for name, pair in pairs.items() for change in _chosen(name, *pair)],
        findings=list(finding_changes(old, new)),
        requirements=_requirements(old, new),
    )


def _vanished(old: Results, new: Results) -> Iterator[str]:
    for name, dataset in old.datasets.items():
        if name not in new.datasets:
            yield f"{name}: the dataset vanished, with its models"
            continue
        models = list(dataset._user_models)
        for kind, before, after in (
            ("model", models, new.datasets[name].models),
            ("metric", dataset.metrics, new.datasets[name].metrics),
        ):
            yield from (f"{name}: the {kind} {each} vanished" for each in before if each not in after)


def _worsened(metrics: Sequence[MetricChange], new: Results) -> Iterator[str]:
    """Those without a value come first."""
    for each in sorted(metrics, key=lambda each: each.new is not None):
        estimate = new.datasets[each.dataset].models[each.model].metrics.get(each.metric)
        if each.verdict == "regression" and estimate:
            subject = f"{each.dataset}: {each.metric} of {each.model}"
            if each.new is None:
                yield f"{subject} was {format_value(each.old, each)} and now has no value: {estimate.reason}"
            else:
                before, after = (format_short(value or 0, 6) for value in (each.old, each.new))
                yield f"{subject} worsened from {before} to {after}"


def _warnings(old: Results, new: Results, pairs: Pairs, is_paired: bool) -> Iterator[str]:
    if old.format != new.format:
        yield (
            f"the results have formats {old.format} and {new.format}, so changes in the baseline, "
            "the analyses and the findings may come from reportgen's release"
        )
    for name, (before, after) in pairs.items():
        # Pairing has matched the rows, perhaps by their ids in another order.
        if not have_same_rows(before.split, after.split) and not is_paired:
            yield f"{name}: the test rows differ, so a change may come from the rows and not from the models"
        if (before.task, before.positive) != (after.task, after.positive):
            yield f"{name}: the task or the positive class differs, so the metrics measure different things"
        if before.primary_metric != after.primary_metric:
            primaries = f"was {before.primary_metric} and is {after.primary_metric}"
            yield f"{name}: the primary metric {primaries}; both count"
        for metric, was in before.metrics.items():
            if (now := after.metrics.get(metric)) and definition(old, metric) != definition(new, metric):
                titles = f": it was {was.title} and is {now.title}" * (was.title != now.title)
                yield f"{name}: {metric} is defined differently{titles}"


def _untested(metrics: Sequence[MetricChange]) -> Iterator[str]:
    yield from dict.fromkeys(
        f"{each.dataset}: {each.metric} is judged without a paired test: {each.paired.reason}"
        for each in metrics
        if each.paired and each.paired.p_value is None
    )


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


def _analysis_changes(pairs: Pairs, old_format: int, new_format: int) -> Iterator[Change]:
    """An analysis that came or went is one change, and not one for each of its values."""
    for change in _in_datasets(pairs, _summaries):
        # Format 1 had no place for most of these values, so their absence from it says nothing.
        if old_format != new_format and (change.old if old_format == 1 else change.new) is None:
            continue
        old, new = ("present" if isinstance(each, dict) else each for each in (change.old, change.new))
        yield Change(change.what, old, new)


def _summaries(dataset: DatasetResult) -> dict[str, Any]:
    models = ((f"{name}.", model) for name, model in dataset._user_models.items())
    return {
        f"{prefix}{analysis.name}": {what: _rounded(value) for what, value in summary.items()}
        for prefix, result in (("", dataset), *models)
        for analysis, record in result._records()
        if analysis.summary and (summary := analysis.summary(record))
    }


def _rounded(value: Any) -> Any:
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _file_changes(old: dict[str, str], new: dict[str, str]) -> list[Change]:
    before, after = ({path: sha256[:_HASH_DIGITS] for path, sha256 in side.items()} for side in (old, new))
    return list(changes(before, after))


def _chosen(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[Change]:
    yield from changes(old.leader, new.leader, f"{name}.leader")
    for model in (model for model in new.models if model in old.models):
        before, after = (
            each.models[model].model_dump(include={"params", "threshold"}) for each in (old, new)
        )
        yield from changes(before, after, f"{name}.{model}")


def _requirements(old: Results, new: Results) -> list[Change]:
    before, after = (
        {each.statement: "passed" if each.passed else "failed" for each in side.requirements}
        for side in (old, new)
    )
    outcomes = (Change(each, before.get(each), after.get(each)) for each in before | after)
    return [each for each in outcomes if (each.old, each.new) != ("passed", "passed")]
