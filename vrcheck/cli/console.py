"""What the commands put on the terminal."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import typer
lazy from rich import progress as rich
lazy from rich.console import Console

from vrcheck.check.result import Result
from vrcheck.check.run import Options, Progress
from vrcheck.check.writing import write
from vrcheck.report.records import as_json, as_junit
from vrcheck.report.terminal import closing_remarks, printable, table, tally


def reserve_stdout() -> TextIO:
    """Standard output, for the command alone. What a user's file prints goes to standard error.

    It is never handed back, because C libraries flush what they printed only at exit.
    """
    out = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    return out


@contextmanager
def progress() -> Iterator[Progress | None]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        yield None
        return
    name = rich.TextColumn("{task.description}", markup=False)
    columns = rich.BarColumn(20), rich.MofNCompleteColumn(), rich.TimeElapsedColumn(), name
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, id: bar.update(
            task, completed=done, total=total, description=printable(id)
        )


def show(
    out: TextIO,
    results: Sequence[Result],
    options: Options,
    skipped: Sequence[str] = (),
    *,
    json: bool,
    junit: Path | None = None,
    verbose: bool = False,
) -> None:
    if junit:
        write(junit, as_junit(results, skipped))
    if json:
        typer.echo(as_json(results, options, skipped), file=out, nl=False)
    else:
        lines = [table(results, verbose, _paint), "", *closing_remarks(results, skipped)]
        typer.echo("\n".join([*lines, tally(results)]), file=out)


def exit_by(results: Sequence[Result]) -> typer.Exit:
    return typer.Exit(0 if all(result.ok for result in results) else 1)


def _paint(verdict: str, result: Result) -> str:
    if os.environ.get("NO_COLOR"):
        return verdict
    return typer.style(verdict, fg="green" if result.ok else "red", bold=not result.ok)
