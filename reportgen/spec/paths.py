"""How a report names a file, and the files that a dataset's path stands for."""

import glob
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

MANIFEST = ".reportgen.sha256"
_WILDCARD = re.compile(r"[*?[]")


def path_from(folder: Path, file: Path) -> str:
    """How a report names a file: by its path from the spec's folder."""
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # on another drive
        return file.as_posix()


def split_pattern(folder: Path, written: str) -> tuple[Path, str]:
    """The start of a path that is taken literally, and the pattern after it, if any."""
    parts = Path(written).parts
    for at, part in enumerate(parts):
        if _WILDCARD.search(part) and not os.path.exists(folder.joinpath(*parts[: at + 1])):
            return Path(*parts[:at]), "/".join(parts[at:])
    return Path(written), ""


def manifest_of(folder: Path) -> dict[str, str]:
    """The hash of each file that reportgen wrote into this folder, by its path from there."""
    manifest = folder / MANIFEST
    text = manifest.read_text("ascii", "replace") if os.path.isfile(manifest) else ""
    return {name: sha256 for sha256, name in re.findall(r"([0-9a-f]{64})  (\S+)", text)}


def report_files(files: Collection[Path]) -> set[Path]:
    """Those among the files that belong to a report. Its figures lie one folder down."""
    folders = {folder for parent in {file.parent for file in files} for folder in (parent, parent.parent)}
    return {folder / name for folder in folders for name in manifest_of(folder)}.intersection(files)


def without_reports(files: Collection[Path]) -> list[Path]:
    """A wide pattern or folder takes in the reports by accident. One that finds nothing else means them."""
    reports = report_files(files)
    return [file for file in files if file not in reports] or list(files)


def holds_only_reports(folder: Path) -> bool:
    """Such as `reports`, which the first build makes."""
    has_files = False
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = {Path(parent, name) for name in names if not name.startswith(".")}
        if files - report_files(files):
            return False
        has_files = has_files or bool(files)
    return has_files


@dataclass(frozen=True)
class DataFile:
    name: str
    """Its path from the spec's folder."""
    folders: tuple[str, ...] = ()
    """Those between the literal start of the path and the file, which may name partitions."""
    from_folder: bool = False
    """Found in a folder, where neither its name nor a pattern chose it."""


def data_files(folder: Path, written: str) -> list[DataFile]:
    """The file, or those in the folder or matched by the pattern, in the same order on every system."""
    start, pattern = split_pattern(folder, written)
    if not pattern and not os.path.isdir(folder / start):
        return [DataFile(start.as_posix())] if os.path.isfile(folder / start) else []
    matches = glob.glob(pattern, root_dir=folder / start, recursive=True) if pattern else ["."]
    found: dict[Path, bool] = {}
    for match in map(Path, matches):
        if not os.path.isdir(folder / start / match):
            found[match] = False
        elif "**" not in pattern and not any(map(_is_bookkeeping, match.parts)):
            found |= {match / inside: True for inside in _walk(folder / start / match)}
    ordered = sorted(found, key=lambda path: [_natural_order(part) for part in path.parts])
    paths = {folder / start / path: path for path in ordered if not any(map(_is_bookkeeping, path.parts))}
    return [
        DataFile((start / path).as_posix(), path.parts[:-1], found[path])
        for path in map(paths.__getitem__, without_reports(paths))
    ]


def _walk(folder: Path) -> Iterator[Path]:
    """Unlike glob, it fails on a folder that cannot be listed, whose rows would otherwise be lost."""
    for path in folder.iterdir():
        if not _is_bookkeeping(path.name):
            yield from (path.name / each for each in _walk(path)) if path.is_dir() else [Path(path.name)]


def _is_bookkeeping(name: str) -> bool:
    """Hidden files, Excel's lock files, and Spark's _SUCCESS, _metadata and _temporary."""
    return re.fullmatch(r"\.(?!\.$).*|~\$.*|_[^.=]*", name) is not None


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """m2 comes before m10. macOS may store an accent apart from its letter."""
    name = unicodedata.normalize("NFC", name)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split("([0-9]+)", name))], name
