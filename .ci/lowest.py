"""Prints the lowest version that pyproject.toml allows of each dependency, as constraints for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for_developers = ("test", "conformance", "lint", "bench")
for_users = (each for name, each in project["optional-dependencies"].items() if name not in for_developers)
for requirements in (project["dependencies"], *for_users):
    for requirement in requirements:
        print(re.sub(r"(\[.*\])?>=", "==", requirement))
