"""Usage: newest.py REPORT CONSTRAINTS. Pins the versions in a report of `pip install --dry-run`."""

import json
import re
import sys
from pathlib import Path

HEADING = "# The versions that `make` installs and CI tests. `make constraints` renews them."

report, constraints = map(Path, sys.argv[1:])
packages = (each["metadata"] for each in json.loads(report.read_bytes())["install"] if not each["is_direct"])
# A local version, such as +cpu, exists on one index only.
pins = {re.sub(r"[-_.]+", "-", each["name"]).lower(): each["version"].partition("+")[0] for each in packages}
lines = [HEADING, *(f"{name}=={version}" for name, version in sorted(pins.items())), ""]
constraints.write_text("\n".join(lines), encoding="utf-8")
