"""`vrcheck replay`."""

from pathlib import Path
from typing import Annotated

import typer

from vrcheck.check import saved
from vrcheck.check.process import warm_up
from vrcheck.check.run import Options
from vrcheck.cli import console
from vrcheck.cli import options as option

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="What --save wrote, or folders of it.")
]
Code = Annotated[
    Path | None, typer.Option(metavar="FILE.py", help="Where the subjects are, if they have moved.")
]


def replay(
    files: Files,
    code: Code = None,
    json: option.Json = False,
    junit: option.Junit = None,
    workers: option.Workers = None,
    timeout: option.Timeout = Options.timeout,
) -> None:
    """Check saved witnesses and certificates again, on the code as it is now, without searching.

    Exits 1 while a witness still refutes its claim, or if a certificate is rejected.
    """
    out = console.reserve_stdout()
    warm_up()
    options = Options(workers=workers, timeout=timeout)
    results = saved.replay(files, options, code)
    console.show(out, results, options, json=json, junit=junit)
    raise console.exit_by(results)
