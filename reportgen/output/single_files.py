"""Files that stand outside a report's folder: exported models and diffs."""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from reportgen.errors import InputError, Place, Problem, RunError

DIFF_STAMP = "reportgen changes sha256:"
"""Marks a change report as ours. The hashes of the old and the new results.json follow it."""

_A_DIFF = re.compile(rb'\A\Z|\A\{\s*"regressed": |A regression is .* vanished\.\s*\Z|' + DIFF_STAMP.encode())


def check_diff_file(path: Path) -> None:
    """Raise unless the path is free, or holds an earlier diff."""
    try:
        is_free = not path.exists() or (path.is_file() and _A_DIFF.search(path.read_bytes()))
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", Place(str(path)))) from None
    if not is_free:
        message = "this is not an earlier diff, and will not be replaced"
        raise InputError(Problem(message, Place(str(path)), "move it away, or name another file with -o"))


def write_files(files: Mapping[Path, bytes]) -> None:
    """An earlier file is replaced only once all the new ones are whole."""
    staged = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}") for path in files}
    try:
        for path, part in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(files[path])
        for path, part in staged.items():
            part.replace(path)
    except OSError as error:
        raise RunError(Problem(f"cannot be written: {error.strerror}", Place(str(path)))) from None
    finally:
        for part in filter(Path.exists, staged.values()):
            part.unlink()
