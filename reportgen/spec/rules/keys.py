"""Mistakes in a single key, as pydantic finds them."""

import difflib

from pydantic_core import ErrorDetails

from reportgen.errors import suggestion
from reportgen.spec.fields import BRANCHES, UnknownKey, explain
from reportgen.spec.model import DatasetSpec, Spec
from reportgen.spec.rules.violation import Violation
from reportgen.spec.tree import KeyPath

# What other tools call our keys.
_SYNONYMS = {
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


def from_pydantic(error: ErrorDetails) -> Violation:
    path = tuple(step for step in error["loc"] if step not in BRANCHES)
    if isinstance(error["input"], UnknownKey):
        return _unknown_key(path, error["input"].known)
    if len(path) == 2 and path[0] == "datasets" and path[1] in DatasetSpec.model_fields:
        hint = "put its keys under a name, like `datasets: {credit: {path: credit.csv, target: default}}`"
        return Violation(path, "a dataset needs a name of its own", hint, at_key=True)
    if path == ("models",):
        return Violation(path, explain(error)[0], "give each model a name, like `models: {knn: {}, svm: {}}`")
    if path[0] == "metrics" and error["type"] == "missing":
        return Violation(
            path, explain(error)[0], "write a metric with settings like {name: f2, type: fbeta, beta: 2}"
        )
    within = getattr(error.get("ctx", {}).get("error"), "within", ())
    return Violation((*path, *within), *explain(error))


def _unknown_key(path: KeyPath, known: tuple[str, ...]) -> Violation:
    key = str(path[-1])
    word = _SYNONYMS[key] if _SYNONYMS.get(key) in known else key[:100].casefold()
    intended_key = next(iter(difflib.get_close_matches(word, known, n=1, cutoff=0.7)), None)
    if ":" in key:
        hint, intended_key = "put a space after the colon", None
    elif "strategy" in known and key.startswith("train"):
        hint, intended_key = "remove it; the training rows are those that `test` and `validation` leave", None
    elif not intended_key and len(path) > 1 and key in Spec.model_fields:
        hint = "it belongs at the top level of the spec, without indentation"
    elif not intended_key and len(path) == 3 and path[0] == "models":
        hint = f"a parameter of the estimator goes under `params` or `grid`; else {suggestion(word, known)}"
    else:
        hint = suggestion(word, known)
    return Violation(path, f'unknown key "{key[:100]}"', hint, at_key=True, intended_key=intended_key)
