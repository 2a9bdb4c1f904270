"""How a report names a file, and the files that a dataset's path stands for."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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
    return [
        DataFile((start / path).as_posix(), path.parts[:-1], found[path])
        for path in sorted(found, key=lambda path: [_natural_order(part) for part in path.parts])
        if not any(map(_is_bookkeeping, path.parts))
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
