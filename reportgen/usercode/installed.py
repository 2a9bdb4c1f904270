"""A file is the user's unless it is part of the standard library or of a regularly installed distribution."""

import os
import sys
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parents[1]
STANDARD_FOLDER = Path(os.__file__).parent
LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})
OUR_LIBRARIES = frozenset({"reportgen", "sklearn", "imblearn", "numpy", "pandas", "scipy", "__main__"})
"""These are in use already, however they were installed, so they cannot be imported afresh."""


def is_installed(file: Path) -> bool:
    is_ours = file.is_relative_to(PACKAGE_FOLDER) or file.is_relative_to(STANDARD_FOLDER)
    return is_ours or not LIBRARY_FOLDERS.isdisjoint(file.parts)


def is_library(module: str) -> bool:
    """Whether a module that has been imported is anybody's but the user's."""
    top, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    is_known = top in OUR_LIBRARIES - {"__main__"} or (top in sys.stdlib_module_names and not file)
    return top != "__main__" and (is_known or (file is not None and is_installed(Path(file))))
