"""A classification task: its labels in order, and which is positive."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells.text import is_plain_number, natural_order
from reportgen.data.cells.words import Words
from reportgen.data.context import Context
from reportgen.data.dataset import Decision
from reportgen.data.labels import find_label, fitting, merge_cases, spelt
from reportgen.data.limits import MOST_CLASSES
from reportgen.data.table import Column
from reportgen.errors import InputError, Problem, listing
from reportgen.text.english import counted

USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("false", "true"))
"""The second of each is positive."""


@dataclass(frozen=True)
class Classes:
    labels: tuple[str, ...]
    positive: int | None
    """None for many classes."""
    renamed: Mapping[str, str]
    """The labels of the data that go under another name."""

    def codes(self, words: Words) -> NDArray[np.intp]:
        return words.renamed(lambda name: self.renamed.get(name, name)).ordered(self.labels).codes


def usual_positive(labels: Iterable[str]) -> str | None:
    by_folded = {label.casefold(): label for label in labels}
    return next((by_folded[pair[1]] for pair in USUAL_PAIRS if set(pair) == set(by_folded)), None)


def settle_classes(
    context: Context,
    target: Column,
    truth: Words,
    predicted: Iterable[tuple[Column, Words]],
    scored: list[str],
) -> Classes:
    """`predicted` holds the columns of ready labels, and `scored` the classes that have ready scores."""
    predicted = list(predicted)
    merged = merge_cases(context, target.name, truth, [words for _, words in predicted])
    truth = truth.renamed(lambda name: merged.get(name, name))
    _check_truth(context, target, truth)
    names = set(truth.names)
    for column, words in predicted:
        names |= _predicted_labels(context, column, words.renamed(lambda name: merged.get(name, name)), truth)
    scored_labels = set(map(spelt, scored))
    if len(scored) > len(names) and all(fitting(name, scored_labels) for name in names):
        names |= {spelt(label) for label in scored if not fitting(label, names)}
    if len(names) > MOST_CLASSES:
        message = f"there are {len(names):,} classes, and the limit is {MOST_CLASSES:,}"
        hint = "merge the rare ones; for a number, set `task: regression`"
        raise context.error(context.keys("target"), message, hint)
    labels = _in_display_order(context, names, truth)
    if context.spec.task == "multiclass" or (len(labels) > 2 and context.spec.task is None):
        _check_no_positive(context, labels)
        return Classes(labels, None, merged)
    positive = _positive(context, target.name, labels, truth)
    if len(labels) == 2:
        return Classes(labels, labels.index(positive), merged)
    rest = f"not {positive}"
    context.notes.append(f'"{positive}" is set against the other {len(labels) - 1} classes, called "{rest}".')
    renamed = {name: rest for name in labels if name != positive}
    return Classes((rest, positive), 1, renamed | {old: renamed.get(new, new) for old, new in merged.items()})


def _check_truth(context: Context, target: Column, truth: Words) -> None:
    if len(truth.names) == 1:
        hint = "an evaluation needs rows of at least two classes; for a number, set `task: regression`"
        message = f'column "{target.name}": the target has one class only, "{truth.names[0]}"'
        raise InputError(Problem(message, target.rows.place(0), hint))
    files = target.rows.files
    if len(files) > 1:
        held = [truth.take(target.rows.file_codes == at).ordered().names for at in range(len(files))]
        for at, names in enumerate(held[1:], 1):
            if names and held[0] and not set(names) & set(held[0]):
                message = (
                    f'column "{target.name}": its labels {listing(names)} '
                    f"are none of those in {files[0]}, {listing(held[0])}"
                )
                place = target.rows.place(int(np.argmax(target.rows.file_codes == at)))
                raise InputError(Problem(message, place, _relabel_hint(names, held[0])))
    context.remark(target.name, truth.remarks)


def _predicted_labels(context: Context, column: Column, words: Words, truth: Words) -> set[str]:
    unseen = sorted(set(words.names) - set(truth.names), key=natural_order)
    fraction = next(filter(_is_fraction, unseen), None)
    if fraction and not any(map(_is_fraction, truth.names)):
        faulty = words.codes == words.names.index(fraction)
        raise column.fault(faulty, "{} looks like a score, not a label", "name the column under `score`")
    if unseen and len(unseen) == len(words.names):
        labels = truth.ordered().names
        complaint = f"the predicted labels {listing(unseen, 6)} are none of the true ones, {listing(labels)}"
        place = column.rows.place(int(np.argmax(~words.missing)))
        raise InputError(
            Problem(f'column "{column.name}": {complaint}', place, _relabel_hint(unseen, labels))
        )
    if unseen:
        context.remark(column.name, [f"predicts {listing(unseen)}, which no row truly is"])
    return set(words.names)


def _is_fraction(label: str) -> bool:
    return "." in label and is_plain_number(label)


def _relabel_hint(wrong: Sequence[str], right: Sequence[str]) -> str:
    pairs = []
    for at, old in enumerate(wrong[:3]):
        alike = (label for label in right if label in old or old in label)
        pairs.append(f'"{old}": "{max(alike, key=len, default=right[at % len(right)])}"')
    return f"say which is which with `relabel`, in the form `relabel: {{{', '.join(pairs)}}}`"


def _in_display_order(context: Context, names: set[str], truth: Words) -> tuple[str, ...]:
    natural = sorted(names, key=natural_order)
    if context.spec.labels is None:
        return tuple(natural)
    listed = [found[0] for label in context.spec.labels if (found := fitting(label, names))]
    if unlisted := sorted(set(truth.names) - set(listed), key=natural_order):
        hint = "list every label, or merge some with `relabel`"
        raise context.error(context.keys("labels"), f"the target also has {listing(unlisted)}", hint)
    if absent := [label for label in context.spec.labels if not fitting(label, names)]:
        context.notes.append(f"The spec lists {listing(absent)} among the labels, but no row has that label.")
    return tuple(dict.fromkeys([*listed, *natural]))


def _check_no_positive(context: Context, labels: tuple[str, ...]) -> None:
    if context.spec.positive is not None:
        find_label(context, context.keys("positive"), context.spec.positive, labels)
        message = f"a positive class needs a binary task, but the classes are {listing(labels)}"
        hint = (
            "set `task: binary` for this class against the rest; `relabel` or `missing` settles a stray label"
        )
        raise context.error(context.keys("positive"), message, hint)


def _positive(context: Context, target: str, labels: tuple[str, ...], truth: Words) -> str:
    spec = context.spec
    if spec.positive is not None:
        relabelled = spec.relabel.get(spec.positive, spec.positive)
        typed = spec.positive if fitting(spec.positive, labels) else relabelled
        return find_label(context, context.keys("positive"), typed, labels)
    hint = f"add `positive` with one of {listing(labels)}"
    if len(labels) > 2:
        message = f"the target has {len(labels)} classes, so one must be set against the rest"
        raise context.error(context.keys("task"), message, hint)
    if usual := usual_positive(labels):
        return usual
    if scorers := [name for name, predictions in context.ready.items() if predictions.score]:
        message = f'nothing tells for which class a high score of model "{scorers[0]}" stands'
        raise context.error(context.keys("target"), message, hint)
    rows = dict(zip(truth.names, truth.counts.tolist(), strict=True))
    positive = min(reversed(labels), key=rows.__getitem__)
    reason = "the later of two equally common classes" if len(set(rows.values())) == 1 else "the rarer class"
    size = f"{rows[positive]:,} of {counted(len(truth.codes), 'row')}"
    message = f'"{positive}" was taken as the positive class, being {reason} ({size}).'
    context.decisions.append(Decision("positive_inferred", message, target))
    return positive
