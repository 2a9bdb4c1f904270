"""Terminal output. Users' text is never interpreted as markup or as a control sequence."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.errors import Problem, printable

# Output to a file or a pipe is not wrapped, so that it can be searched line by line.
_UNWRAPPED = 10_000


def _console(*, stderr: bool = False) -> Console:
    # Naming the stream keeps the progress bar visible while an estimator's own prints are muted.
    console = Console(file=sys.stderr if stderr else sys.stdout, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    return console


def show(text: str = "", style: str = "", *, lead: str = "", stderr: bool = False) -> None:
    """Print a line. If there is a `lead`, the style applies to it alone."""
    parts = [(printable(lead), style), " ", printable(text)] if lead else [(printable(text), style)]
    _console(stderr=stderr).print(Text.assemble(*parts), soft_wrap=True)


def show_warning(problem: Problem) -> None:
    if _console(stderr=True).is_terminal:
        sys.stderr.write("\r\x1b[2K")  # erases the progress bar, which draws itself again below
    first, *others = str(problem).splitlines()
    show(first, "yellow", lead="warning:", stderr=True)
    for line in others:
        show(line, stderr=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, numbers_from: int | None = None
) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, title in enumerate(header):
        is_number = numbers_from is not None and index >= numbers_from
        table.add_column(Text(printable(title)), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = _console()
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), file=console.file)


def width() -> int:
    return _console().width


@contextmanager
def progress_bar(*, hidden: bool = False) -> Iterator[Callable[[int, int, str, float], None]]:
    """Yield a progress callback. The bar is drawn on a terminal only, and erased at the end."""
    console = _console(stderr=True)
    if hidden or not console.is_terminal:
        yield lambda *_: None
        return

    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("Reading the data", total=None)

        def advance(done: int, total: int, label: str, seconds_left: float) -> None:
            if done < total:
                bar.update(task, completed=done, total=total, description=printable(label))
            else:
                # One step is left open, or the bar's clock would stop while the report is written.
                bar.update(task, completed=total, total=total + 1, description="Writing the report")

        yield advance
