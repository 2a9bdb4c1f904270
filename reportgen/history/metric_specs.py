"""The metrics of a stored report, rebuilt from its settings. No code of the user's is imported."""

from typing import Any

from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.definition import Metric
from reportgen.results import Results


def setting(results: Results, *keys: str) -> Any:
    """None where the spec did not set it."""
    node = results.provenance.settings
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def built_in_metric(results: Results, name: str) -> Metric | None:
    """None for the user's own function."""
    entry = _entry(results, name)
    try:
        return make_metric(name, entry.get("type"), **entry.get("parameters", {}))
    except ValueError:
        return None


def definition(results: Results, name: str) -> object:
    """Equal for two reports that mean the same by this name, however their releases title it."""
    return built_in_metric(results, name) or _entry(results, name)


def _entry(results: Results, name: str) -> dict[str, Any]:
    return next((each for each in setting(results, "metrics") or [] if each.get("name") == name), {})
