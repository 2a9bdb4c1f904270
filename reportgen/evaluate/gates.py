"""The requirements that rest on a number: a metric within limits, or one model set against another."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from reportgen.evaluate.comparisons import choice_factor
from reportgen.evaluate.evaluation import Evaluation
from reportgen.inference import Design, Difference, compare, estimate
from reportgen.inference.comparisons import same_predictions
from reportgen.inference.interval import critical_value
from reportgen.metrics.counts import Counts
from reportgen.metrics.definition import Metric
from reportgen.results import DatasetResult, Estimate, MetricInfo, rounded
from reportgen.spec.model import RequirementSpec
from reportgen.text.english import joined
from reportgen.text.numbers import (
    estimate_scale,
    format_beside_limits,
    format_change,
    format_p_value,
    largest_size,
)

_Z_OF_80_PERCENT_POWER = 0.8416
_MOST_TIMES_THE_ROWS = 1000


@dataclass(frozen=True)
class RequirementCheck:
    passed: bool
    evidence: str
    undecided: bool = False
    """It failed although the value itself passes, because the interval is too wide."""
    rows_needed: int | None = None


@dataclass(frozen=True, eq=False)
class Gate:
    """One requirement on one dataset. `model` is the one that it names, or else the leader."""

    requirement: RequirementSpec
    evaluation: Evaluation
    result: DatasetResult
    model: str

    def checks(self) -> Iterator[RequirementCheck]:
        requirement = self.requirement
        if requirement.rival:
            yield self._against(requirement.rival)
        elif not requirement.slices:
            stored = self.result.models[self.model].metrics[self._metric.name]
            found = self._estimate(self.model) if self._is_adjusted else stored
            yield self._within(found, self.model, self.result.split.held_out_rows)
        else:
            yield from self._slices()

    @cached_property
    def _metric(self) -> Metric:
        name = self.requirement.metric or self.result.primary_metric
        return next(metric for metric in self.evaluation.metrics if metric.name == name)

    @cached_property
    def _factor(self) -> float:
        """The factor on p-values for the choice of the leader. 1 for a named model or a bare value."""
        if self.requirement.model or not (self.requirement.bound or self.requirement.rival):
            return 1
        return choice_factor(self.evaluation, self.result.models, self._metric, self.requirement.rival)

    @property
    def _is_adjusted(self) -> bool:
        return self._factor > 1

    @cached_property
    def _design(self) -> Design:
        design = self.evaluation.design
        return design.at(1 - 2 * design.tail / self._factor) if self._is_adjusted else design

    @property
    def _allowance(self) -> str:
        return ", allowing for the choice of the leader" * self._is_adjusted

    def _estimate(self, model: str) -> Estimate:
        sample = self.evaluation.sample(model, self._metric)
        return estimate([self._metric], sample, self._design)[self._metric.name]

    def _slices(self) -> Iterator[RequirementCheck]:
        name = self._metric.name
        for column in self.evaluation.dataset.slices:
            if not self.requirement.covers(column.column):
                continue
            tested = self.result.models[self.model].slices[column.column]
            untested = [value for value in column.names if value not in tested and value != column.missing]
            if untested and tested and self.evaluation.split.strategy == "time":
                # No seed would bring them into the test period.
                why = f"Slices of {column.column} with no rows in the test period are not judged"
                yield RequirementCheck(True, f"{why}: {joined(untested)}")
                untested = []
            for code, value in enumerate(column.names):
                subject = f"{self.model}, where {column.column} is {value},"
                if value in untested:
                    yield RequirementCheck(False, f"{subject} has no test rows", undecided=True)
                if value not in tested:
                    continue
                found = tested[value].metrics[name]
                if self._is_adjusted:
                    entries = np.flatnonzero(column.codes[self._design.rows] == code)
                    sample = self.evaluation.sample(self.model, self._metric).take(entries)
                    found = estimate([self._metric], sample, self._design.take(entries))[name]
                yield self._within(found, subject, tested[value].rows)

    def _within(self, found: Estimate, subject: str, rows: int) -> RequirementCheck:
        limits = self.requirement.min, self.requirement.max
        return self._judged(found, subject, rows, limits, self.result.metrics[self._metric.name])

    def _judged(
        self,
        found: Estimate,
        subject: str,
        rows: int,
        limits: tuple[float | None, float | None],
        info: MetricInfo | None,
        what: str = "",
    ) -> RequirementCheck:
        least, most = limits

        def shown(value: float) -> str:
            return format_beside_limits(rounded(value), info, limits, estimate_scale(found))

        if found.value is None:
            return RequirementCheck(False, f"{subject} has no value: {found.reason}")
        evidence = f"{subject} has {what}{shown(found.value)}"
        low = high = value = rounded(found.value)
        if self.requirement.bound:
            if found.low is None or found.high is None:
                reason = (found.reason or "").removeprefix("no interval: ")
                return RequirementCheck(False, f"{evidence}, but no interval: {reason}")
            low, high = rounded(found.low), rounded(found.high)
            evidence += f", with an interval from {shown(low)} to {shown(high)}{self._allowance}"
        # For each limit that the interval crosses: how far the value is inside it, and the interval's reach.
        crossed = [(value - least, value - low)] if least is not None and low < least else []
        crossed += [(most - value, high - value)] if most is not None and high > most else []
        if not crossed or any(room < 0 for room, _ in crossed):
            return RequirementCheck(not crossed, evidence)
        return self._undecided(
            evidence, rows, max(reach / room if room else math.inf for room, reach in crossed)
        )

    def _against(self, rival: str) -> RequirementCheck:
        model, metric, margin = self.model, self._metric, self.requirement.margin or 0.0
        if model == rival:
            return RequirementCheck(not self.requirement.beats, f"The leader is {rival} itself")
        sample, against = (self.evaluation.sample(name, metric) for name in (model, rival))
        pair = compare(metric, sample, against, self._design)
        ours, theirs = (self.result.models[name].metrics[metric.name].value for name in (model, rival))
        if pair.difference is None or pair.p_value is None or ours is None or theirs is None:
            reason = (pair.reason or "").removeprefix("no test: ")
            return RequirementCheck(
                False, f"{model} and {rival} could not be tested on {metric.name}: {reason}"
            )
        info, gain = (
            self.result.metrics[metric.name],
            metric.merit(rounded(ours)) - metric.merit(rounded(theirs)),
        )
        best = self.result.models[self.result.leader or model].metrics[metric.name].value
        change = partial(
            format_change, metric=info, like=largest_size(best, pair.difference, pair.low, pair.high)
        )
        evidence = f"{metric.name} of {model} minus {rival} is {change(pair.difference)}"
        if self.requirement.beats and not margin:
            p_value = min(pair.p_value * self._factor, 1)
            shown = format_p_value(p_value)
            shown = {"<": f"below {shown[1:]}", ">": f"above {shown[1:]}"}.get(shown[0], f"of {shown}")
            evidence += f", with a p-value {shown}{self._allowance}"
            passed = gain > 0 and rounded(p_value) < rounded(1 - self.evaluation.design.confidence)
            least = 0.0 if passed else min(self._least_gain(pair, rival), 0)
        else:
            least, margin = self._least_gain(pair, rival), margin if self.requirement.beats else -margin
            if not math.isfinite(least):
                return RequirementCheck(False, f"{evidence}, but there is no interval to judge it by")
            if pair.low is not None and info.better in ("higher", "lower"):
                evidence += f", with an interval from {change(pair.low)} to {change(pair.high)}"
            else:
                evidence += f", and at worst its gain is {change(least)}"
            evidence += self._allowance
            passed = rounded(least) > margin
        if passed or gain <= margin:
            return RequirementCheck(passed, evidence)
        return self._undecided(evidence, self.result.split.held_out_rows, (gain - least) / (gain - margin))

    def _least_gain(self, pair: Difference, rival: str) -> float:
        """The end of the interval that is worst for the model, with a gain being positive."""
        metric = self._metric
        if pair.low is None or pair.high is None:
            return -self._unseen_loss(rival)
        if metric.definition.better in ("higher", "lower"):
            return min(metric.merit(pair.low), metric.merit(pair.high))
        # Where the best value lies inside the range, a difference does not say which model is nearer to it.
        ours, theirs = self._estimate(self.model), self._estimate(rival)
        if ours.low is None or ours.high is None or theirs.low is None or theirs.high is None:
            return -math.inf
        best = max(map(metric.merit, np.linspace(theirs.low, theirs.high, 1001).tolist()))
        return min(metric.merit(ours.low), metric.merit(ours.high)) - best

    def _unseen_loss(self, rival: str) -> float:
        """How far the model may be behind a rival that scores alike on every test row."""
        metric = self._metric
        sample, against = (self.evaluation.sample(name, metric) for name in (self.model, rival))
        if metric.definition.reads == "counts":
            return self._loss_on_rare_rows()
        # Equal scores or values show the same model. Equal labels, or two perfect rankings, do not.
        if (sample.scores is not None or not sample.task.has_classes) and same_predictions(sample, against):
            return 0.0
        own = self._estimate(self.model)
        if own.value is None or own.low is None or own.high is None:
            return math.inf
        return metric.merit(own.value) - min(metric.merit(own.low), metric.merit(own.high))

    def _loss_on_rare_rows(self) -> float:
        """Two models with the same labels may differ on rows too rare to be here (the rule of three)."""
        metric, sample = self._metric, self.evaluation.sample(self.model, self._metric)
        counts, losses = sample.counts, [0.0]
        units = min(self._design.effective_count(unit) for unit in (*self._design.clusters, "rows"))
        unseen = -math.log(self._design.tail) * sample.total_weight / units
        order = np.argsort(counts.actual, kind="stable")[np.count_nonzero(counts.actual == 0) :]
        for source, target in ((order[0], order[-1]), (order[-1], order[0])):
            lost, gained = np.zeros((2, len(counts.hits)))
            lost[source] = gained[target] = min(unseen, counts.hits[source])
            worse = Counts(
                counts.hits - lost, counts.misses + lost, counts.false_alarms + gained, counts.positive
            )
            losses.append(
                metric.merit(float(metric.values(counts))) - metric.merit(float(metric.values(worse)))
            )
        return float(np.nanmax(losses))

    def _undecided(self, evidence: str, rows: int, excess: float) -> RequirementCheck:
        """The interval reaches `excess` times as far as it may, and narrows with the root of the rows."""
        evidence += ". That is too little evidence"
        z = critical_value(self._design.confidence)
        times = (excess * (z + _Z_OF_80_PERCENT_POWER) / z) ** 2
        if not times <= _MOST_TIMES_THE_ROWS:
            return RequirementCheck(False, f"{evidence}, and the value is too near the limit to settle", True)
        needed = int(float(f"{rows * times:.2g}"))
        more = {"groups": ", from further groups,", "time blocks": ", over a longer time,"}
        source = next((more[unit] for unit in self._design.clusters), "")
        evidence += f": if the value holds, about {needed:,} test rows{source} would probably settle it"
        evidence += f" (there are {rows:,})"
        return RequirementCheck(False, evidence, True, needed)
