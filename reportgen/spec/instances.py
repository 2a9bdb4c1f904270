"""An estimator object in a spec from Python, and the text that stands for it in the stored spec."""

import copy
import functools
import hashlib
import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_LONGEST = 20_000


@dataclass(frozen=True, eq=False)
class Instance:
    prototype: Any
    """An unfitted copy of the user's object. Each fit copies it again."""
    text: str
    """Its class and every setting that is not a default. It is the same in every process."""
    modules: frozenset[str]
    """Those that its classes and functions come from."""

    @classmethod
    def of(cls, estimator: Any) -> "Instance":
        prototype, writer = _unfitted_copy(estimator), _Writer()
        text = writer.text(prototype)
        return cls(prototype, text, frozenset(writer.modules))


def is_instance(value: Any) -> bool:
    return not inspect.isclass(value) and callable(getattr(value, "fit", None))


def public_path(found: Any) -> str:
    """Of a class or function, without the private modules in which scikit-learn defines them."""
    module = str(found.__module__)
    public = module.partition("._")[0] if module.startswith(("sklearn.", "imblearn.")) else module
    return f"{public}.{found.__qualname__}"


def _unfitted_copy(estimator: Any) -> Any:
    with suppress(TypeError, RuntimeError, AttributeError):  # it does not follow scikit-learn's conventions
        if hasattr(estimator, "__sklearn_clone__"):
            estimator = estimator.__sklearn_clone__()
        else:
            estimator = type(estimator)(**estimator.get_params(deep=False))
    return copy.deepcopy(estimator)  # a clone shares its frozen parts with the original


@dataclass
class _Writer:
    """`repr` will not do: scikit-learn's cuts long settings short, and others hold memory addresses."""

    modules: set[str] = field(default_factory=set)
    _within: list[int] = field(default_factory=list)

    def text(self, value: Any) -> str:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, str | int | float):
            return repr(value)
        if isinstance(value, np.ufunc):
            return value.__name__
        if inspect.isclass(value) or inspect.isfunction(value) or inspect.isbuiltin(value):
            return self.name(value)
        if id(value) in self._within:
            return "..."
        self._within.append(id(value))
        text = self._composite(value)
        self._within.pop()
        is_long = len(text) > _LONGEST and self._within
        return f"{text[:60]}... #{hashlib.sha256(text.encode()).hexdigest()[:12]}" if is_long else text

    def _composite(self, value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{self.text(key)}: {self.text(item)}' for key, item in value.items())}}}"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self.text, value)))}}}"
        if isinstance(value, list | tuple):
            return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(self.text, value)))
        if hasattr(value, "shape") or not hasattr(value, "__dict__"):
            return f"{self.name(type(value))}(#{_state_hash(value)})"
        written = {name: self.text(item) for name, item in sorted(_state(value).items())}
        defaults = {name: _Writer().text(item) for name, item in default_arguments(type(value)).items()}
        settings = (f"{name}={text}" for name, text in written.items() if text != defaults.get(name))
        return f"{self.name(type(value))}({', '.join(settings)})"

    def name(self, found: Any) -> str:
        self.modules.add(str(found.__module__))
        return public_path(found)


def _state(value: Any) -> dict[str, Any]:
    if isinstance(value, functools.partial):
        return {"func": value.func, "args": value.args, "keywords": value.keywords}
    try:
        state = dict(value.get_params(deep=False))
    except Exception:  # it does not follow scikit-learn's conventions
        return dict(vars(value))
    if output := getattr(value, "_sklearn_output_config", None):
        state["set_output"] = output
    if learnt := {name: item for name, item in vars(value).items() if name.endswith("_")}:
        state["fitted"] = _state_hash(learnt)
    return state


def default_arguments(cls: type) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for each in reversed(cls.__mro__):
        with suppress(KeyError, TypeError, ValueError):
            parameters = inspect.signature(vars(each)["__init__"]).parameters.values()
            defaults |= {one.name: one.default for one in parameters if one.default is not one.empty}
    return defaults


def _state_hash(value: Any) -> str:
    import joblib

    try:
        return str(joblib.hash(value))[:12]
    except Exception:  # it cannot be pickled, and so is never cached either
        return "unknown"
