"""Every metric by name."""

import difflib
import math
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from reportgen.metrics import (
    from_labels,
    from_probabilities,
    from_scores,
    from_values,
    ordered,
    recalibration,
)
from reportgen.metrics.definition import (
    CLASSIFICATION,
    REGISTERED,
    REGRESSION,
    Definition,
    Metric,
    Needs,
)
from reportgen.metrics.direction import Better
from reportgen.metrics.user import UserFunction

# Importing a family registers its metrics.
FAMILIES = (from_labels, ordered, from_scores, from_probabilities, recalibration, from_values)

DEFINITIONS: Mapping[str, Definition] = MappingProxyType(REGISTERED)


def make_metric(name: str, /, type: str | None = None, **parameters: Any) -> Metric:
    """The built-in metric `type`, or else `name`, reported as `name`."""
    definition = _look_up(type or name)
    for key, choices in definition.variants.items():
        if (word := parameters.pop(key, None)) is not None:
            if not isinstance(word, str) or word not in choices:
                raise ValueError(f'"{key}" of {definition.name} must be {" or ".join(choices)}, not {word!r}')
            definition = DEFINITIONS[choices[word]]
    known = definition.keys
    for given in parameters:
        if given not in known:
            takes = f"it takes {' and '.join(known)}" if known else "it takes none"
            raise ValueError(f'{definition.name} has no parameter "{given}"; {takes}')
    settled = {}
    for each in definition.parameters:
        value = parameters.get(each.name, each.default)
        if value is None:
            raise ValueError(f'{definition.name} needs "{each.name}": {each.meaning}')
        if not each.accepts(value):
            raise ValueError(f'"{each.name}" of {definition.name} must be {each.valid_range}, not {value!r}')
        settled[each.name] = int(value) if each.whole else value
    return Metric(name, definition, settled)


def user_metric(
    name: str, /, function: Callable[..., Any], needs: Needs, better: Better, **parameters: Any
) -> Metric:
    """A metric from `function(truth, predictions, **parameters)`; see docs/metrics.md."""
    definition = Definition(
        name,
        UserFunction(function, needs),
        title=name,
        formula=f"the author's own function of the truth and the predicted {needs}",
        use_when="the author's own measure of success is wanted",
        reads="sample",
        needs=needs,
        tasks=REGRESSION if needs == "values" else CLASSIFICATION,
        better=better,
        bounds=(-math.inf, math.inf),
        unit="other",
    )
    return Metric(name, definition, parameters)


def _look_up(name: str) -> Definition:
    if name in DEFINITIONS:
        return DEFINITIONS[name]
    nearest = difflib.get_close_matches(name.lower(), DEFINITIONS, n=1)
    hint = f'did you mean "{nearest[0]}"?' if nearest else "`reportgen list metrics` shows them all"
    raise ValueError(f'there is no metric "{name}"; {hint}')
