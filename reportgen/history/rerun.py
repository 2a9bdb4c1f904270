"""Compares stored results with a fresh run, which may be on another machine with other libraries."""

import json
import math
from collections.abc import Iterator
from typing import Any

from reportgen.history.changes import Change, changes
from reportgen.records import Record
from reportgen.results import DatasetResult, Results, WithAnalyses

RERUN_TOLERANCE = 1e-6
"""Relative. Two processors or BLAS libraries differ in a fit's last bits, which stays far below this."""
NEAR_ZERO = 1e-9
MOST_LISTED = 20

_OF_DATASET = {"task", "rows", "rows_dropped", "sha256", "labels", "positive", "columns", "leader"}
# A release may reword these.
_PROSE = {"reason", "method", "test", "error", "notes", "title"}
_OF_MODEL = {
    "params",
    "threshold",
    "direction",
    "fold_thresholds",
    "metrics",
    "train_metrics",
    "validation_metrics",
    "seed_spread",
    "repeat_spread",
    "confusion",
    "classes",
    "tuning",
}


def rerun_differences(stored: Results, fresh: Results) -> list[str]:
    """A sentence for each count, choice or verdict that differs, and each number beyond the tolerance."""
    found = [
        f"{change.what} is {_shown(change.old)} in the report, but {_shown(change.new)} in a fresh run"
        for change in changes(_claims(stored), _claims(fresh))
        if not _agree(change)
    ]
    if len(found) > MOST_LISTED:
        found[MOST_LISTED:] = [f"and {len(found) - MOST_LISTED:,} more values differ"]
    if found:
        found += _library_notes(stored, fresh)
    return found


def _claims(results: Results) -> dict[str, Any]:
    return {
        "datasets": {name: _dataset_claims(dataset) for name, dataset in results.datasets.items()},
        "mean_ranks": _plain(results.mean_ranks),
        "requirements": {str(index): each.passed for index, each in enumerate(results.requirements)},
    }


def _dataset_claims(dataset: DatasetResult) -> dict[str, Any]:
    return {
        **dataset.model_dump(include=_OF_DATASET),
        "split": _plain(dataset.split),
        **_analysis_claims(dataset),
        "models": {
            name: {key: _plain(value) for key, value in model if key in _OF_MODEL} | _analysis_claims(model)
            for name, model in dataset.models.items()
        },
        "comparisons": {f"{each.model} against {each.against}": _plain(each) for each in dataset.comparisons},
        "findings": {
            " ".join(filter(None, (each.code, each.model, each.column))): each.severity
            for each in dataset.findings
        },
    }


def _analysis_claims(result: WithAnalyses) -> dict[str, Any]:
    """With the analyses that this release does not know, which a fresh run then fails to confirm."""
    known = {analysis.name: record for analysis, record in result._records() if analysis.verified}
    return {name: _plain(record) for name, record in (known | result._unknown_records()).items()}


def _plain(value: Any) -> Any:
    """Records and lists as mappings, so that each number is compared by itself."""
    if isinstance(value, Record):
        return {key: _plain(item) for key, item in value if key not in _PROSE}
    if isinstance(value, list):
        value = dict(enumerate(value))
    return {str(key): _plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def _agree(change: Change) -> bool:
    are_floats = isinstance(change.old, float) and isinstance(change.new, float)
    return are_floats and math.isclose(change.old, change.new, rel_tol=RERUN_TOLERANCE, abs_tol=NEAR_ZERO)


def _shown(value: Any) -> str:
    if value is None:
        return "absent"
    return "present" if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)


def _library_notes(stored: Results, fresh: Results) -> Iterator[str]:
    for change in changes(stored.provenance.versions, fresh.provenance.versions):
        yield f"the cause may be {change.what}, which was {change.old} and is {change.new} here"
