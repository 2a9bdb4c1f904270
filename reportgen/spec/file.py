"""A loaded spec, with its text and the file that it came from."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.errors import Problem
from reportgen.spec.instances import Instance
from reportgen.spec.mapping import write_mapping
from reportgen.spec.model import Spec
from reportgen.spec.parse import Document, parse, read_text, without_paste_marks
from reportgen.spec.scalars import resolve
from reportgen.spec.tree import KeyPath
from reportgen.spec.validation import validate


@dataclass(frozen=True)
class SpecFile:
    spec: Spec
    """The valid part of the spec: what `problems` reports has been removed."""
    name: str
    folder: Path
    """What the paths in the spec are relative to."""
    text: str
    problems: tuple[Problem, ...]
    frames: Mapping[str, Any] = field(repr=False)
    """The DataFrames of a spec given from Python, by the placeholder that replaces their path."""
    document: Document = field(repr=False)
    instances: Mapping[str, Instance] = field(default_factory=dict, repr=False)
    """Its estimator objects, by the text that stands as their `type`."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def settings(self) -> dict[str, Any]:
        """The keys that were set, as JSON data. Grids are as written, with their ranges not expanded."""
        settings = self.spec.model_dump(exclude_unset=True, exclude={"models": {"__all__": {"grid"}}})
        for name, model in self.spec.models.items():
            if model.grid:
                settings["models"][name]["grid"] = resolve(
                    self.document.root.nearest(("models", name, "grid")).data()
                )
        return {key: _json_form(value) for key, value in settings.items()}

    def template_files(self) -> dict[str, Path]:
        """The override templates, by their path inside `report.templates`, without hidden files."""
        if self.spec.report.templates is None:
            return {}
        folder = self.folder / self.spec.report.templates
        inside = (path.relative_to(folder) for path in sorted(filter(Path.is_file, folder.rglob("*"))))
        return {
            path.as_posix(): folder / path
            for path in inside
            if not any(part.startswith(".") for part in path.parts)
        }

    def problem(self, path: KeyPath, message: str, hint: str | None = None, at_key: bool = False) -> Problem:
        """A problem located at this key path, or at its nearest ancestor that is written in the text."""
        root = self.document.root
        if path[:1] == ("datasets",) and path[2:3] == ("split",):
            is_inherited = root.child("split") and not root.nearest(path[:2]).child("split")
            path = path[2:] if is_inherited else path
        node = root.nearest(path)
        return self.document.source.problem(node, message, hint, at_key, node.keys() or path)


def load_spec(source: str | Path | Mapping[str, Any]) -> SpecFile:
    """Read a spec. It raises only if nothing is usable; other errors are returned in `problems`."""
    if isinstance(source, Mapping):
        text, frames, instances = write_mapping(source)
        document, name, folder = parse(text, "<spec>"), "report", Path.cwd()
    else:
        path = Path(source)
        text, frames, instances = read_text(path), {}, {}
        document = parse(without_paste_marks(text), str(path))
        name, folder = path.stem, path.absolute().parent
    spec, problems = validate(document)
    return SpecFile(spec, name, folder, text, problems, frames, document, instances)


def _json_form(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _json_form(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_form(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
