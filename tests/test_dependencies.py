"""pyproject.toml declares what the source imports."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
DISTRIBUTIONS = {
    "distributed": "dask",
    "imblearn": "imbalanced-learn",
    "markdown_it": "markdown-it-py",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# Imported only to fit a model of theirs, which a spec has named.
ESTIMATOR_LIBRARIES = {"catboost", "lightgbm"}


def imported():
    for file in (ROOT / "reportgen").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_libraries_imported_are_those_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    optional = [each for name in extras.keys() - {"test", "lint", "bench"} for each in extras[name]]
    declared = {re.match(r"[\w-]+", each)[0] for each in (*project["dependencies"], *optional)}
    modules = {name.partition(".")[0] for name in imported()} - {"reportgen", *sys.stdlib_module_names}
    used = {DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in modules - ESTIMATOR_LIBRARIES}
    assert used == declared
