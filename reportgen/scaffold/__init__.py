"""A first spec, fitted to a table."""

from pathlib import Path

from reportgen.data.sources import relative_path
from reportgen.scaffold.draft import draft
from reportgen.scaffold.survey import survey


def starter_spec(data: Path, target: str, spec_path: Path) -> str:
    """The text of a short commented spec for `spec_path` that builds as it stands."""
    path = relative_path(data.parent.resolve() / data.name, spec_path.parent.resolve())
    return draft(survey(data, target), path)
