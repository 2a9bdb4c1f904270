"""Compares stored results with a fresh run, which may be on another machine with other libraries."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.history.changes import Change, changes
from reportgen.records import Record
from reportgen.results import DatasetResult, Results, WithAnalyses

RERUN_TOLERANCE = 1e-6
"""Relative. Two processors or BLAS libraries differ in a fit's last bits, which stays far below this."""
NEAR_ZERO = 1e-9
MOST_LISTED = 20

_OF_DATASET = {
    *("task", "rows", "rows_dropped", "sha256", "labels", "positive", "columns", "split", "leader"),
    *("compared_against", "against_baseline", "leader_optimism", "leads", "checked", "check_notes"),
}
_OF_MODEL = {
    "params",
    "threshold",
    "direction",
    "runs",
    "best_rounds",
    "fold_thresholds",
    "metrics",
    "train_metrics",
    "validation_metrics",
    "seed_spread",
    "repeat_spread",
    "confusion",
    "classes",
    "search",
    "tuning",
}
# A release may reword these.
_PROSE = {"reason", "remedy", "method", "test", "error", "notes", "title"}
_SINCE_FORMAT_2 = {
    *("compared_against", "against_baseline", "checked", "check_notes", "test_period"),
    *("direction", "runs", "best_rounds", "behind", "dropped_after", "dropped_in"),
    *("is_biased", "positives", "required", "weakness", "leader_optimism", "raced"),
    # Format 1 has these too, but named the highest curve without a test.
    "leads",
}


def rerun_differences(stored: Results, fresh: Results) -> list[str]:
    """A sentence for each count, choice or verdict that differs, and each number beyond the tolerance."""
    claims = _Claims(stored)
    found = [
        f"{change.what} is {_shown(change.old)} in the report, but {_shown(change.new)} in a fresh run"
        for change in changes(claims.of(stored), claims.of(fresh))
        if not _agree(change)
    ]
    if len(found) > MOST_LISTED:
        found[MOST_LISTED:] = [f"and {len(found) - MOST_LISTED:,} more values differ"]
    if found:
        found += _likely_causes(stored, fresh)
    return found


@dataclass(frozen=True)
class _Claims:
    """Picks from results the claims that the stored report was able to make."""

    stored: Results

    def of(self, results: Results) -> dict[str, Any]:
        return {
            "datasets": {name: self._of_dataset(dataset) for name, dataset in results.datasets.items()},
            "mean_ranks": self._plain(results.mean_ranks),
            "requirements": {str(index): each.passed for index, each in enumerate(results.requirements)},
        }

    def _of_dataset(self, dataset: DatasetResult) -> dict[str, Any]:
        unknown = set() if self.stored.format > 1 else set(dataset.checked) - set(self.stored.checks)
        return {
            **self._fields(dataset, _OF_DATASET),
            "models": {name: self._fields(model, _OF_MODEL) for name, model in dataset.models.items()},
            "comparisons": {
                f"{each.model} against {each.against}": self._plain(each) for each in dataset.comparisons
            },
            "findings": {
                " ".join(filter(None, (each.code, each.model, each.column))): each.severity
                for each in dataset.findings
                if each.code not in unknown
            },
        }

    def _fields(self, result: WithAnalyses, names: set[str]) -> dict[str, Any]:
        """With the analyses that this release does not know, which a fresh run then fails to confirm."""
        fields = {key: value for key, value in result if key in names and self._is_compared(key)}
        analyses = {analysis.name: record for analysis, record in result._records() if analysis.verified}
        if self.stored.format == 1:
            analyses = {name: record for name, record in analyses.items() if name not in result.analyses}
        claims = fields | analyses | result._unknown_records()
        return {key: self._plain(value) for key, value in claims.items()}

    def _is_compared(self, field: str) -> bool:
        return field not in _PROSE and (self.stored.format > 1 or field not in _SINCE_FORMAT_2)

    def _plain(self, value: Any) -> Any:
        """Records and lists as mappings, so that each number is compared by itself."""
        if isinstance(value, Record):
            value = {key: item for key, item in value if self._is_compared(key)}
        elif isinstance(value, list):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            return {str(key): self._plain(item) for key, item in value.items()}
        return value


def _agree(change: Change) -> bool:
    are_floats = isinstance(change.old, float) and isinstance(change.new, float)
    return are_floats and math.isclose(change.old, change.new, rel_tol=RERUN_TOLERANCE, abs_tol=NEAR_ZERO)


def _shown(value: Any) -> str:
    if value is None:
        return "absent"
    return "present" if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)


def _likely_causes(stored: Results, fresh: Results) -> Iterator[str]:
    if stored.format < fresh.format:
        yield (
            f"the report has format {stored.format}, and this release computes some intervals, baselines "
            "and findings differently; run `reportgen build` to bring it up to date"
        )
    for change in changes(stored.provenance.versions, fresh.provenance.versions):
        yield f"the cause may be {change.what}, which was {change.old} and is {change.new} here"
