"""Finds the classes and functions that a spec names, before any data is read."""

from __future__ import annotations

import functools
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.errors import InputError, Problem, suggestion
from reportgen.metrics.catalogue import make_metric, user_metric
from reportgen.metrics.definition import Metric
from reportgen.models import estimators
from reportgen.models.catalogue import MODEL_TYPES, MULTINOMIAL_BAYES
from reportgen.models.quiet import described, silence
from reportgen.models.recipe import is_estimator_parameter
from reportgen.runner.execution.cache import Cache
from reportgen.runner.planning.origins import distributions, source_hash
from reportgen.runner.planning.parameters import parameter_problems, scikit_learn_problems
from reportgen.spec import SpecFile
from reportgen.spec.model import MetricSpec
from reportgen.spec.tree import KeyPath
from reportgen.usercode import UserCode


@dataclass(frozen=True)
class Abilities:
    tasks: frozenset[str]
    takes_weights: bool
    gives_scores: bool = True
    source: str | None = ""
    """A hash of the code that is not scikit-learn's; None where it has no file, as in a notebook."""


@dataclass(eq=False)
class Resolved:
    code: UserCode
    cache: Cache
    problems: tuple[Problem, ...] = ()
    abilities: dict[str, Abilities] = field(default_factory=dict)
    """Of each trained model."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)
    """The hash of each of the user's own files, by its path from the spec's folder."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of the distributions that estimators and metrics come from, scikit-learn aside."""

    @property
    def model_tasks(self) -> Mapping[str, frozenset[str]]:
        return {name: abilities.tasks for name, abilities in self.abilities.items()}

    def metric(self, name: str) -> Metric:
        """One of the spec's `metrics`, or else a built-in one. Raises ValueError where it is neither."""
        return self.metrics.get(name) or make_metric(name)


def resolve(spec_file: SpecFile, cache: bool = False) -> Resolved:
    """The user's mistakes are gathered in `problems`. With `cache`, checks that once passed are skipped."""
    spec, resolved = spec_file.spec, Resolved(UserCode(spec_file.folder), Cache(on_disk=cache))
    problems: list[Problem] = []
    for name, model in spec.models.items():
        if model.predictions is None:
            try:
                problems += _resolve_model(spec_file, name, resolved)
            except InputError as error:
                problems += error.problems
    for index, entry in enumerate(spec.metrics):
        try:
            resolved.metrics[entry.name] = _metric(spec_file, index, entry, resolved)
        except InputError as error:
            problems += error.problems
        except ValueError as error:
            problems.append(spec_file.problem(("metrics", index), str(error)))
    resolved.problems, resolved.modules = tuple(problems), resolved.code.digests
    return resolved


def _resolve_model(spec_file: SpecFile, name: str, resolved: Resolved) -> Iterator[Problem]:
    model = spec_file.spec.models[name]
    kind = model.type or name
    path: KeyPath = ("models", name, "type") if model.type else ("models", name)
    if kind in MODEL_TYPES:
        known = MODEL_TYPES[kind]
        resolved.abilities[name] = Abilities(frozenset(known.tasks), known.takes_weights)
        paths = [*known.classes.values(), *([MULTINOMIAL_BAYES] if kind == "naive_bayes" else [])]
        yield from scikit_learn_problems(spec_file, name, paths, resolved.cache)
    elif "." not in kind:
        aside = "" if model.type else "; without `type`, a model's name is its type"
        message = f'there is no model type "{kind}"{aside}'
        yield spec_file.problem(path, message, suggestion(kind, MODEL_TYPES), at_key=not model.type)
    else:
        cls = _load(spec_file, path, kind, resolved)
        if not estimators.is_estimator_class(cls):
            message = f'"{kind}" is not an estimator: it must be a class with `fit` and `predict`'
            raise InputError(spec_file.problem(path, message, "name such a class, or a type such as knn"))
        if problems := list(parameter_problems(spec_file, name, [cls])):
            raise InputError(*problems)
        resolved.abilities[name] = _abilities(spec_file, name, cls, resolved)


