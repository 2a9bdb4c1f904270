"""The spellings of a class, in the target, the predictions and the spec, brought to one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from reportgen.data.cells.text import matching, shortest, tidy
from reportgen.data.cells.words import Words, read_labels
from reportgen.data.context import Context, Keys
from reportgen.data.dataset import Decision
from reportgen.data.table import Column
from reportgen.errors import listing, suggestion


def spelt(typed: str) -> str:
    """A label of the spec as the data would give it."""
    return shortest(tidy(typed))


def fitting(typed: str, labels: Collection[str]) -> list[str]:
    return [spelt(typed)] if spelt(typed) in labels else matching(spelt(typed), labels)


def find_label(context: Context, keys: Keys, typed: str, labels: Collection[str]) -> str:
    found = fitting(typed, labels)
    if len(found) != 1:
        message = f'the target has no label "{typed}"; its labels are {listing(labels)}'
        raise context.error(keys, message, suggestion(typed, labels))
    return found[0]


def read_classes(context: Context, column: Column) -> Words:
    """A column of labels, after the spec's `relabel`."""
    words = read_labels(column, [*(context.spec.labels or ()), *context.spec.relabel])
    relabel = {spelt(old): spelt(new) for old, new in context.spec.relabel.items()}
    ignoring_case = {old.casefold(): new for old, new in relabel.items() if old not in words.names}
    return words.renamed(lambda name: relabel.get(name, ignoring_case.get(name.casefold(), name)) or None)


def merge_cases(context: Context, column: str, truth: Words, predicted: Iterable[Words]) -> dict[str, str]:
    """New names for labels that differ only in case: the one in `labels`, or the commonest true one."""
    rows = dict(zip(truth.names, truth.counts.tolist(), strict=True))
    spellings = defaultdict(set)
    for words in (truth, *predicted):
        for name in words.names:
            spellings[name.casefold()].add(name)
    listed = {spelt(label) for label in context.spec.labels or ()}
    merged: dict[str, str] = {}
    for names in (sorted(names) for _, names in sorted(spellings.items()) if len(names) > 1):
        kept = max(names, key=lambda name: (name in listed, rows.get(name, 0)))
        if others := [name for name in names if name != kept and name not in listed]:
            merged |= dict.fromkeys(others, kept)
            message = f'{listing(others)} counted as "{kept}", since the labels differ only in case.'
            context.decisions.append(Decision("labels_merged", message, column))
    return merged
