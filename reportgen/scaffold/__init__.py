"""Write a starter spec for a table."""

import os
from pathlib import Path

from reportgen.scaffold.draft import draft_spec
from reportgen.scaffold.profile import profile_table


def starter_spec(data: Path, target: str, spec_path: Path) -> str:
    """The text of a short commented spec for `spec_path` that builds as it stands."""
    return draft_spec(profile_table(data, target), _path_from(spec_path.parent, data))


def _path_from(folder: Path, file: Path) -> str:
    # Symbolic links are resolved first, because ".." refers to the real parent folder.
    file = file.parent.resolve() / file.name
    try:
        return Path(os.path.relpath(file, folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return file.as_posix()
