"""`vr.check` and `vr.report`. Results print as the command's do, and typeset in a notebook."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from vrcheck.check.entries import name_at
from vrcheck.check.finding import Checkable
from vrcheck.check.process import warm_up
from vrcheck.check.result import Result
from vrcheck.check.run import Options, Progress, Run
from vrcheck.check.targets import Target, select
from vrcheck.errors import InvalidInput
from vrcheck.report.terminal import closing_remarks, table, tally
lazy from vrcheck.report import content, html
lazy from vrcheck.report.content import document
lazy from vrcheck.report.output import require_report_path, write_report


class Shown(Result):
    def __repr__(self) -> str:
        return table([self])

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


class Results(list[Result]):
    skipped: Sequence[str] = ()  # the ids that are left for the thorough profile

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self)

    def __repr__(self) -> str:
        return "\n".join([table(self), *closing_remarks(self, self.skipped), tally(self)])

    def _repr_html_(self) -> str:
        return html.fragment(content.fragment(self, self.skipped))


def check(*targets: Target | Sequence[Target], rng: Any = None, **options: Any) -> Results:
    """Check subjects, claims, files or id patterns; with no target, the catalogue.

    The options are `seed` (or `rng`), `profile`, `mdp`, `require`, `workers`, `scheduler`,
    `timeout` and `false_alarm`, as on the command line.
    """
    return checked(_flat(targets), _options(rng, options))


def report(
    *targets: Target | Sequence[Target],
    output: str | PathLike[str],
    rng: Any = None,
    **options: Any,
) -> Results:
    """Check as `check` does, add each variant's own theorem, and write .html, .md or .tex."""
    return reported(_flat(targets), Path(output), _options(rng, options))


def checked(
    targets: Sequence[Target],
    options: Options,
    progress: Progress | None = None,
    theorems: bool = False,
) -> Results:
    warm_up()
    selection = select(targets, options.thorough, theorems)
    found = Run(selection.known, options).results(selection.ids, progress)
    results = Results(Shown(**vars(result)) for result in found)
    results.skipped = selection.skipped
    return results


def reported(
    targets: Sequence[Target], path: Path, options: Options, progress: Progress | None = None
) -> Results:
    require_report_path(path)
    results = checked(targets, options, progress, theorems=True)
    names = [name_at("", x) if isinstance(x, Checkable) else Path(x).name for x in targets]
    title = f"vrcheck report: {', '.join(names) or 'the catalogue'}"
    write_report(path, title, document(title, results, options, results.skipped))
    return results


def _flat(targets: Sequence[Any]) -> list[Target]:
    flat = [x for each in targets for x in (each if isinstance(each, list | tuple) else [each])]
    if targets and not flat:
        raise InvalidInput("the list of targets is empty")
    return flat


def _options(rng: Any, options: dict[str, Any]) -> Options:
    choices = [*Options.__dataclass_fields__, "rng"]
    for name in options.keys() - choices:
        raise InvalidInput(f"there is no option {name!r}; the choices are {', '.join(choices)}")
    if rng is None:
        return Options(**options)
    if "seed" in options:
        raise InvalidInput("give seed or rng, not both")
    return Options(seed=int(rng.integers(2**63)) if hasattr(rng, "integers") else rng, **options)
