"""`vrcheck report`."""

from pathlib import Path
from typing import Annotated

import typer

from vrcheck.check.run import Options
from vrcheck.cli import console
from vrcheck.cli import options as option
from vrcheck.cli.sources import Gamma, Source, optional_mdp
from vrcheck.report.api import reported

Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .html, .md or .tex.")
]


def report(
    output: Output,
    targets: option.Targets = None,
    json: option.Json = False,
    seed: option.Seed = Options.seed,
    profile: option.Profile = Options.profile,
    require: option.Require = None,
    mdp: Source = None,
    gamma: Gamma = None,
    workers: option.Workers = None,
    scheduler: option.Scheduler = None,
    timeout: option.Timeout = Options.timeout,
    false_alarm: option.FalseAlarm = Options.false_alarm,
) -> None:
    """Check the targets and write a report, with a theorem of its own for each variant.

    The report is written whatever the verdicts are, and the exit status is that of `check`.
    """
    out = console.reserve_stdout()
    model = optional_mdp(mdp, gamma)
    options = Options(seed, profile, model, require, workers, scheduler, timeout, false_alarm)
    with console.progress() as progress:
        results = reported(targets or [], output, options, progress)
    console.show(out, results, options, results.skipped, json=json)
    typer.echo(f"Wrote {output}", err=True)
    raise console.exit_by(results)
