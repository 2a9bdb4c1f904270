"""The verdict on one dataset, in plain sentences."""

from __future__ import annotations

from collections import defaultdict

from reportgen.results import Comparison, DatasetResult
from reportgen.text.english import in_prose, joined, with_full_stop
from reportgen.text.numbers import (
    format_difference,
    format_interval,
    format_level,
    format_short,
    format_value,
)

_OPPOSITE = {"better": "worse", "worse": "better"}
_CAVEATS = {
    "target_leak": "the audit suspects that the features leak the target",
    "duplicate_rows": "some test rows also stand among the training rows",
    "near_duplicates": "some test rows are altered copies of training rows",
    "undeclared_groups": "rows of one subject seem to lie on both sides of the split",
    "group_overlap": "some groups have rows on both sides of the split",
    "time_ignored": "dated rows were split at random",
    "test_reused": "the test rows also chose settings",
}
"""The warnings that put the scores themselves in doubt."""


def summary_sentences(dataset: DatasetResult, confidence: float) -> list[str]:
    """Which model leads, by how much, whether that is noise, and what puts it in doubt."""
    leader = dataset.leader
    if leader is None or _value(dataset, leader) is None:
        return [_no_leader(dataset), *_caveats(dataset)]
    others = [name for name in dataset.ranking if name != leader]
    baselines = [name for name in others if dataset.models[name].kind == "baseline"]
    rivals = [name for name in others if name not in baselines and _value(dataset, name) is not None]
    unranked = [name for name in others if name not in baselines and name not in rivals]
    sentences = [_lead(dataset, leader, rivals, confidence)]
    if rivals:
        sentences += _margin(dataset, leader, rivals[0])
    sentences += _against_rivals(dataset, leader, rivals)
    if dataset.leader_optimism:
        luck = format_short(dataset.leader_optimism, 2)
        sentences.append(
            f"As the best of {len(rivals) + 1:,} models on these rows, {leader} probably scores about {luck} "
            "better here than it will on new ones."
        )
    sentences += [_against_baseline(dataset, leader, name) for name in baselines]
    if unranked:
        sentences.append(f"The metric is undefined for {joined(unranked)}, which cannot be ranked.")
    return sentences + _caveats(dataset)


def comparison_of(dataset: DatasetResult, model: str, other: str) -> Comparison | None:
    """The stored comparison of the two, turned so that it reads `model` minus `other`."""
    for pair in (*dataset.against_baseline.values(), *dataset.comparisons):
        if (pair.model, pair.against) == (model, other):
            return pair
        if (pair.against, pair.model) == (model, other):
            turned = {
                "model": model,
                "against": other,
                "difference": _negated(pair.difference),
                "low": _negated(pair.high),
                "high": _negated(pair.low),
                "verdict": _OPPOSITE.get(pair.verdict, pair.verdict),
            }
            return pair.model_copy(update=turned)
    return None


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def _value(dataset: DatasetResult, model: str) -> float | None:
    return dataset.models[model].metrics[dataset.primary_metric].value


def _score(dataset: DatasetResult, model: str) -> str:
    return format_value(_value(dataset, model), dataset.metrics[dataset.primary_metric])


def _no_leader(dataset: DatasetResult) -> str:
    metric = dataset.primary_metric
    reasons = [model.metrics[metric].reason for model in dataset.models.values() if model.kind != "baseline"]
    why = next((f": {reason}" for reason in reasons if reason), "")
    return with_full_stop(
        f"No model leads, because {in_prose(dataset.metrics[metric].title)} is undefined{why}"
    )


def _lead(dataset: DatasetResult, leader: str, rivals: list[str], confidence: float) -> str:
    info = dataset.metrics[dataset.primary_metric]
    estimate = dataset.models[leader].metrics[dataset.primary_metric]
    score = _score(dataset, leader)
    if info.unit == "target" and dataset.target.unit:
        score += f" {dataset.target.unit}"
    if estimate.low is not None and estimate.high is not None:
        kind = f"{'approximate ' * estimate.approximate}{format_level(confidence)} interval"
        score += f" ({kind} {format_interval(estimate.low, estimate.high, info, estimate.value)})"
    if not rivals:
        return f"{leader} scores {score} on {in_prose(info.title)}."
    if tied := [name for name in rivals if _value(dataset, name) == estimate.value]:
        return (
            f"{joined([leader, *tied])} tie on {in_prose(info.title)}; {leader} stands first, with {score}."
        )
    return f"{leader} leads on {in_prose(info.title)}, with {score}."


