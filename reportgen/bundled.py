"""The templates and examples that ship with the package."""

from pathlib import Path
from typing import Literal


def bundled_folder(name: Literal["templates", "specs"]) -> Path:
    """A wheel holds the folder inside the package; a checkout holds it beside the package."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def examples() -> dict[str, str]:
    """Each example's name, and what it shows: the comment on its first line."""
    specs = sorted(bundled_folder("specs").glob("*.yaml"))
    return {spec.stem: spec.read_text("utf-8").partition("\n")[0].removeprefix("# ") for spec in specs}


def example_files(name: str) -> list[Path]:
    """The example's spec, the data files and modules that it names, and the folder of its name."""
    spec = bundled_folder("specs") / f"{name}.yaml"
    text = spec.read_text("utf-8")
    others = sorted(path for path in spec.parent.iterdir() if path.is_file() and path.suffix != ".yaml")
    own = sorted(path for path in spec.with_suffix("").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return [spec, *(path for path in others if f" {path.name.removesuffix('py')}" in text), *own]
