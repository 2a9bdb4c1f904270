"""One file for each analysis. Its record is in `results/analyses/`, and its view in `render/analyses/`."""

from importlib import import_module
from pkgutil import iter_modules

from reportgen.analyses.definition import (
    Analysis,
    DatasetContext,
    ModelContext,
    fitting_analyses,
    run_analyses,
)

__all__ = ["Analysis", "DatasetContext", "ModelContext", "fitting_analyses", "run_analyses"]

# Importing a file registers its analyses.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
