"""The error of a built-in or a user's method against the samples it spends, beside its bound."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count, pairwise, takewhile
from typing import Any

import numpy as np

from vrcheck.algorithms import estimators, learning
from vrcheck.algorithms.learning import Algorithm
from vrcheck.bounds import schedules, vrql
from vrcheck.bounds.plan import bound
from vrcheck.bounds.problem import Problem, problem_of
from vrcheck.bounds.schedules import Schedule
from vrcheck.claims import kinds
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import whole
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve
from vrcheck.simulate.api import simulate
from vrcheck.simulate.limits import MULTINOMIAL, require_time
from vrcheck.simulate.request import ANCHORS, bound_parameters, marks
from vrcheck.simulate.run import errors
from vrcheck.simulate.sampling import generative, sample_size
from vrcheck.statistics.budgeted import SMALLEST_BUDGET, Trial
from vrcheck.statistics.experiment import Array, Violation

Method = str | Subject
CALIBRATED = 1  # c₁ and c₂ when a number of samples is given: they work, but are not proved
LARGEST_BUDGET = 2**40
MOST_REPLICATIONS = 10**6


@dataclass(frozen=True, eq=False)
class Order:
    """What to run for: so many matrix samples, or as many as a theorem asks for an error of eps."""

    mdp: MDP
    samples: int | None = None
    eps: float | None = None
    delta: float = 0.1
    replications: int = 32
    seed: int = 0
    points: int = 40  # on each curve, roughly
    c1: float | None = None
    c2: float | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)
    workers: int | None = None
    executor: Executor | None = None
    progress: Callable[[int, int], object] = lambda done, total: None

    def __post_init__(self) -> None:
        if (self.samples is None) == (self.eps is None):
            raise InvalidInput("give either the samples to spend or eps, the error wanted")
        schedules.checked(delta=self.delta, eps=1 if self.eps is None else self.eps)
        whole("samples", 1 if self.samples is None else self.samples)
        whole("seed", self.seed, least=0)
        whole("replications", self.replications, most=MOST_REPLICATIONS)

    @cached_property
    def problem(self) -> Problem:
        return problem_of(self.mdp)


@dataclass(frozen=True, eq=False)
class Limit:
    """A bound on the error, after so many samples."""

    name: str
    samples: Any
    errors: Any


@dataclass(frozen=True, eq=False)
class Measured:
    samples: Array  # (C,)
    errors: Array  # (C, replications)
    limit: Limit | None = None
    phases: tuple[Schedule, ...] = ()


def measure(method: Method, order: Order) -> Measured:
    if isinstance(method, str):
        if method not in METHODS:
            raise InvalidInput(
                f"there is no algorithm {method!r}; the choices are {', '.join(METHODS)}"
            )
        return METHODS[method](order)
    if method.kind is kinds.algorithm:
        return _budgeted(method, order)
    if method.kind is not kinds.update:
        raise InvalidInput(
            f"{method.name} is marked @vr.{method.kind.name}, and on a discounted MDP only a "
            "@vr.update or a @vr.algorithm can be run"
        )
    measured = (_vrql if _in_epochs(method) else _q_learning)(order, method)
    # The bounds are about the references, and about the Bellman operator's fixed point.
    limit = None if "operator" in method.options else measured.limit
    return replace(measured, limit=limit and replace(limit, name=f"the reference's {limit.name}"))


def least_samples(method: Method, order: Order) -> int:
    """The fewest that it can be given: VRQL needs a whole epoch, and two-phase a whole phase."""
    if method == "two-phase":
        p = order.problem
        vast = (p.r_max or 1) / (1 - p.gamma) ** 2
        return bound("two-phase", order.mdp, eps=vast, delta=order.delta).samples
    return _epochs(order, 1).samples if _in_epochs(method) else 1


def _in_epochs(method: Method) -> bool:
    return method == "vrql" if isinstance(method, str) else not {*ANCHORS}.isdisjoint(method.inputs)


def _q_learning(order: Order, step: Subject | None = None) -> Measured:
    steps = (
        order.samples or bound("q-learning", order.mdp, eps=order.eps, delta=order.delta).samples
    )
    measured, p = _simulated(learning.q_learning(steps), order, step), order.problem
    values = {"gamma": p.gamma, "D": p.pairs, "sigma": p.sigma, "span": p.span, "initial": p.q_norm}
    ks = _marks(steps, order.points)
    limits = [vrql.THM3(k=k, delta=order.delta, **values) for k in ks]
    # A step may take several draws.
    spent = measured.samples[-1] / steps * np.array(ks)
    return replace(measured, limit=Limit("Theorem 3", spent, limits))


def _vrql(order: Order, step: Subject | None = None) -> Measured:
    schedule = _schedule(order)
    measured = _simulated(learning.vrql(schedule), order, step)
    limits = [vrql.THM1(b0=order.problem.b0, m=m + 1) for m in range(schedule.epochs)]
    name = "b₀/2^m, unproved at these constants" if schedule.unmet else "Theorem 1"
    spent = np.cumsum(np.add(schedule.recenter, schedule.epoch_length))
    return replace(measured, limit=Limit(name, spent, limits), phases=(schedule,))


def _schedule(order: Order) -> Schedule:
    """VRQL's epochs: those that reach eps, or as many as the samples pay for."""
    of = partial(_epochs, order)
    if not (samples := order.samples):
        return of(schedules.epochs_for(order.problem.b0, order.eps))
    affordable = list(takewhile(lambda each: each.samples <= samples, map(of, count(1))))
    if not affordable:
        raise InvalidInput(
            f"one epoch of VRQL takes {of(1).samples:,} matrix samples here, which is more than "
            f"{samples:,}. Give it more samples, or a smaller c1"
        )
    return affordable[-1]


