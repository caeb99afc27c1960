"""What every statistical check shares: cases, seeds, looks, controls, the budget and the witness.

An experiment is a function that returns independent results, one for each of `runs`, along axis 0.
It names what it wants of `rng`, `runs`, `executor` and the keys of a case. The check's share of the
false-alarm budget is divided evenly among its cases and its looks, so stopping early is valid.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vrcheck.claims import pulse
from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation
from vrcheck.claims.subject import Function, name_of, parameters_of
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call
from vrcheck.simulate.executors import cluster

Case = Mapping[str, Any]
Array = NDArray[Any]

FIRST_LOOK, GROWTH = 8, 4  # the runs so far are judged after 8, 32, 128, ...
THOROUGH = 8  # times as many runs
WORST_FIRST = (Verdict.REFUTED, Verdict.UNKNOWN, Verdict.TESTED)


class Violation(Exception):
    """Raised by an experiment on seeing something that the claim rules out altogether."""


@dataclass(frozen=True)
class Sample:
    """Results and the bounds on them, both (runs, points)."""

    values: Array
    bounds: Array
    sign: str = "≤"
    says: str = ""

    def extended(self, more: Sample) -> Sample:
        values, bounds = (
            np.vstack([self.values, more.values]),
            np.vstack([self.bounds, more.bounds]),
        )
        return replace(self, values=values, bounds=bounds)


@dataclass(frozen=True)
class Finding:
    """What one case showed."""

    verdict: Verdict  # tested, refuted, or unknown if no outcome could have been rejected
    summary: str
    details: tuple[tuple[str, str], ...] = ()
    figures: Mapping[str, float] = field(default_factory=dict)
    curve: Mapping[str, Any] | None = None
    closeness: float = 0  # to rejection: the closest case is the one reported
    settled: bool = False  # shown to hold at the same level, so more runs would add nothing


@dataclass(frozen=True)
class Statistical(Check):
    """A finite-sample test of an experiment in each of several cases."""

    experiment: Function
    _: KW_ONLY
    cases: Sequence[Case] = ({},)
    runs: int = 1000  # at most, in each case that does not give its own
    controls: Mapping[str, Case] = field(default_factory=dict)  # changes that must be rejected
    calibrated: bool = False  # at constants that were measured, not proved
    along: str = ""  # what axis 1 counts; a case may hold its values under this name

    statistical: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if problem := next(self.problems(), None):
            raise InvalidInput(f"{name_of(self.experiment)}: {problem}")

    @property
    def simulates(self) -> bool:
        """Whether the experiment takes an executor, and so may rightly be long."""
        return "executor" in parameters_of(self.experiment)

    @abstractmethod
    def judge(self, sample: Sample, case: Case, level: float, most: int) -> Finding:
        """Reject a true claim with probability at most `level`. There may be up to `most` runs."""

    def run(self, settings: Settings) -> Evidence:
        level = settings.false_alarm / len(self.cases)
        with cluster(settings.scheduler if self.simulates else None) as executor:
            plan = _Plan(self, settings.seed, level, effort_of(settings), executor)
            return self._evidence(plan, self.cases, self.controls, settings.false_alarm)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        match [saved.get(key) for key in ("seed", "level", "effort")]:
            case [int(seed), float(level), int(effort)] if (
                seed >= 0 and 0 < level < 1 and effort in (1, THOROUGH)
            ):
                plan = _Plan(self, seed, level, effort)
            case _:
                raise InvalidInput("this is not the witness of a statistical test")
        cases = [case for case in self.cases if self.label(case) == saved.get("case")]
        if not cases:
            return Evidence(Verdict.UNKNOWN, "the claim no longer has that case", provable=False)
        return self._evidence(plan, cases, {}, level * len(cases))

    def label(self, case: Case) -> str:
        return ", ".join(
            f"{name}={_shown(value)}" for name, value in case.items() if name != "runs"
        )

    def offered(self, case: Case) -> Case:
        """The experiment's inputs, beside `rng`, `runs` and `executor`."""
        return case

    def sample(self, returned: Any, runs: int) -> Sample:
        """What the experiment returned, checked."""
        if not isinstance(returned, Relation):
            raise InvalidInput(f"{name_of(self.experiment)} must return vr.at_most(values, bound)")
        values = self.per_run(returned.left, runs)
        try:
            bounds = np.broadcast_to(returned.right, np.shape(returned.left))
        except ValueError:
            shapes = f"{np.shape(returned.right)} does not fit {np.shape(returned.left)}"
            raise InvalidInput(f"{name_of(self.experiment)}: the bound's shape {shapes}") from None
        return Sample(values, bounds.reshape(values.shape), returned.sign, returned.says)

    def per_run(self, values: Any, runs: int) -> Array:
        if np.shape(values)[:1] != (runs,):
            raise InvalidInput(
                f"{name_of(self.experiment)} must give one result for each of its {runs} runs, "
                f"along axis 0, but gave shape {np.shape(values)}"
            )
        return np.reshape(values, (runs, -1))

    def abscissa(self, case: Case, points: int) -> list[float]:
        return [float(x) for x in case.get(self.along, range(1, points + 1))]

    def problems(self) -> Iterator[str]:
        if not (isinstance(self.runs, int) and self.runs >= 1):
            yield f"runs={self.runs!r} must be a positive integer"
        if isinstance(self.cases, Mapping) or not self.cases:
            yield "cases must be a list of one or more dicts, such as vr.grid(n=[10, 100]) gives"
        wanted = parameters_of(self.experiment)
        for case in self.cases:
            known = {"rng", "runs", "executor", *self.offered(case)}
            for name, parameter in wanted.items():
                if name not in known and parameter.default is parameter.empty:
                    yield f"no case gives {name!r}; the choices are {', '.join(sorted(known))}"
        for control, change in self.controls.items():
            for name in change.keys() - wanted.keys():
                yield f"the control {control!r} changes {name!r}, which it does not take"

    def _evidence(
        self, plan: _Plan, cases: Sequence[Case], controls: Mapping[str, Case], level: float
    ) -> Evidence:
        found = list(zip(map(self.label, cases), plan.until_rejected(cases), strict=False))
        found.sort(key=lambda pair: (WORST_FIRST.index(pair[1].verdict), -pair[1].closeness))
        where, closest = found[0]
        verdict, summary, details, witness = (
            closest.verdict,
            closest.summary,
            [*closest.details],
            None,
        )
        if verdict is Verdict.REFUTED:
            witness = {"case": where, "seed": plan.seed, "level": plan.level, "effort": plan.effort}
            found, controls = found[:1], {}
        if where:
            among = f" (the closest of {len(found)} cases)" if len(found) > 1 else ""
            details.append(("on", where + among))
        for name, change in controls.items():
            control = plan.until_rejected([{**case, **change} for case in cases])[-1]
            rejected = control.verdict is Verdict.REFUTED
            details.append(("control", f"{name}: {'rejected' if rejected else 'not rejected'}"))
            if not rejected:
                verdict, summary = Verdict.UNKNOWN, f"the test lacks power: it passes {name}"
        if self.calibrated:
            summary = f"at calibrated constants, not the theorem: {summary}"
        summary += f"; false-alarm level {level:.2g}"
        figures = {**closest.figures, "false-alarm level": level}
        data = {
            "figures": {name: float(x) for name, x in figures.items() if math.isfinite(x)},
            "curves": [{"title": where, **each.curve} for where, each in found[:2] if each.curve],
        }
        return Evidence(verdict, summary, tuple(details), witness, data=data, provable=False)


