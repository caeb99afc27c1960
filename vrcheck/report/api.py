"""`vr.check`, whose results print as the command's do."""

from collections.abc import Sequence
from typing import Any

from vrcheck.check.process import warm_up
from vrcheck.check.result import Result
from vrcheck.check.run import Options, Run
from vrcheck.check.targets import Target, select
from vrcheck.errors import InvalidInput
from vrcheck.report.terminal import closing_remarks, table, tally


class Results(list[Result]):
    skipped: Sequence[str] = ()  # the ids that are left for the thorough profile

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self)

    def __repr__(self) -> str:
        return "\n".join([table(self), tally(self), *closing_remarks(self, self.skipped)])


def check(*targets: Target | Sequence[Target], rng: Any = None, **options: Any) -> Results:
    """Check subjects, claims, files or id patterns; with no target, the catalogue.

    The options are `seed` (or `rng`), `profile`, `mdp`, `require`, `workers`, `scheduler`,
    `timeout` and `false_alarm`, as on the command line.
    """
    settled = _options(rng, options)
    warm_up()
    selection = select(_flat(targets), settled.thorough)
    results = Results(Run(selection.known, settled).results(selection.ids))
    results.skipped = selection.skipped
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
