"""Other names for the columns of a table, where the estimator's library refuses their own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from reportgen.models.estimators import is_pipeline, parts
from reportgen.models.traits import Traits, traits_at
from reportgen.spec.instances import public_path


def refused_in_names(estimator: Any) -> str:
    """The characters. The steps of a pipeline may pick columns by name, so those get the real ones."""
    held = parts(estimator)
    if any(map(is_pipeline, held)):
        return ""
    return "".join(Traits(**traits_at(public_path(type(part)))).refused_in_names for part in held)


def replaced_names(columns: Iterable[Any], refused: str) -> dict[str, str]:
    """A new, distinct name for each column that needs one."""
    names = [name for name in columns if isinstance(name, str)]
    taken, found = set(names), {}
    for name in names if refused else ():
        if (new := re.sub(f"[{re.escape(refused)}]", "_", name)) != name:
            while new in taken:
                new += "_"
            found[name] = new
            taken.add(new)
    return found
