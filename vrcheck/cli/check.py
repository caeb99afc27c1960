"""`vrcheck check`."""

from pathlib import Path
from typing import Annotated

import typer

from vrcheck.check import saved
from vrcheck.check.run import Options
from vrcheck.check.writing import require_writable
from vrcheck.cli import console
from vrcheck.cli import options as option
from vrcheck.cli.sources import Gamma, Source, optional_mdp
from vrcheck.report.api import checked

Save = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write witnesses and certificates, one JSON file each."),
]


def check(
    targets: option.Targets = None,
    json: option.Json = False,
    junit: option.Junit = None,
    save: Save = None,
    verbose: option.Verbose = False,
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
    """Prove, test or refute the claims of your files, or of the catalogue.

    With --mdp, the laws are also held on that MDP.
    """
    out = console.reserve_stdout()
    model = optional_mdp(mdp, gamma)
    options = Options(seed, profile, model, require, workers, scheduler, timeout, false_alarm)
    for path in filter(None, [junit, save and save / "witness.json"]):
        require_writable(path)
    with console.progress() as progress:
        results = checked(targets or [], options, progress)
    if save:
        typer.echo(f"Files saved in {save}: {len(saved.save(results, save, seed))}", err=True)
    console.show(out, results, options, results.skipped, json=json, junit=junit, verbose=verbose)
    raise console.exit_by(results)
