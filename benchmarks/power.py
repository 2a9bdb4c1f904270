"""How each check ends on its gross fault, and on sound tables, in designs that leave it little power.

python -m benchmarks.power [SEEDS]    the faults and the designs are those of tests/audit/test_power.py
"""

import contextlib
import sys
import tempfile
from collections import Counter

from benchmarks.table import markdown
from tests.audit.test_power import DESIGNS, FAULTS, ordinary, outcomes


def main(seeds: int = 10) -> None:
    cells = [(design, seed) for design in DESIGNS for seed in range(seeds)]
    lines = []
    for code, fault in FAULTS.items():
        ended = Counter(outcomes(design, fault, seed)[code] for design, seed in cells)
        lines.append([code, *(ended[outcome] for outcome in ("found", "not_checked", "clear"))])
    print(markdown(["Gross fault", "Found", "Not checked", "Clear"], lines), end="\n\n")
    lines = []
    for design in DESIGNS:
        ended = Counter(end for seed in range(seeds) for end in outcomes(design, ordinary, seed).values())
        lines.append([design, *(ended[outcome] for outcome in ("found", "not_checked", "clear"))])
    print(markdown(["Sound table", "Found", "Not checked", "Clear"], lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(*map(int, sys.argv[1:]))
