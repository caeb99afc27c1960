"""The options that `check`, `replay` and `report` share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Targets = Annotated[
    list[str] | None,
    Argument(
        metavar="TARGET",
        help="FILE.py, FILE.py::name, or an id pattern such as 'vrql.*'. None: the catalogue.",
        show_default=False,
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the details of every check.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same results.")]
Profile = Annotated[
    str, Option(metavar="default|thorough", help="Thorough searches longer and adds slow claims.")
]
Require = Annotated[
    str | None, Option(metavar="proved|derived|tested", help="A weaker verdict is not ok.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Processes. Default: one for each core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, for the simulations.")
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="How long one call of your code may take.")
]
FalseAlarm = Annotated[
    float, Option(metavar="P", help="The chance that any statistical test rejects a true claim.")
]