def _margin(dataset: DatasetResult, leader: str, second: str) -> list[str]:
    if _value(dataset, leader) == _value(dataset, second):
        return []
    info = dataset.metrics[dataset.primary_metric]
    next_best = f"Next comes {second}, with {_score(dataset, second)}"
    pair = comparison_of(dataset, leader, second)
    if pair and pair.difference is not None and pair.difference < 0:
        pair = comparison_of(dataset, second, leader)
    if pair is None or pair.difference is None:
        return [f"{next_best}."]
    gap, span = format_difference(pair, info, _value(dataset, leader))
    return [f"{next_best}, a gap of {gap}" + (f" ({span})." if span else ".")]


def _verdict(dataset: DatasetResult, leader: str, other: str) -> str:
    pair = comparison_of(dataset, leader, other)
    return pair.verdict if pair else "absent"


def _against_rivals(dataset: DatasetResult, leader: str, rivals: list[str]) -> list[str]:
    by_verdict = defaultdict(list)
    for name in rivals:
        by_verdict[_verdict(dataset, leader, name)].append(name)
    sentences = []
    if names := by_verdict["better"]:
        sentences.append(f"The lead over {joined(names)} is larger than chance would explain.")
    if names := by_verdict["indistinguishable"]:
        pairs = (comparison_of(dataset, leader, name) for name in names)
        # An interval is not adjusted, so it can leave out 0 where the adjusted test does not.
        is_close = any(pair and (pair.low or 0) * (pair.high or 0) > 0 for pair in pairs)
        when = (
            "Allowing for the number of pairs compared,"
            if is_close and len(dataset.comparisons) > 1
            else "On these rows"
        )
        sentences.append(
            f"{when} {joined(names)} {'is' if len(names) == 1 else 'are'} not significantly different from "
            f"{leader}, which does not make them equal."
        )
    if names := by_verdict["worse"]:
        sentences.append(f"Yet the paired test favours {joined(names)}.")
    if names := by_verdict["untested"]:
        pair = comparison_of(dataset, leader, names[0])
        why = f": {pair.reason.removeprefix('no test: ')}" if pair and pair.reason else ""
        sentences.append(with_full_stop(f"The difference from {joined(names)} could not be tested{why}"))
    if names := by_verdict["absent"]:
        sentences.append(
            f"The spec asks for no test of {leader} against {joined(names, conjunction='or')}, "
            "so that order may be noise."
        )
    return sentences


def _against_baseline(dataset: DatasetResult, leader: str, baseline: str) -> str:
    if _value(dataset, baseline) is None:
        return "The metric is undefined for the baseline, so the two cannot be compared."
    rule = dataset.models[baseline].rules.get(dataset.primary_metric)
    theirs = f"the baseline ({_score(dataset, baseline)}{f'; it {rule}' if rule else ''})"
    verdict = _verdict(dataset, leader, baseline)
    if verdict == "better":
        return f"{leader} beats {theirs} by more than chance."
    if verdict == "worse":
        return f"{leader} is worse than {theirs}, by more than chance."
    if _value(dataset, baseline) == _value(dataset, leader):
        return f"{leader} does no better than {theirs}."
    side = "ahead of" if dataset.ranking.index(leader) < dataset.ranking.index(baseline) else "behind"
    if verdict == "indistinguishable":
        return f"{leader} is {side} {theirs}, but by no more than chance would explain."
    return f"{leader} is {side} {theirs}, but that difference was not tested."


def _caveats(dataset: DatasetResult) -> list[str]:
    warned = {finding.code for finding in dataset.findings if finding.severity == "warning"}
    doubts = [doubt for code, doubt in _CAVEATS.items() if code in warned]
    return [f"These scores may be too good: {joined(doubts)}."] if doubts else []
