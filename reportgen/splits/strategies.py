"""From the spec's `split` keys to a Split."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.errors import listing
from reportgen.splits.by_time import by_time
from reportgen.splits.drawn import holdout, kfold, leave_one_out
from reportgen.splits.given import predefined, unsplit
from reportgen.splits.request import Request
from reportgen.splits.split import Split, Strategy

if TYPE_CHECKING:
    from reportgen.data.dataset import Dataset
    from reportgen.spec import SpecFile

STRATEGIES: dict[Strategy, Callable[[Request], Split]] = {
    "holdout": holdout,
    "kfold": kfold,
    "leave_one_out": leave_one_out,
    "time": by_time,
    "predefined": predefined,
    "none": unsplit,
}


def make_split(spec_file: SpecFile, dataset: Dataset) -> Split:
    """The dataset's split, or an InputError that says why it cannot be made."""
    request = Request(spec_file, dataset)
    split = STRATEGIES[_strategy(request)](request)
    if (models := request.trained_models) and not split.folds[0].train_size:
        message = f"the strategy `{split.strategy}` leaves no rows to train {listing(models)} on"
        hint = "use `holdout` or `kfold`" if split.strategy == "none" else "mark some rows `train`"
        raise request.refusal("strategy", message, hint)
    return replace(split, notes=tuple(dict.fromkeys(request.notes)))


def _strategy(request: Request) -> Strategy:
    stated = request.settings.strategy
    if request.dataset.parts is not None:
        if stated not in (None, "predefined"):
            request.notes.append(
                f"The data comes already split, so `strategy: {stated}` does not apply to it."
            )
        return "predefined"
    if stated is not None:
        return stated
    return (
        "holdout" if request.trained_models or request.settings.model_dump(exclude_defaults=True) else "none"
    )
