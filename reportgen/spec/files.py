"""The files that a spec's models and metrics read, found without opening or importing any."""

import glob
import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from reportgen.spec.file import SpecFile
from reportgen.spec.model import MetricSpec
from reportgen.spec.paths import holds_only_reports, path_from, report_files, split_pattern, without_reports

_LONGEST_PATH = 1000


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_at(folder: Path, written: str) -> dict[str, Path]:
    """The file, the files in the folder or those that match the pattern, without hidden ones and reports."""
    start, pattern = split_pattern(folder, written)
    matches = glob.glob(pattern, root_dir=folder / start, recursive=True) if pattern else [""]
    found = []
    for path in (folder / start / match for match in matches):
        inside = glob.glob("**", root_dir=path, recursive=True) if os.path.isdir(path) else []
        found += [path, *(path / name for name in inside if "__pycache__" not in name)]
    files = without_reports([path for path in sorted(found) if os.path.isfile(path)])
    return {path_from(folder, path): path for path in files}


def matches_digest(folder: Path, pattern: str) -> str:
    """Of the names that match, other than those that building a report or importing a module adds."""
    paths = {folder / name: name for name in glob.glob(pattern, root_dir=folder, recursive=True)}
    reports = report_files(paths)
    names = sorted(
        Path(name).as_posix()
        for path, name in paths.items()
        if "__pycache__" not in name and path not in reports and not holds_only_reports(path)
    )
    return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()


def link_target(folder: Path, link: str) -> str:
    """Where it leads in the end, as a path from the folder."""
    return path_from(folder.resolve(), Path(os.path.realpath(folder / link)))


def model_files(spec_file: SpecFile, name: str) -> dict[str, Path]:
    """A saved model, those under `depends_on`, and those that a parameter names."""
    found = {name: path for name, path in named_paths(spec_file, name).items() if path.is_file()}
    model = spec_file.spec.models[name]
    # Beside a saved model may lie the description that `export` wrote.
    saved = [f"{model.file}{suffix}" for suffix in ("", ".json")] if model.file else []
    for written in (*(name for name in saved if os.path.exists(spec_file.folder / name)), *model.depends_on):
        found |= files_at(spec_file.folder.resolve(), written)
    return found


def named_paths(spec_file: SpecFile, name: str) -> dict[str, Path]:
    """The files and folders that a model's parameters name."""
    model = spec_file.spec.models[name]
    if not (model.factory or model.steps or "." in (model.type or name)):
        return {}
    values = [model.params, model.grid, *(step.params for step in model.steps.values())]
    return _existing(spec_file.folder.resolve(), values)


def metric_files(spec_file: SpecFile, metric: MetricSpec) -> dict[str, Path]:
    named = _existing(spec_file.folder.resolve(), metric.parameters) if "." in (metric.type or "") else {}
    return {name: path for name, path in named.items() if path.is_file()}


def input_files(spec_file: SpecFile) -> dict[str, Path]:
    """Those of every model and metric."""
    found: dict[str, Path] = {}
    for metric in spec_file.spec.metrics:
        found |= metric_files(spec_file, metric)
    for name in spec_file.spec.models:
        found |= model_files(spec_file, name)
    return dict(sorted(found.items()))


def _existing(folder: Path, value: Any) -> dict[str, Path]:
    """The code that opens a parameter's path may start from the spec's folder or from the working one."""
    texts = {os.path.expanduser(text) for text in _texts(value)}
    paths = (start / text for text in sorted(texts) for start in (folder, Path.cwd()))
    return {path_from(folder, path): path for path in paths if os.path.exists(path)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and 0 < len(value) < _LONGEST_PATH:
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
