"""Target leakage: features that predict the target almost perfectly."""

from collections.abc import Iterator

import numpy as np

from reportgen.audit.check import (
    MAX_NAMED,
    AuditContext,
    Evidence,
    NotChecked,
    Observation,
    Sampled,
    check,
    named,
)
from reportgen.audit.columns import feature, row_budget, row_hashes, target
from reportgen.audit.leaks.linear_combination import MAX_SEARCHED, leaking_combination
from reportgen.audit.leaks.measures import Leak, TargetSample
from reportgen.audit.leaks.single_feature import leak_in
from reportgen.audit.sight import sampled_rows, unseen_features
from reportgen.splits.split import Rows, rows_by_part

_MIN_ROWS_PER_CLASS = 12


@check(
    looks_for="one feature, or a linear combination of a few, that all but gives the target",
    advice="Find out whether these values are known when the prediction is needed. If they are not, list the "
    "column under `drop`, because every score here is then too good.",
)
def target_leak(context: AuditContext) -> Iterator[Observation]:
    yield from unseen_features(context)
    if not context.features:
        return
    for name in context.features:
        if other := context.other_targets.get(name):
            message = f'"{name}" is a feature here, but the target of dataset "{other}" on the same file.'
            yield Evidence(message, column=name)
    dataset, rows = context.dataset, _examined_rows(context)
    columns = [feature(dataset, name, rows) for name in context.features]
    truth = TargetSample(
        column=target(dataset, rows),
        labels=[dataset.labels[code] for code in np.flatnonzero(context.class_counts(rows))]
        if dataset.labels
        else [],
        groups=None if dataset.groups is None else dataset.groups.codes[rows],
        row_codes=np.unique(row_hashes(columns, len(rows)), return_inverse=True)[1],
        n_features=len(columns),
    )
    if truth.column.n_levels < 2 or not truth.could_show_a_copy():
        yield NotChecked("the rows are too few to tell a leak from chance", "Bring more rows.")
        return
    yield from sampled_rows(len(rows), len(dataset))
    found = {column.name: leak for column in columns if (leak := leak_in(column, truth))}
    leaks = sorted(found.values(), key=lambda leak: -round(leak.strength, 6))
    others = [column for column in columns if column.is_ordered and column.name not in found]
    if len(others) > (searched := min(MAX_SEARCHED, len(rows) // 2)):
        yield Sampled(f"for sums, among {searched:,} of {len(others):,} columns")
    combination = leaking_combination(others, truth)
    examined = f"all {len(rows):,}" if len(rows) == len(dataset) else f"a sample of {len(rows):,}"
    yield from (_evidence(leak, examined) for leak in leaks[:MAX_NAMED])
    if rest := [leak.column for leak in leaks[MAX_NAMED:]]:
        yield Evidence(f"The target may also leak through {named('column', rest)}.", column=rest[0])
    if combination:
        yield _evidence(combination, examined)


def _evidence(leak: Leak, examined: str) -> Evidence:
    return Evidence(f"Likely leak: {leak.description}. Measured on {examined} rows.", column=leak.column)


def _examined_rows(context: AuditContext) -> Rows:
    """A sample with an equal quota for each class, so that rare classes keep their rows."""
    dataset, most = context.dataset, row_budget(len(context.features))
    if not dataset.task.has_classes or len(dataset) <= most:
        return context.sample_rows(np.arange(len(dataset)), most)
    classes = rows_by_part(dataset.truth, len(dataset.labels))
    each = max(most // len(classes), _MIN_ROWS_PER_CLASS)
    return np.sort(np.concatenate([context.sample_rows(rows, each) for rows in classes]))
