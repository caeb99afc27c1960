"""The samples that a theorem asks for an error of ε, and the ε that a budget of samples buys."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from vrcheck.bounds import schedules, vrql
from vrcheck.bounds import symbols as v
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.printing import text
from vrcheck.bounds.problem import Problem, problem_of, worst_case
from vrcheck.bounds.rounding import float_above, rational, upper
from vrcheck.bounds.schedules import Number, Schedule
from vrcheck.errors import InvalidInput
from vrcheck.mdp.model import MDP

ALGORITHMS = ("q-learning", "vrql", "two-phase")
LARGEST = 10**300  # of a value, so that every figure fits a float


@dataclass(frozen=True)
class Plan:
    """After `samples` matrix samples from 0, the error is at most `eps` but for chance `delta`."""

    algorithm: str
    theorem: Bound
    problem: Problem
    eps: float
    delta: float
    samples: int
    terms: dict[str, float]  # of the samples; for Q-learning, of the error
    phases: tuple[Schedule, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def dominant(self) -> str:
        return max(self.terms, key=self.terms.__getitem__)

    def as_json(self) -> dict[str, Any]:
        problem = {"b0": self.problem.b0} | vars(self.problem)
        phases = [_described(phase) for phase in self.phases]
        return {
            "algorithm": self.algorithm,
            "theorem": self.theorem.id,
            "statement": self.theorem.text,
            **{name: x if name == "pairs" else float(x) for name, x in problem.items()},
            "eps": self.eps,
            "delta": self.delta,
            **(phases[0] if self.algorithm == "vrql" else {}),
            "phases": phases,
            "samples": self.samples,
            "transitions": self.samples * self.problem.pairs,
            "terms": self.terms,
            "dominant": self.dominant,
            "notes": list(self.notes),
        }


def bound(
    algorithm: str,
    mdp: MDP | None = None,
    *,
    eps: Number | None = None,
    budget: int | None = None,
    delta: Number = 0.1,
    gamma: Number | None = None,
    pairs: int | None = None,
    r_max: Number | None = None,
    **schedule: Any,
) -> Plan:
    """Plan for an error of `eps`, or for a `budget` of matrix samples.

    Give an MDP, or `gamma`, `pairs` and `r_max` (1 by default) for the worst such MDP. VRQL also
    takes `c1`, `c2` and `slides`, and its two-phase form `slides`.
    """
    if algorithm not in ALGORITHMS:
        raise InvalidInput(f"no bound for {algorithm!r}; the choices are {', '.join(ALGORITHMS)}")
    if (eps is None) == (budget is None):
        raise InvalidInput("give either eps, the error wanted, or budget, the samples to spend")
    takes = {"vrql": {"c1", "c2", "slides"}, "two-phase": {"slides"}}.get(algorithm, set())
    for option in schedule.keys() - takes:
        raise InvalidInput(f"{algorithm} has no option {option}")
    schedules.checked(delta=delta, **({} if eps is None else {"eps": eps}))
    if budget is not None and (rational("budget", budget) < 1 or budget != int(budget)):
        raise InvalidInput(f"budget={budget} must be a whole number of matrix samples, at least 1")

    problem = _problem(mdp, gamma, pairs, r_max)
    if problem.r_max > LARGEST * (1 - problem.gamma):
        raise InvalidInput(f"r_max/(1 − γ) must be at most {LARGEST:.0e}")
    planner = {"q-learning": _q_learning, "vrql": _vrql, "two-phase": _two_phase}[algorithm]
    plan = planner(problem, delta, eps, None if budget is None else int(budget), schedule)
    return plan if mdp is None else replace(plan, notes=(*plan.notes, *mdp.notes))


def _problem(mdp: MDP | None, gamma: Number, pairs: int | None, r_max: Number) -> Problem:
    if mdp is None:
        if gamma is None or pairs is None:
            raise InvalidInput(
                "give an MDP, or gamma and pairs (states × actions) for the worst one"
            )
        return worst_case(gamma, pairs, 1 if r_max is None else r_max)
    if not isinstance(mdp, MDP):
        raise InvalidInput(f"these bounds are for a discounted MDP, not for {type(mdp).__name__}")
    if (gamma, pairs, r_max) != (None, None, None):
        raise InvalidInput("gamma, pairs and r_max come from the MDP: give either it or them")
    return problem_of(mdp)


def _q_learning(p: Problem, delta: Number, eps: Number, steps: int | None, _: Any) -> Plan:
    sizes = {"sigma": p.sigma, "span": p.span, "initial": p.q_norm}
    steps = steps or schedules.q_learning_steps(p.gamma, p.pairs, delta, eps, **sizes)
    values = {"gamma": p.gamma, "D": p.pairs, "delta": delta, "k": steps, **sizes}
    terms = {
        f"{name}: {text(term)}": upper(term, values)
        for name, term in vrql.q_learning_terms(vrql.level).items()
    }
    error = float(eps) if eps else vrql.THM3(**values)
    return Plan("q-learning", vrql.THM3, p, error, float(delta), steps, terms)


def _vrql(p: Problem, delta: Number, eps: Number, budget: int | None, options: Any) -> Plan:
    def phases(epochs: int) -> tuple[Schedule, ...]:
        return (schedules.vrql_schedule(p.gamma, p.pairs, delta, epochs, **options),)

    epochs = _affordable(phases, 1, budget) if budget else schedules.epochs_for(p.b0, eps)
    notes = [
        f"{vrql.COR1.id} needs {unmet}. Theorem 1 still asks for one epoch"
        for unmet in (vrql.COR1.unmet(b0=p.b0, eps=eps) if eps else ())
    ]
    error = float(eps) if eps else vrql.THM1(b0=p.b0, m=epochs)
    return _in_epochs("vrql", vrql.THM1, p, error, delta, phases(epochs), notes)


def _two_phase(p: Problem, delta: Number, eps: Number, budget: int | None, options: Any) -> Plan:
    def phases(error: Number) -> tuple[Schedule, ...]:
        return schedules.two_phase_schedule(p.gamma, p.pairs, delta, p.r_max, error, **options)

    if budget:
        reach = Fraction(upper(vrql.FIRST_PHASE.limit, vars(p)))
        # Without rewards the first phase is exact.
        halvings = _affordable(lambda n: phases((reach or 1) / Fraction(2**n)), 0, budget)
        eps = reach / 2**halvings
    planned = phases(eps or 1)
    theorem = vrql.TWO_PHASE if len(planned) == 2 else vrql.FIRST_PHASE
    notes = [f"no second phase: the first reaches {text(theorem.limit)}"] * (len(planned) == 1)
    error = float_above(eps) if budget else float(eps)
    return _in_epochs("two-phase", theorem, p, error, delta, planned, notes)


def _affordable(phases: Callable[[int], tuple[Schedule, ...]], least: int, budget: int) -> int:
    """The most epochs within a budget."""

    def cost(epochs: int) -> int:
        return sum(phase.samples for phase in phases(epochs))

    if cost(least) > budget:
        raise InvalidInput(f"budget={budget} buys no guarantee: the least is {cost(least)} samples")
    # Epoch m draws more than 4^m samples.
    most = min(budget.bit_length() // 2, schedules.MOST_EPOCHS)
    return least + bisect_right(range(least + 1, most + 1), budget, key=cost)


def _in_epochs(
    algorithm: str,
    theorem: Bound,
    problem: Problem,
    eps: float,
    delta: Number,
    phases: tuple[Schedule, ...],
    notes: list[str],
) -> Plan:
    recentering = sum(sum(phase.recenter) for phase in phases)
    samples = sum(phase.samples for phase in phases)
    terms: dict[str, float] = {
        f"steps: {text(v.M * v.least_length)}": samples - recentering,
        f"recentering: Σ {text(v.least_recentering)}": recentering,
    }
    return Plan(
        algorithm, theorem, problem, eps, float(delta), samples, terms, phases, tuple(notes)
    )


def _described(phase: Schedule) -> dict[str, Any]:
    return {
        "c1": _plain(phase.c1),
        "c2": _plain(phase.c2),
        "epochs": phase.epochs,
        "epoch_length": phase.epoch_length,
        "recenter": list(phase.recenter),
        "samples": phase.samples,
    }


def _plain(constant: Number) -> float:
    return int(constant) if constant == int(constant) else float(constant)
