"""`vrcheck list`."""

from dataclasses import asdict
from typing import Annotated

import typer

from vrcheck.check.entries import by_id, headline
from vrcheck.check.targets import select
from vrcheck.check.writing import to_json
from vrcheck.cli import console
from vrcheck.cli import options as option
from vrcheck.report.index import index
from vrcheck.report.markdown import page
from vrcheck.report.records import FORMAT
from vrcheck.report.terminal import listing

Markdown = Annotated[bool, typer.Option("--markdown", help="Print a page of Markdown tables.")]


def list_claims(
    targets: option.Targets = None, json: option.Json = False, markdown: Markdown = False
) -> None:
    """Show the ids, statements and sources of claims, without checking them."""
    out = console.reserve_stdout()
    selection = select(targets or [], thorough=True)
    entries = by_id(selection.known)
    claims = [headline(entries[id]) for id in selection.ids]
    if json:
        document = {"format": FORMAT, "claims": [asdict(claim) for claim in claims]}
        typer.echo(to_json(document), file=out, nl=False)
    elif markdown:
        typer.echo(page(index(claims)), file=out, nl=False)
    else:
        typer.echo(listing(claims), file=out)
