"""The diff of two results: what changed in their making, and what came of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from reportgen.history.changes import Change, Diff, MetricChange, RequirementChange, Tests, changes
from reportgen.history.comparability import DatasetPair
from reportgen.history.findings import finding_changes
from reportgen.history.gate import Gate, rule_text, unmeasured
from reportgen.history.verdicts import gap_changes, metric_changes, slice_changes
from reportgen.results import DatasetResult, Results
from reportgen.results.claims import Claim
from reportgen.text.numbers import format_short

_HASH_DIGITS = 12

Pairs = dict[str, DatasetPair]


def diff(old: Results, new: Results, gate: Gate | None = None, tests: Tests | None = None) -> Diff:
    """A metric that has one of the `tests` is judged by it, and not by its old interval."""
    gate, tests = gate or Gate(), tests or {}
    gate.check(old, new)
    pairs = {
        name: DatasetPair(name, old, new, name in tests, gate.new_rows)
        for name in new.datasets
        if name in old.datasets
    }
    metrics, claims = metric_changes(pairs, gate, tests)
    claims = [*_vanished(old, new), *claims]
    before, after = old.provenance, new.provenance
    releases = list(dict.fromkeys(each.versions.get("reportgen") for each in (before, after)))
    return Diff(
        rule=rule_text(gate, min(old.confidence, new.confidence), pairs.values()),
        claims=claims,
        regressions=list(_regressions(claims, metrics)),
        unchecked=list(_unchecked(pairs, claims)),
        warnings=[*_warnings(pairs, releases), *_untested(metrics)],
        spec=_spec_changes(old, new),
        data=_in_datasets(pairs, _data) + list(changes(_unpaired(old, pairs), _unpaired(new, pairs))),
        split=_in_datasets(pairs, _split),
        libraries=list(changes(before.versions, after.versions)),
        code=_file_changes(before.modules | before.assets, after.modules | after.assets),
        files=_file_changes(before.files, after.files),
        metrics=metrics,
        slices=[change for pair in pairs.values() for change in slice_changes(pair)],
        gaps=[change for pair in pairs.values() for change in gap_changes(pair)],
        analyses=list(_analysis_changes(pairs, is_same_release=len(releases) == 1)),
        settings=[change for name, pair in pairs.items() for change in _chosen(name, pair.old, pair.new)],
        findings=list(finding_changes(old, new)),
        requirements=_requirements(old, new),
        verdict=Change("verdict", old.verdict, new.verdict),
    )


def _vanished(old: Results, new: Results) -> Iterator[Claim]:
    for name, dataset in old.datasets.items():
        if name not in new.datasets:
            yield unmeasured(name, None, None, "no_value", "the dataset vanished, with its models")
            continue
        for model in dataset._user_models:
            if model not in new.datasets[name]._user_models:
                yield unmeasured(name, model, None, "no_value", f"the model {model} vanished")
        for metric in dataset.metrics:
            if metric not in new.datasets[name].metrics:
                yield unmeasured(name, None, metric, "no_value", f"the metric {metric} vanished")


def _regressions(claims: Sequence[Claim], metrics: Sequence[MetricChange]) -> Iterator[str]:
    yield from (f"{each.dataset}: {each.detail}" for each in claims if each.reason == "no_value")
    for each in metrics:
        if each.outcome == "not_met":
            before, after = (format_short(value or 0, 6) for value in (each.old, each.new))
            yield f"{each.dataset}: {each.metric} of {each.model} worsened from {before} to {after}"


def _unchecked(pairs: Pairs, claims: Sequence[Claim]) -> Iterator[str]:
    """The models of both reports about which the gate claims nothing."""
    claimed = {(each.dataset, each.model) for each in claims}
    for name, pair in pairs.items():
        for model in pair.new._user_models:
            if model in pair.old.models and (name, model) not in claimed:
                yield f"{model} on {name}" if len(pairs) > 1 else model


def _warnings(pairs: Pairs, releases: Sequence[str | None]) -> Iterator[str]:
    if len(releases) > 1:
        yield (
            f"Releases {releases[0]} and {releases[1]} of reportgen made these reports, which may itself "
            "change the baseline, the analyses, the findings and the requirements' outcomes"
        )
    for name, pair in pairs.items():
        if not pair.has_same_rows and pair.allows_new_rows:
            yield f"{name}: the test rows differ, so a change may come from the rows and not from the models"
        elif not pair.has_same_rows:
            yield f"{name}: the test rows differ; if that is intended, compare the reports with --new-rows"
        if pair.old.primary_metric != pair.new.primary_metric:
            yield f"{name}: the primary metric was {pair.old.primary_metric} and is {pair.new.primary_metric}"
        if pair.has_same_rows or pair.allows_new_rows:
            obstacles = dict.fromkeys(filter(None, map(pair.obstacle, pair.new.metrics)))
            yield from (f"{name}: {each}" for each in obstacles)


def _untested(metrics: Sequence[MetricChange]) -> Iterator[str]:
    yield from dict.fromkeys(
        f"{each.dataset}: {each.metric} is judged by the unpaired rule ({each.paired.reason})"
        for each in metrics
        if each.paired and each.paired.p_value is None
    )


def _spec_changes(old: Results, new: Results) -> list[Change]:
    before, after = old.provenance, new.provenance
    in_settings = list(changes(before.settings, after.settings))
    hashes = (before.spec_sha256[:_HASH_DIGITS], after.spec_sha256[:_HASH_DIGITS])
    return in_settings or list(changes(*hashes, "comments, layout or order only"))


def _in_datasets(pairs: Pairs, facts: Callable[[DatasetResult], dict[str, Any]]) -> list[Change]:
    return [each for name, pair in pairs.items() for each in changes(facts(pair.old), facts(pair.new), name)]


def _unpaired(results: Results, pairs: Pairs) -> dict[str, str]:
    return {name: f"{each.rows:,} rows" for name, each in results.datasets.items() if name not in pairs}


def _data(dataset: DatasetResult) -> dict[str, Any]:
    facts = dataset.model_dump(include={"task", "rows", "rows_dropped", "labels", "positive", "columns"})
    return {"sha256": {source.name: source.sha256[:_HASH_DIGITS] for source in dataset.sources}, **facts}


def _split(dataset: DatasetResult) -> dict[str, Any]:
    kept = {"strategy", "folds", "repeats", "sizes", "unit", "stratified", "shuffled"}
    return {**dataset.split.model_dump(include=kept), "fingerprint": dataset.split.fingerprint[:_HASH_DIGITS]}


def _analysis_changes(pairs: Pairs, is_same_release: bool) -> Iterator[Change]:
    """An analysis that came or went is one change, and not one for each of its values."""
    for change in _in_datasets(pairs, _summaries):
        # One release may store values that another does not, so their absence says nothing.
        if not is_same_release and None in (change.old, change.new):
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


def _requirements(old: Results, new: Results) -> list[RequirementChange]:
    before, after = ({each.key: each.outcome for each in side.requirements} for side in (old, new))
    statements = {each.key: each.statement for each in (*old.requirements, *new.requirements)}
    found = (
        RequirementChange(key, text, before.get(key), after.get(key)) for key, text in statements.items()
    )
    return [each for each in found if each.old != each.new or each.fails]