def _abilities(spec_file: SpecFile, name: str, cls: type, resolved: Resolved) -> Abilities:
    """What an estimator can do may depend on its parameters, so one is made for each value in the grid."""
    model = spec_file.spec.models[name]
    made, failure = [], ""
    for grid in model.grid or [{}]:
        lists = {key: values for key, values in grid.items() if is_estimator_parameter(key)}
        for place in range(min(max(map(len, lists.values()), default=1), 20)):
            params = {**model.params, **{key: values[place % len(values)] for key, values in lists.items()}}
            try:
                with silence(), resolved.code.active():
                    made.append(estimators.make_estimator(cls, params))
            except (Exception, SystemExit) as error:
                failure = failure or described(error)
    if not made:
        message = f"{cls.__name__} cannot be made with these parameters: {failure}"
        raise InputError(spec_file.problem(("models", name, "params"), message, "check `params` and `grid`"))
    return Abilities(
        tasks=estimators.tasks_of(made[0]),
        takes_weights=estimators.takes_weights(made[0]),
        gives_scores=all(map(estimators.gives_scores, made)),
        source=source_hash(model.type or name, cls, resolved.code),
    )


def _metric(spec_file: SpecFile, index: int, entry: MetricSpec, resolved: Resolved) -> Metric:
    if entry.type is None or "." not in entry.type:
        return make_metric(entry.name, entry.type, **entry.parameters)
    path = ("metrics", index, "type")
    function = _load(spec_file, path, entry.type, resolved)
    if not callable(function) or inspect.isclass(function):
        raise InputError(spec_file.problem(path, f'"{entry.type}" is not a function'))
    if entry.needs is None or entry.better is None:
        raise ValueError("your own metric must state `needs` and `better`")
    try:
        inspect.signature(function).bind_partial(None, None, **entry.parameters)
    except TypeError as error:
        message = f'"{entry.type}" cannot be called with the truth, the answers and these keys: {error}'
        raise InputError(spec_file.problem(path, message)) from None
    except ValueError:
        pass  # a compiled function may have no signature
    return user_metric(
        entry.name, _at_home(function, resolved.code), entry.needs, entry.better, **entry.parameters
    )


def _at_home(function: Callable[..., Any], code: UserCode) -> Callable[..., Any]:
    """The function, still able to import its neighbours when it is called."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with code.active():
            return function(*args, **kwargs)

    return call


def _load(spec_file: SpecFile, path: KeyPath, dotted: str, resolved: Resolved) -> Any:
    module_name, _, name = dotted.rpartition(".")
    if not all(part.isidentifier() for part in dotted.split(".")):
        raise InputError(
            spec_file.problem(path, f'"{dotted}" is not a dotted path', "write it as module.Name")
        )
    try:
        with silence():
            module = resolved.code.module(module_name)
            found = getattr(module, name, None)
    except (Exception, SystemExit) as error:
        raise InputError(spec_file.problem(path, *_import_failure(dotted, error, resolved.code))) from None
    if found is None:
        public = [each for each in dir(module) if not each.startswith("_")]
        message = f'cannot find "{dotted}": {module_name} has no "{name}"'
        raise InputError(spec_file.problem(path, message, suggestion(name, public)))
    resolved.versions.update(distributions({module_name, *resolved.code.libraries}, resolved.code))
    return found


def _import_failure(dotted: str, error: BaseException, code: UserCode) -> tuple[str, str | None]:
    if isinstance(error, ModuleNotFoundError) and error.name and dotted.startswith(f"{error.name}."):
        file = error.name.replace(".", "/") + ".py"
        return (
            f'cannot find "{dotted}": there is no module "{error.name}"',
            f"install it, or put {file} beside the spec",
        )
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
    own = {str(code.folder / path): path for path in code.sources}
    places = [f"see {own[file]}:{line}" for file, line in frames if file in own]
    return f'importing "{dotted}" failed with {described(error)}', places[-1] if places else None
