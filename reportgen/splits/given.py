"""The strategies that choose nothing: a split that comes with the data, or none at all."""

import numpy as np

from reportgen.errors import listing
from reportgen.splits.by_time import is_in_time_order
from reportgen.splits.request import Request
from reportgen.splits.split import Fold, Split, no_rows, rows_by_part

PARTS = frozenset({"train", "validation", "test"})


def predefined(request: Request) -> Split:
    dataset = request.dataset
    if dataset.parts is None:
        hint = "name the `column` that holds the parts, or give `path: {train: …, test: …}`"
        raise request.refusal("strategy", "nothing says which rows belong to which part", hint)
    names, rows = dataset.parts.names, np.arange(len(dataset))
    request.limit_folds(len(names), "column", "name a column with one value a fold")
    members = rows_by_part(dataset.parts.codes, len(names))
    parts = {name: part for name, part in zip(names, members, strict=True) if len(part)}
    if not PARTS.issuperset(parts):
        folds = tuple(Fold(rows, test, number=number) for number, test in enumerate(parts.values()))
        request.notes.append(f'Each value of "{dataset.parts.column}" is one fold: {listing(parts, 10)}.')
        return Split("predefined", folds)
    if "test" not in parts:
        raise request.refusal(
            "column", f"it has {listing(parts)} rows, but no test rows", "mark some rows `test`"
        )
    fold = Fold(rows, parts["test"], parts.get("validation", no_rows()))
    return Split("predefined", (fold,), in_time_order=is_in_time_order(dataset, fold))


def unsplit(request: Request) -> Split:
    rows = np.arange(len(request.dataset))
    return Split("none", (Fold(rows, rows),))
