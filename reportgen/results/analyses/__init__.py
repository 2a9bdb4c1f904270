"""What each analysis stores, in one file for each. `reportgen/analyses/` computes it."""

from importlib import import_module
from pkgutil import iter_modules

# Importing a file registers its records.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
