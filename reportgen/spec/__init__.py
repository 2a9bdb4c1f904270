"""Load a YAML spec into a typed Spec, keeping line numbers for error messages."""

from reportgen.spec.file import SpecFile, load_spec
from reportgen.spec.grid import candidates, grid_size
from reportgen.spec.model import Spec

__all__ = ["Spec", "SpecFile", "candidates", "grid_size", "load_spec"]
