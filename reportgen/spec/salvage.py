"""Finds every mistake in a spec, and cuts each out so that later stages can look for theirs in the rest."""

import difflib
from collections.abc import Iterator
from itertools import islice

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import InputError, Place, Problem, suggestion
from reportgen.spec import rules
from reportgen.spec.fields import BRANCHES, Unknown
from reportgen.spec.model import DatasetSpec, Spec
from reportgen.spec.parse import Document
from reportgen.spec.rules import Fault
from reportgen.spec.scalars import shown
from reportgen.spec.tree import Node
from reportgen.spec.wording import explain

MOST_PROBLEMS = 200

_REQUIRED = {"datasets": "iris: {builtin: iris}", "models": "logistic_regression: {}"}
# Without any other of its keys a dataset would be read differently, and false errors would follow.
_SPARE_IN_DATASET = {"description", "unit", "slices", "labels", "weight", "split", "drop_incomplete"}
_VITAL = {"type", "predictions", "strategy", "path"}
_OTHER_WORDS = {
    "data": "datasets",
    "file": "path",
    "label": "target",
    "estimator": "type",
    "model": "type",
    "class": "type",
    "parameters": "params",
    "param_grid": "grid",
    "random_state": "seed",
    "test_size": "test",
    "n_splits": "folds",
    "k": "folds",
    "method": "strategy",
    "type": "strategy",
    "scoring": "metric",
    "n_iter": "trials",
    "sep": "separator",
    "delimiter": "separator",
}


def salvage(document: Document) -> tuple[Spec, tuple[Problem, ...]]:
    """What is sound in the spec, and its mistakes in the order of their lines."""
    return _Salvage(document).run()


class _Salvage:
    def __init__(self, document: Document) -> None:
        self.root, self.listing = document.root, document.listing
        self.problems = dict.fromkeys(document.problems)
        self.damaged: set[Node] = set()
        """Parts that lost a key. What they lack from then on is no further mistake."""
        self.guessed: set[Node] = set()
        """Values that were moved to the key that was probably meant."""
        self.gone: set[str] = set()

    def run(self) -> tuple[Spec, tuple[Problem, ...]]:
        if not isinstance(self.root.content, dict):
            message = f"a spec is a mapping with `datasets` and `models`, not {shown(self.root.data())}"
            mend = "name a YAML spec; `reportgen init DATA --target COLUMN` writes one"
            raise InputError(self.listing.problem(self.root, message, mend))
        while True:
            try:
                spec = Spec.model_validate({key: {} for key in _REQUIRED} | self.root.data())
            except ValidationError as error:
                self.cut_out(map(_fault, error.errors()))
                continue
            if not self.cut_out(rules.faults(spec)):
                self.require_sections(spec)
                return spec, self.in_order()

    def cut_out(self, faults: Iterator[Fault]) -> bool:
        # All are located before any is cut, as cutting renumbers the items of a list.
        located = [(fault, self.root.nearest(fault.path)) for fault in islice(faults, MOST_PROBLEMS + 1)]
        for fault, node in located:
            if not self.follows_from_another(fault, node):
                self.problems[self.listing.problem(node, fault.message, fault.mend, fault.at_key)] = None
        if len(self.problems) > MOST_PROBLEMS:
            rest = Problem(f"these are the first {MOST_PROBLEMS} mistakes of more", Place(self.listing.file))
            raise InputError(*self.in_order()[:MOST_PROBLEMS], rest)
        for fault, node in located:
            self.cut(node, fault.meant)
        return bool(located)

    def follows_from_another(self, fault: Fault, node: Node) -> bool:
        return (
            node in self.damaged
            or fault.refers_to in self.gone
            or not self.guessed.isdisjoint(node.lineage())
        )

    def cut(self, node: Node, meant: str | None = None) -> None:
        parent = node.parent
        if parent is None:
            raise InputError(*self.in_order())
        keys = node.keys()
        parent.remove(node)
        self.damaged.add(parent)
        if meant and isinstance(parent.content, dict) and meant not in parent.content:
            parent.add(node, meant)
            self.guessed.add(node)
            return
        self.gone.update(_names(node, keys))
        if _is_vital(keys) and node.key is not None:
            self.cut(parent)

    def require_sections(self, spec: Spec) -> None:
        for key, example in _REQUIRED.items():
            node = self.root.nearest((key,))
            if (
                not getattr(spec, key)
                and key not in self.gone
                and node not in self.guessed | (self.damaged - {self.root})
            ):
                message = f'the spec has no "{key}"'
                self.problems[
                    self.listing.problem(node, message, f"add one, like `{key}: {{{example}}}`")
                ] = None

    def in_order(self) -> tuple[Problem, ...]:
        return tuple(
            sorted(self.problems, key=lambda each: (each.place.line, each.place.column) if each.place else ())
        )


def _is_vital(keys: tuple[str, ...]) -> bool:
    """Whether the part that holds the last of these keys would mean something else without it."""
    if len(keys) == 3 and keys[0] == "datasets":
        return keys[2] in DatasetSpec.model_fields.keys() - _SPARE_IN_DATASET
    return keys[-1] in _VITAL and (
        keys[-2:-1] in (("split",), ("predictions",), ("metrics",))
        or (len(keys) == 3 and keys[0] == "models")
    )


def _names(node: Node, keys: tuple[str, ...]) -> Iterator[str]:
    """The names by which other keys could refer to what the node defined."""
    if node.key is not None:
        yield str(node.key)
    if keys[0] == "metrics":
        values = node.children() if isinstance(node.content, dict) else [node] if node.key else []
        yield from (value.content.rpartition(".")[2] for value in values if isinstance(value.content, str))
    elif len(keys) == 1:
        yield from (str(child.key) for child in node.children())
    elif len(keys) == 2 and keys[0] == "datasets":
        yield from (str(child.key) for child in node.children() if child.key == "slices")


def _fault(error: ErrorDetails) -> Fault:
    path = tuple(step for step in error["loc"] if step not in BRANCHES)
    if isinstance(error["input"], Unknown):
        return _unknown_key(path, error["input"].known)
    within = getattr(error.get("ctx", {}).get("error"), "within", ())
    return Fault((*path, *within), *explain(error))


def _unknown_key(path: tuple[str | int, ...], known: tuple[str, ...]) -> Fault:
    key = str(path[-1])
    word = _OTHER_WORDS[key] if _OTHER_WORDS.get(key) in known else key[:100].casefold()
    meant = next(iter(difflib.get_close_matches(word, known, n=1, cutoff=0.7)), None)
    if ":" in key:
        mend, meant = "put a space after the colon", None
    elif not meant and len(path) > 1 and key in Spec.model_fields:
        mend = "it belongs at the top level of the spec, without indentation"
    elif not meant and len(path) == 3 and path[0] == "models":
        mend = f"a parameter of the estimator goes under `params` or `grid`; else {suggestion(word, known)}"
    else:
        mend = suggestion(word, known)
    return Fault(path, f'unknown key "{key[:100]}"', mend, at_key=True, meant=meant)