def _epochs(order: Order, epochs: int) -> Schedule:
    p, default = order.problem, CALIBRATED if order.samples else None
    c1, c2 = (default if c is None else c for c in (order.c1, order.c2))
    return schedules.vrql_schedule(
        p.gamma, p.pairs, order.delta, epochs, c1=c1, c2=c2, strict=False
    )


def _two_phase(order: Order) -> Measured:
    plan = bound("two-phase", order.mdp, eps=order.eps, budget=order.samples, delta=order.delta)
    measured = _simulated(learning.two_phase(*plan.phases), order)
    limit = Limit("Proposition 1", [plan.samples], [plan.eps])
    return replace(measured, limit=limit, phases=plan.phases)


def _oracle(order: Order) -> Measured:
    steps, p = order.samples or _schedule(order).samples, order.problem
    measured = _simulated(learning.oracle(solve(order.mdp, tolerance=0), steps), order)
    limits = [vrql.ORACLE(gamma=p.gamma, k=k, initial=p.q_norm) for k in measured.samples.tolist()]
    return replace(measured, limit=Limit("λ_k‖θ*‖", measured.samples, limits))


def _simulated(algorithm: Algorithm, order: Order, step: Subject | None = None) -> Measured:
    """Measured on a log scale, and evenly through each epoch if there are several."""
    ends = np.cumsum([0, *(epoch.steps for epoch in algorithm.epochs)], dtype=object).tolist()
    steps, parts = set(_marks(ends[-1], order.points)), max(1, order.points // 5)
    if len(ends) > 2:
        steps |= {a + (b - a) * i // parts for a, b in pairwise(ends) for i in range(1, parts + 1)}
    run = simulate(
        replace(algorithm, step=step or algorithm.step),
        order.mdp,
        replications=order.replications,
        rng=order.seed,
        parameters=order.parameters,
        checkpoints=sorted(steps - {0}),
        progress=order.progress,
        workers=order.workers,
        executor=order.executor,
    )
    return Measured(run.curve.samples, run.curve.errors)


def _plug_in(order: Order) -> Measured:
    sizes = _marks(sample_size(order.samples or _schedule(order).samples), order.points // 4)
    models = len(sizes) * order.replications
    # Solving a model takes far longer than drawing it.
    seconds = models * (1e-4 + 20 * MULTINOMIAL * len(order.mdp.successors().indices))
    require_time(f"Solving {models:,} sampled MDPs", seconds, "Ask for fewer replications.")
    empirical, q_star = generative(order.mdp, order.seed), solve(order.mdp, tolerance=0)
    found = np.empty((len(sizes), order.replications))
    for done, (i, run) in enumerate(np.ndindex(found.shape), 1):
        found[i, run] = errors(estimators.plug_in(empirical, sizes[i]), q_star)
        order.progress(done, found.size)
    return Measured(np.array(sizes), found)


def _value_iteration(order: Order) -> Measured:
    """It gives state values, and draws as many samples as they need."""
    if order.eps is None:
        raise InvalidInput("vr-value-iteration chooses its own samples, so give it eps")
    mdp, sizes, found = order.mdp, [], []
    empirical, v_star = generative(mdp, order.seed), solve(mdp, tolerance=0).max(axis=1)

    def counted(n: int) -> MDP:
        sizes.append(n)
        return empirical(n)

    for run in range(order.replications):
        v = estimators.variance_reduced_value_iteration(mdp, counted, order.eps, order.delta)
        found.append(abs(v - v_star).max())
        order.progress(run + 1, order.replications)
    spent = [sum(sizes) // order.replications]
    return Measured(np.array(spent), np.array([found]), Limit("ε", spent, [order.eps]))


def _budgeted(subject: Subject, order: Order) -> Measured:
    parameters = {**order.parameters, **bound_parameters(subject, order.parameters)}
    least = max(1, int(np.ceil(subject.ranges.get("budget", (SMALLEST_BUDGET,))[0])))

    def trial(budget: int) -> Trial:
        return Trial(subject, order.mdp.floats(), budget, parameters)

    try:
        most = order.samples or _least_budget(trial, least, order)
        budgets = sorted({min(max(least, n), most) for n in _marks(most, order.points // 4)})
        total, found = sum(budgets) * order.replications, []
        seconds = total * (3e-6 + 2e-8 * order.mdp.r.size)
        advice = "As a @vr.update it would be compiled."
        require_time(f"{total:,} draws by {subject.name}", seconds, advice)
        for i, budget in enumerate(budgets):

            def report(draws: int, before: int = sum(budgets[:i]) * order.replications) -> None:
                order.progress(before + draws, total)

            runs = trial(budget).outcomes(order.seed, order.replications, order.executor, report)
            found.append(runs.errors)
        limits = [trial(budget).bound(order.delta) for budget in budgets]
    except Violation as violation:
        raise InvalidInput(f"{subject.name}: {violation}") from None
    return Measured(np.array(budgets), np.array(found), Limit("its own bound", budgets, limits))


def _least_budget(trial: Callable[[int], Trial], least: int, order: Order) -> int:
    """Where the subject's own bound, if it falls with the budget, reaches eps."""
    budgets, eps = range(least, LARGEST_BUDGET), order.eps or 0
    at = bisect_left(budgets, True, key=lambda budget: trial(budget).bound(order.delta) <= eps)
    if at == len(budgets):
        raise Violation(f"its bound does not reach eps={eps:g} within {LARGEST_BUDGET:.2g} draws")
    return budgets[at]


def _marks(last: int, points: int) -> list[int]:
    return [*marks(max(1, points), last)[:-1], last]  # floats would round a vast one


METHODS: dict[str, Callable[[Order], Measured]] = {
    "q-learning": _q_learning,
    "vrql": _vrql,
    "two-phase": _two_phase,
    "oracle": _oracle,
    "plug-in": _plug_in,
    "vr-value-iteration": _value_iteration,
}