@dataclass(frozen=True)
class _Plan:
    """One pass over a check's cases. A case's results depend on the seed and its label alone."""

    check: Statistical
    seed: int
    level: float  # for each case
    effort: int  # multiplies the runs
    executor: Executor | None = None

    def until_rejected(self, cases: Sequence[Case]) -> list[Finding]:
        found = []
        for case in cases:
            found.append(self.test(case))
            if found[-1].verdict is Verdict.REFUTED:
                break
        return found

    def test(self, case: Case) -> Finding:
        rng = np.random.default_rng([self.seed, *self.check.label(case).encode()])
        offered = {**self.check.offered(case), "rng": rng, "executor": self.executor}
        perform = call if self.check.simulates else pulse.watched(call)
        most = case.get("runs", self.check.runs) * self.effort
        totals = looks(most)
        sample = None
        for runs in np.diff([0, *totals]).tolist():
            try:
                returned = perform(self.check.experiment, offered | {"runs": runs})
                more = self.check.sample(returned, runs)
                sample = sample.extended(more) if sample else more
                finding = self.check.judge(sample, case, self.level / len(totals), most)
            except Violation as violation:
                return Finding(Verdict.REFUTED, str(violation), (("got", str(violation)),))
            if finding.verdict is Verdict.REFUTED or finding.settled:
                break
        return finding


def effort_of(settings: Settings) -> int:
    return THOROUGH if settings.profile == "thorough" else 1


def looks(most: int) -> list[int]:
    """The numbers of runs after which a case is judged."""
    totals = [min(FIRST_LOOK, most)]
    while totals[-1] < most:
        totals.append(min(totals[-1] * GROWTH, most))
    return totals


def grid(**choices: Sequence[Any]) -> list[dict[str, Any]]:
    """Every combination, as cases: `grid(n=[10, 100], p=[0.5])` has two."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def series(label: str, x: Any, y: Any, **more: Any) -> dict[str, Any]:
    """One line of a curve, as plain data. Points that are not finite are left out."""
    columns = {"x": x, "y": y} | {key: more.pop(key) for key in ("low", "high") if key in more}
    table = np.array(np.broadcast_arrays(*columns.values()), dtype=float)
    kept = table[:, np.isfinite(table).all(axis=0)].tolist()
    return {"label": label, **dict(zip(columns, kept, strict=True)), **more}


def _shown(value: Any) -> str:
    """A value in few characters, and the same ones in every process."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple | range | np.ndarray):
        return f"[{', '.join(map(_shown, value))}]"
    if callable(value):
        return name_of(value)
    return type(value).__name__ if " at 0x" in str(value) else str(value)
