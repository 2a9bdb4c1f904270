"""One file for each analysis, with its options, computation and record. Its view is in `render/analyses/`.

Reading a spec or a results file imports all of them. So they import `reportgen.inference`, SciPy and
pandas inside their functions, and the packages above this one only for type checking.
"""

from importlib import import_module
from pkgutil import iter_modules

from reportgen.analyses.definition import (
    ANALYSES,
    Analysis,
    DatasetContext,
    Level,
    ModelContext,
    NotApplicableError,
    Options,
    fitting_analyses,
    run_analyses,
)

__all__ = [
    "ANALYSES",
    "Analysis",
    "DatasetContext",
    "Level",
    "ModelContext",
    "NotApplicableError",
    "Options",
    "fitting_analyses",
    "run_analyses",
]

# Importing a file registers its analyses.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
