"""Checks a model's parameters against its estimator, before anything is fitted."""

from __future__ import annotations

import difflib
import pkgutil
from collections.abc import Iterator, Sequence

from reportgen.errors import Problem, suggestion
from reportgen.execution.cache import Cache
from reportgen.execution.fingerprints import digest, environment
from reportgen.models.config import CLASS_STEPS, is_estimator_parameter
from reportgen.models.estimators import parameter_names, rejection
from reportgen.models.fits import FitResult
from reportgen.models.isolation import describe, silence
from reportgen.spec import SpecFile
from reportgen.spec.model import ModelSpec, PreprocessSpec
from reportgen.spec.tree import KeyPath

_OWN_GRID_KEYS = (*CLASS_STEPS, *(f"preprocess.{step}" for step in PreprocessSpec.model_fields))
_SURELY_MISSPELT = 0.9


def named_parameters(model: ModelSpec) -> list[tuple[KeyPath, str]]:
    """Each parameter of the estimator that the model sets or searches, with its place in the model."""
    named: list[tuple[KeyPath, str]] = [(("params", name), name) for name in model.params]
    for index, grid in enumerate(model.grid):
        named += [(("grid", index, name), name) for name in grid if is_estimator_parameter(name)]
    return named


def scikit_learn_problems(
    spec_file: SpecFile, name: str, paths: Sequence[str], cache: Cache
) -> list[Problem]:
    """A pass is remembered, so that a build whose fits are all cached need not import scikit-learn."""
    model = spec_file.spec.models[name]
    if not named_parameters(model):
        return []
    key = digest("parameters", environment(), paths, repr(model.params), named_parameters(model))
    if cache.get(key):
        return []
    with silence():
        classes = [pkgutil.resolve_name(path) for path in paths]
    problems = list(parameter_problems(spec_file, name, classes))
    if not problems:
        cache.put(key, FitResult())
    return problems


def parameter_problems(spec_file: SpecFile, name: str, classes: Sequence[type]) -> Iterator[Problem]:
    """Mistakes whichever of these classes is used. A bad value in a grid is a failed candidate instead."""
    model = spec_file.spec.models[name]
    known = list(dict.fromkeys(each for cls in classes for each in parameter_names(cls)[0]))
    takes_any = any(parameter_names(cls)[1] for cls in classes)
    for place, parameter in named_parameters(model):
        path = ("models", name, *place)
        if parameter not in known:
            if not takes_any or difflib.get_close_matches(parameter, known, 1, _SURELY_MISSPELT):
                title = " or ".join(cls.__name__ for cls in classes)
                hint = _hint(parameter, known, in_grid=place[0] == "grid")
                yield spec_file.problem(path, f'{title} has no parameter "{parameter}"', hint, at_key=True)
        elif place[0] == "params":
            value = model.params[parameter]
            takers = [cls for cls in classes if parameter in parameter_names(cls)[0]]
            errors = [error for cls in takers if (error := rejection(cls, parameter, value))]
            if len(errors) == len(takers):
                message = describe(errors[0]).partition(": ")[2]
                yield spec_file.problem(path, message)


def _hint(parameter: str, known: list[str], in_grid: bool) -> str:
    if not in_grid and parameter in ModelSpec.model_fields:
        return f"put `{parameter}` beside `params`, not inside it"
    if in_grid and parameter == "threshold":
        return "to tune it, put `threshold: {maximize: f1}` beside `grid`"
    if in_grid and parameter in PreprocessSpec.model_fields:
        return f'did you mean "preprocess.{parameter}"?'
    return suggestion(parameter, [*known, *_OWN_GRID_KEYS] if in_grid else known)
