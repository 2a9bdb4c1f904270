"""What a whole process costs."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

REPORTGEN = str(Path(sys.executable).with_name("reportgen"))


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """Of the process and of the children that it waited for."""
    gigabytes: float
    output: str


def run(*command: str, folder: Path, **environment: str) -> Cost:
    variables = {**os.environ, "REPORTGEN_CACHE": str(folder / "cache"), **environment}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would compile the source again
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9, output)


def build(folder: Path, spec: str, *flags: str, **environment: str) -> Cost:
    """Build this spec into `folder / "out"`."""
    (folder / "spec.yaml").write_text(spec)
    return run(REPORTGEN, "build", "spec.yaml", "-o", "out", "--quiet", *flags, folder=folder, **environment)
