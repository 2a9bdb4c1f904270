"""Brings a released results.json up to today's records. No other code asks for a file's format."""

from typing import Any

from reportgen.results.document import verdict_of


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Only adds keys, so all that the file holds is kept, `format` included."""
    if stored["format"] < 3:
        _add_outcomes(stored)
    return stored


def _add_outcomes(stored: dict[str, Any]) -> None:
    """These formats have no claims. Their requirements stand in the order of the stored spec."""
    requirements = stored["requirements"]
    for requirement, keys in zip(
        requirements, stored["provenance"]["settings"].get("requirements") or [], strict=True
    ):
        failure = "not_shown" if requirement.get("undecided") else "not_met"
        requirement.setdefault("outcome", "met" if requirement["passed"] else failure)
        requirement.setdefault(
            "spec", {key: value for key, value in keys.items() if value is not None and value is not False}
        )
    warnings = [
        finding["code"]
        for dataset in stored["datasets"].values()
        for finding in dataset["findings"]
        if finding["severity"] == "warning" and not finding.get("acknowledged")
    ]
    stored.setdefault("verdict", verdict_of([each["outcome"] for each in requirements], warnings))
