"""A dataset's files, built-in table or DataFrames as one table."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reportgen.data.cells.text import folded
from reportgen.data.context import LoadContext
from reportgen.data.dataset import CodedColumn
from reportgen.data.files import read_file
from reportgen.data.files.builtin import read_builtin
from reportgen.data.files.columnar import read_frame
from reportgen.data.files.request import ReadRequest
from reportgen.data.stacking import stacked
from reportgen.data.table import RawTable, RowLocations
from reportgen.errors import suggestion
from reportgen.results import Source
from reportgen.spec.model import PathsSpec, PredictionsSpec
from reportgen.spec.tree import KeyPath

PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class SourceTable:
    table: RawTable
    sources: tuple[Source, ...]

    @property
    def sha256(self) -> str:
        if len(self.sources) == 1:
            return self.sources[0].sha256
        return hashlib.sha256(
            "".join(f"{each.role} {each.sha256}\n" for each in self.sources).encode()
        ).hexdigest()

    def parts(self, rows: RowLocations) -> CodedColumn | None:
        """The split that separate files imply."""
        names = tuple(source.role for source in self.sources if source.role)
        return CodedColumn("file", rows.file_codes.astype(np.intp), names) if names else None


def read_input(context: LoadContext, request: ReadRequest) -> SourceTable:
    """Read the dataset's source. The file name in `request` is filled in here."""
    spec = context.spec
    if spec.builtin:
        table, sha256 = read_builtin(spec.builtin)
        source = Source(
            name=spec.builtin, kind="builtin", sha256=sha256, rows=len(table), reading=[*table.reading]
        )
        return SourceTable(table, (source,))
    if not isinstance(spec.path, PathsSpec):
        table, source = read_source(context, context.keys("path"), spec.path or "", request)
        return SourceTable(table, (source,))
    attempts = [
        context.attempt(read_source, context, context.keys("path", part), path, request, part)
        for part in PARTS
        if (path := getattr(spec.path, part))
    ]
    read = [each for each in attempts if each]
    if len(read) < len(attempts):
        raise context.failure()
    table = stacked([table for table, _ in read], request, _optional_columns(context))
    return SourceTable(table, tuple(source for _, source in read))


def read_source(
    context: LoadContext, keys: KeyPath, path: str, request: ReadRequest, role: str | None = None
) -> tuple[RawTable, Source]:
    """One file or DataFrame, which the spec names at `keys`."""
    frames = context.spec_file.frames
    if path in frames:
        request = replace(request, file=path)
        table, sha256 = read_frame(frames[path], request)
        name = path
    else:
        file = find_file(context, keys, path)
        request = replace(request, file=shown_path(file))
        table, sha256 = read_file(file, request)
        name = Path(path).as_posix()
    if not len(table):
        raise request.error("the table has a header, but no rows", "export it again with its rows")
    context.record_reading(name, table)
    kind = "dataframe" if path in frames else "file"
    source = Source(name=name, kind=kind, sha256=sha256, rows=len(table), role=role, reading=[*table.reading])
    return table, source


def prediction_columns(predictions: PredictionsSpec) -> dict[KeyPath, str]:
    """The columns that hold a model's predictions, by their keys under `predictions`."""
    named: dict[KeyPath, str | None] = {
        (key,): getattr(predictions, key) for key in ("score", "label", "value")
    }
    named |= {("scores", label): column for label, column in (predictions.scores or {}).items()}
    return {keys: column for keys, column in named.items() if column}


def score_columns(all_predictions: Iterable[PredictionsSpec]) -> set[str]:
    """The folded names of the columns that hold scores or values."""
    columns = (each for predictions in all_predictions for each in prediction_columns(predictions).items())
    return {folded(column) for keys, column in columns if keys != ("label",)}


def shown_path(file: Path) -> str:
    """The path for messages: relative to the working folder if it is inside it."""
    file = file.absolute()
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def find_file(context: LoadContext, keys: KeyPath, path: str) -> Path:
    file = context.spec_file.folder / path
    try:
        if file.is_file():
            return file
        if file.is_dir():
            raise context.error(keys, f'"{path}" is a folder', "name the file that holds the table")
        neighbours = sorted(each.name for each in file.parent.iterdir()) if file.parent.is_dir() else []
    except (OSError, ValueError):
        neighbours = []
    hint = suggestion(file.name, neighbours)
    if "://" in path:
        hint = "download it and name the copy; nothing is fetched"
    elif not hint.startswith("did you mean"):
        hint = "a path is relative to the spec's folder"
    raise context.error(keys, f'there is no file "{path}"', hint)


def _optional_columns(context: LoadContext) -> set[str]:
    """A training file needs no ready predictions, and no file needs a column that is dropped."""
    ready = (column for each in context.ready_runs for column in prediction_columns(each).values())
    return {folded(column) for column in (*ready, *context.spec.drop)}
