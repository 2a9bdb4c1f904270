"""Features that all but give the target."""

from collections.abc import Iterator

import numpy as np

from reportgen.audit.case import Case
from reportgen.audit.check import Evidence, check
from reportgen.audit.columns import affordable_rows, feature, row_hashes, target
from reportgen.audit.leaks.combination import leaking_combination
from reportgen.audit.leaks.measures import Leak, Truth
from reportgen.audit.leaks.single import leak_in
from reportgen.audit.wording import MOST_NAMED, named
from reportgen.splits.split import Rows, rows_by_part

_ROWS_A_CLASS = 12


@check(
    looks_for="one feature, or a linear combination of a few, that all but gives the target",
    advice="Find out whether these values are known when the prediction is needed. If they are not, list the "
    "column under `drop`, because every score here is then too good.",
)
def target_leak(case: Case) -> Iterator[Evidence]:
    if not case.features:
        return
    dataset, rows = case.dataset, _examined_rows(case)
    columns = [feature(dataset, name, rows) for name in case.features]
    truth = Truth(
        column=target(dataset, rows),
        labels=[dataset.labels[code] for code in np.flatnonzero(case.class_counts(rows))]
        if dataset.labels
        else [],
        groups=None if dataset.groups is None else dataset.groups.codes[rows],
        copies=np.unique(row_hashes(columns, len(rows)), return_inverse=True)[1],
        suspects=len(columns),
    )
    if truth.column.level_count < 2:
        return
    found = {column.name: leak for column in columns if (leak := leak_in(column, truth))}
    leaks = sorted(found.values(), key=lambda leak: -round(leak.strength, 6))
    others = [column for column in columns if column.is_ordered and column.name not in found]
    combination = leaking_combination(others, truth)
    examined = f"all {len(rows):,}" if len(rows) == len(dataset) else f"a sample of {len(rows):,}"
    yield from (_evidence(leak, examined) for leak in leaks[:MOST_NAMED])
    if rest := [leak.column for leak in leaks[MOST_NAMED:]]:
        yield Evidence(f"The target may also leak through {named('column', rest)}.", column=rest[0])
    if combination:
        yield _evidence(combination, examined)


def _evidence(leak: Leak, examined: str) -> Evidence:
    return Evidence(f"Likely leak: {leak.sign}. Measured on {examined} rows.", column=leak.column)


def _examined_rows(case: Case) -> Rows:
    """A sample in which rare classes keep their rows."""
    dataset, most = case.dataset, affordable_rows(len(case.features))
    if not dataset.task.has_classes or len(dataset) <= most:
        return case.some_rows(np.arange(len(dataset)), most)
    classes = rows_by_part(dataset.truth, len(dataset.labels))
    each = max(most // len(classes), _ROWS_A_CLASS)
    return np.sort(np.concatenate([case.some_rows(rows, each) for rows in classes]))
