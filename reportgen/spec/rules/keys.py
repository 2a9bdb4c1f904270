"""Mistakes in a single key, as pydantic finds them."""

import difflib

from pydantic_core import ErrorDetails

from reportgen.errors import suggestion
from reportgen.spec.fields import BRANCHES, Unknown
from reportgen.spec.model import DatasetSpec, Spec
from reportgen.spec.rules.fault import Fault
from reportgen.spec.tree import KeyPath
from reportgen.spec.wording import explain

# What other tools call our keys.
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


def key_fault(error: ErrorDetails) -> Fault:
    path = tuple(step for step in error["loc"] if step not in BRANCHES)
    if isinstance(error["input"], Unknown):
        return _unknown_key(path, error["input"].known)
    if len(path) == 2 and path[0] == "datasets" and path[1] in DatasetSpec.model_fields:
        hint = "put its keys under a name, like `datasets: {credit: {path: credit.csv, target: default}}`"
        return Fault(path, "a dataset needs a name of its own", hint, at_key=True)
    if path == ("models",):
        return Fault(path, explain(error)[0], "give each model a name, like `models: {knn: {}, svm: {}}`")
    if path[0] == "metrics" and error["type"] == "missing":
        return Fault(
            path, explain(error)[0], "write a metric with settings like {name: f2, type: fbeta, beta: 2}"
        )
    within = getattr(error.get("ctx", {}).get("error"), "within", ())
    return Fault((*path, *within), *explain(error))


def _unknown_key(path: KeyPath, known: tuple[str, ...]) -> Fault:
    key = str(path[-1])
    word = _OTHER_WORDS[key] if _OTHER_WORDS.get(key) in known else key[:100].casefold()
    meant = next(iter(difflib.get_close_matches(word, known, n=1, cutoff=0.7)), None)
    if ":" in key:
        hint, meant = "put a space after the colon", None
    elif "strategy" in known and key.startswith("train"):
        hint, meant = "remove it; the training rows are those that `test` and `validation` leave", None
    elif not meant and len(path) > 1 and key in Spec.model_fields:
        hint = "it belongs at the top level of the spec, without indentation"
    elif not meant and len(path) == 3 and path[0] == "models":
        hint = f"a parameter of the estimator goes under `params` or `grid`; else {suggestion(word, known)}"
    else:
        hint = suggestion(word, known)
    return Fault(path, f'unknown key "{key[:100]}"', hint, at_key=True, meant=meant)
