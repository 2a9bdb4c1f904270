"""The templates and examples that ship with the package."""

from pathlib import Path
from typing import Literal


def bundled_folder(name: Literal["templates", "specs"]) -> Path:
    """A wheel holds the folder inside the package; a checkout holds it beside the package."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
