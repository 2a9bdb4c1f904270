"""Building a report from Python."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.pipeline.arguments import check_arguments
from reportgen.pipeline.building import Execution, build_report
from reportgen.pipeline.publishing import default_folder, parse_formats
from reportgen.results import Results
from reportgen.spec import load_spec


def build(
    spec: str | Path | Mapping[str, Any],
    output: str | Path | None = None,
    *,
    formats: str | Iterable[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    overrides: Mapping[str, Any] | Sequence[str] = (),
) -> Results:
    """Do what `reportgen build` does, and return the results.

    `spec` is a path, or a mapping with the spec's keys, in which a DataFrame may stand for any data file.
    `output` defaults to `reports/<spec's name>/`. A failed requirement raises nothing: see `Results.passed`.
    `overrides` does what `--set` does: `{"split.folds": 10}`, or `["split.folds=10"]`.

    Raises `InputError` for a bad spec or file, and `RunError` when the run cannot finish.
    """
    check_arguments(
        spec=spec,
        output=output,
        formats=formats,
        jobs=jobs,
        cluster=cluster,
        cache=cache,
        overrides=overrides,
    )
    spec_file = load_spec(spec, overrides)
    folder = default_folder(spec_file.name) if output is None else Path(output)
    chosen = None if formats is None else parse_formats(formats)
    execution = Execution(
        jobs, cluster, cache, warn=lambda problem: warnings.warn(str(problem), stacklevel=4)
    )
    report = build_report(spec_file, folder, chosen, execution)
    for warning in report.warnings:
        warnings.warn(warning, stacklevel=2)
    return report.results
