"""The requirements on the gap or the ratio between the groups of a column."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.analyses.fairness import Disparity, disparities
from reportgen.evaluate.gates import Gate, RequirementCheck
from reportgen.results import Estimate
from reportgen.spec.parts.slices import slicing_key
from reportgen.text.english import joined
from reportgen.text.numbers import format_value


@dataclass(frozen=True, eq=False)
class GapGate(Gate):
    def checks(self) -> Iterator[RequirementCheck]:
        found, requirement = self._disparity(), self.requirement
        if found.gap is None:
            yield RequirementCheck(False, f"{self.model} has no gap: {found.reason}")
            return
        rows, info = self.result.split.held_out_rows, self.result.metrics[self._metric.name]
        ends = " and ".join(
            f"{format_value(found.groups[name].value, info)} for {name}"
            for name in (found.lowest, found.highest)
            if name is not None
        )
        subject = f"{self.model}, with {ends},"
        if requirement.max_gap is not None:
            gap = Estimate(value=found.gap, low=found.gap_low, high=found.gap_high, reason=found.reason)
            check = self._judged(gap, subject, rows, (None, requirement.max_gap), info, "a gap of ")
            yield self._on_all_groups(check, found)
        if requirement.min_ratio is not None:
            reason = found.reason or "a ratio needs a metric that cannot be negative, and a value above 0"
            ratio = Estimate(value=found.ratio, low=found.ratio_low, high=found.ratio_high, reason=reason)
            check = self._judged(ratio, subject, rows, (requirement.min_ratio, None), None, "a ratio of ")
            yield self._on_all_groups(check, found)

    def _disparity(self) -> Disparity:
        key, metric = slicing_key(self.requirement.across or ""), self._metric
        slicing = next(each for each in self.evaluation.dataset.slices if slicing_key(each.column) == key)
        if self._is_adjusted:
            sample = self.evaluation.sample(self.model, metric)
            return disparities({metric: sample}, self._design, slicing)[metric.name]
        stored: Disparity = self.result.models[self.model].analyses["fairness"][slicing.column][metric.name]
        return stored

    def _on_all_groups(self, check: RequirementCheck, found: Disparity) -> RequirementCheck:
        """Fails a check if some group has no value. Small groups get a remark, unless `bound` is set."""
        evidence, doubts = check.evidence, []
        if lacking := found.without_value:
            reason = found.groups[lacking[0]].reason
            doubts.append(f"There is no value for {joined(lacking)}, as {reason}")
        remarks = [*doubts, *["The few rows whose group is missing are left out"] * bool(found.left_out)]
        small = [name for name in found.too_small if name != found.left_out]
        if small and not self.requirement.bound:
            remarks.append(f"Too small to judge: {joined(small)}; `bound: true` would allow for that")
        check = replace(check, evidence=". ".join([evidence, *remarks]))
        if doubts and (check.passed or check.undecided):
            return RequirementCheck(False, check.evidence, undecided=True)
        return check
