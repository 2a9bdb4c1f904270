"""The `reportgen` command. Each command imports its modules late, so that `--help` is fast."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from reportgen.cli import build, export, history, info, init
from reportgen.cli.exits import run_guarded
from reportgen.cli.supervisor import finished, supervise
from reportgen.version import VERSION

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {VERSION}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Model evaluation reports from one YAML spec.

    Exit codes: 0 done; 1 a requirement failed, a regression was found or the report is stale; 2 a bad
    spec, file or usage; 3 the run failed.
    """


app.command("init")(init.init)
app.command("check")(build.check)
app.command("build")(build.build)
app.command("render")(build.render)
app.command("export")(export.export)
app.command("diff")(history.diff)
app.command("history")(history.history)
app.command("verify")(history.verify)
app.command("list")(info.list_names)
app.command("schema")(info.schema)


def set_up_streams() -> None:
    """Windows would write redirected output in its ANSI code page, which lacks most characters."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def main(supervised: bool = True) -> None:
    if supervised:
        supervise()
    # Every fit runs on one thread, so the thread pools of these libraries would only waste CPU.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # The libraries create half a million long-lived objects, which the collector would keep scanning.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    set_up_streams()
    try:
        sys.exit(run_guarded(lambda: app(prog_name="reportgen")))
    except SystemExit as end:
        finished(int(end.code or 0))
        raise
