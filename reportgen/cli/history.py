"""The commands `diff` and `verify`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reportgen.cli.arguments import Folder, Overrides, Specs, for_each_report
from reportgen.cli.exits import DONE, GATE_FAILED
from reportgen.errors import InputError, Problem, printable

if TYPE_CHECKING:
    from reportgen.spec import SpecFile

_REFERENCE = "A report's folder, a results.json, or REVISION:PATH in git."


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_REFERENCE)],
    new: Annotated[str, typer.Argument(metavar="NEW", help=_REFERENCE)],
    form: Annotated[
        Literal["text", "md", "json"], typer.Option("--format", help="md suits a pull request.")
    ] = "text",
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 when a model got worse or vanished.")
    ] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="How far a primary metric may worsen. Default: to the old interval's end."
        ),
    ] = None,
) -> None:
    """Show what changed between two reports."""
    from reportgen import history

    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InputError(Problem(f"--tolerance cannot be {tolerance:g}", hint="give a number of at least 0"))
    changes = history.diff(history.open_results(old), history.open_results(new), tolerance)
    print(history.format_diff(changes, form).rstrip("\n"))
    raise typer.Exit(GATE_FAILED if fail_on_regression and changes.regressed else DONE)


def verify(
    specs: Specs = None,
    output: Folder = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Also fit everything afresh and compare.")] = False,
    overrides: Overrides = None,
) -> None:
    """Check that a stored report still matches its spec and data."""
    from reportgen import history
    from reportgen.spec import load_spec

    def verify_one(spec: Path, folder: Path) -> int:
        spec_file = load_spec(spec, overrides or ())
        if spec_file.problems:
            raise InputError(*spec_file.problems)
        causes = history.verify(spec_file, folder)
        if rerun and not causes:
            causes = _rerun(spec_file, folder)
        if causes:
            lines = [f"{folder} is stale:", *(f"  {cause}" for cause in causes)]
        elif rerun:
            lines = [f"{folder} is current, and a fresh run agrees within {history.RERUN_TOLERANCE:g}."]
        else:
            lines = [f"{folder} is current."]
        print("\n".join(map(printable, lines)))
        return GATE_FAILED if causes else DONE

    for_each_report(specs, output, verify_one)


def _rerun(spec_file: SpecFile, folder: Path) -> list[str]:
    from reportgen.cli.terminal import progress_bar
    from reportgen.history import rerun_differences
    from reportgen.pipeline.building import Execution, fit, store
    from reportgen.pipeline.checking import check
    from reportgen.results import from_json, load_results

    plan = check(spec_file)
    with progress_bar() as progress:
        fresh = store(plan, fit(plan, Execution(cache=False, progress=progress)))
    return rerun_differences(load_results(folder), from_json(fresh))
