"""The `vrcheck` command. Only the command that is run gets imported, so that all start fast."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated
lazy from importlib.metadata import version

import typer

from vrcheck.errors import InvalidInput

COMMANDS = {  # each is a function in the module of its name
    "check": ("check", "Prove, test or refute claims."),
    "replay": ("replay", "Check saved witnesses and certificates again."),
    "list": ("list_claims", "Show ids, statements and sources."),
    "bound": ("bound", "Say how many samples an algorithm needs."),
    "run": ("run", "Simulate algorithms on an MDP."),
    "report": ("report", "Write a report as HTML, Markdown or LaTeX."),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"vrcheck {version('vrcheck')}")
        raise typer.Exit


def _vrcheck(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Proofs, counterexamples and statistical tests for tabular reinforcement learning.

    Exit status: 0 if every result is ok, 1 if not, 2 for bad usage or input.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    app = typer.Typer(
        callback=_vrcheck,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    chosen = next((word for word in arguments if not word.startswith("-")), None)
    for name, (function, summary) in COMMANDS.items():
        module = import_module(f"vrcheck.cli.{name}") if name == chosen else None
        app.command(name, short_help=summary)(getattr(module, function) if module else lambda: None)
    try:
        app(arguments, prog_name="vrcheck")
    except InvalidInput as error:
        typer.echo(f"vrcheck: {error}", err=True)
        sys.exit(2)
