"""What a rule reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reportgen.spec.fields import BaseSpec
from reportgen.spec.tree import KeyPath


@dataclass(frozen=True)
class Violation:
    """A mistake at a path through the Spec."""

    path: KeyPath
    message: str
    hint: str | None = None
    at_key: bool = False
    refers_to: str | None = None
    """A name that leads nowhere, which is no news if what it named was itself wrong."""
    intended_key: str | None = None
    """For an unknown key, the key that was very likely meant."""


Violations = Iterator[Violation]


def non_default_keys(part: BaseSpec, keys: Iterable[str]) -> list[str]:
    """Those of the keys that were set to something other than their default."""
    fields = type(part).model_fields
    given = [key for key in keys if key in part.model_fields_set]
    return [key for key in given if getattr(part, key) != fields[key].get_default(call_default_factory=True)]


def reject_unused(
    part: BaseSpec, path: KeyPath, keys: Iterable[str], when: str, hint: str = "remove it"
) -> Violations:
    for key in non_default_keys(part, keys):
        yield Violation((*path, key), f'"{key}" has no meaning {when}', hint, at_key=True)
