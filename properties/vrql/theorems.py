"""Whole runs on the five-state instance against the theorems, at the proved constants.

Those constants are cautious, so each result says how much larger an error would have passed. The
tests that can tell more are in `power`.
"""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from vrcheck.algorithms import learning, noise
from vrcheck.algorithms.operators import rescaled_linear, sup_norm, variance_reduced_step
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.plan import bound
from vrcheck.bounds.schedules import Schedule, refining_schedule, vrql_schedule
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.claims.subject import Function
from vrcheck.mdp.instances import five_state
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import b0, sigma, span
from vrcheck.mdp.solve import solve
from vrcheck.simulate.api import simulate
from vrcheck.simulate.run import Run, errors
from vrcheck.statistics.experiment import Violation, grid
from vrcheck.statistics.mean import Mean
from vrcheck.statistics.tail import Tail

from .concentration import Epoch, Rng, tail
from .controls import CONSTANT, DELTA, SEPARATE, UNDAMPED, displaced, growing_by

V_K = variance_reduced_step


def run_vrql(mdp: MDP, schedule: Schedule, step: Function, **options: Any) -> Run:
    return simulate(replace(learning.vrql(schedule), step=step), mdp, **options)


def _last_epoch(gamma: float, m: int, step: Function, **options: Any) -> tuple[Epoch, Run]:
    """Epoch m of m, from an anchor that is b_m away. Its values gain K, N and b₀."""
    mdp = five_state(gamma)
    epoch, schedule = Epoch(mdp, b0(mdp) / 2**m), vrql_schedule(gamma, mdp.r.size, DELTA, m)
    last = replace(schedule, recenter=schedule.recenter[-1:])
    epoch.values |= {"M": m, "m": m, "K": last.epoch_length, "N": last.recenter[0], "b0": b0(mdp)}
    return epoch, run_vrql(mdp, last, step, q0=epoch.anchor, **options)


def eq5(
    rng: Rng, runs: int, executor: Executor | None, gamma: float, m: int, step: Function = V_K
) -> Relation:
    epoch, run = _last_epoch(gamma, m, step, replications=runs, rng=rng, executor=executor)
    return at_most(run.epoch_errors[0], vrql.EQ5(**epoch.values), "‖θ_{K+1} − θ*‖ ≤ its bound")


def lemma3(
    rng: Rng, runs: int, executor: Executor | None, gamma: float, m: int, step: Function = V_K
) -> Relation:
    epoch, run = _last_epoch(gamma, m, step, replications=runs, rng=rng, executor=executor)
    vrql.LEMMA3.require(**epoch.values)
    biases = noise.recentering_error(epoch.T, epoch.anchor, run.tables["T_anchor"])
    q_hat = np.array([solve(noise.perturbed(epoch.mdp, w)) for w in biases])
    limit = vrql.LEMMA3.exact(anchor_gap=errors(epoch.anchor, q_hat))
    return at_most(errors(run.q, q_hat), limit, "‖θ_{K+1} − θ̂‖ ≤ ‖θ̄ − θ̂‖/4")


def thm1(
    rng: Rng,
    runs: int,
    executor: Executor | None,
    gamma: float,
    M: int,
    step: Function = V_K,
    growth: int = 4,
    c: float | None = None,
) -> Relation:
    """`c` stands in for both c₁ and c₂."""
    mdp = five_state(gamma)
    schedule = growing_by(
        growth, vrql_schedule(gamma, mdp.r.size, DELTA, M, c1=c, c2=c, strict=not c)
    )
    run = run_vrql(mdp, schedule, step, replications=runs, rng=rng, executor=executor)
    limits = [vrql.THM1(b0=b0(mdp), m=m) for m in range(1, M + 1)]
    return at_most(run.epoch_errors.T, limits, "‖θ̄_m − θ*‖ ≤ b₀/2^m in every epoch")


def planned(
    rng: Rng,
    runs: int,
    executor: Executor | None,
    algorithm: str,
    gamma: float,
    eps: float,
    step: Function = V_K,
) -> Relation:
    """The schedule that `vrcheck bound` gives for ε."""
    mdp = five_state(gamma)
    plan = bound(algorithm, mdp, eps=eps, delta=DELTA)
    scheduled = replace(learning.two_phase(*plan.phases), step=step)
    run = simulate(scheduled, mdp, replications=runs, rng=rng, executor=executor)
    if algorithm == "vrql":
        _require_cost(vrql.COR1, plan.phases[0], mdp, eps=eps, b0=b0(mdp))
    return at_most(run.epoch_errors[-1], eps, "‖answer − θ*‖ ≤ ε")


def _refined(mdp: MDP, M: int, step: Function, **options: Any) -> tuple[Schedule, Run, list[float]]:
    """M epochs from a start that is r_max/√(1 − γ) away, with the limit on each one's error."""
    values = {"gamma": mdp.gamma, "r_max": sup_norm(mdp.r)}
    limits = [vrql.EQ9(m=m, **values) for m in range(1, M + 1)]
    schedule = refining_schedule(mdp.gamma, mdp.r.size, DELTA, M)
    start = displaced(mdp, solve(mdp), 2 * limits[0])
    return schedule, run_vrql(mdp, schedule, step, q0=start, **options), limits


def eq9(
    rng: Rng, runs: int, executor: Executor | None, gamma: float, M: int, step: Function = V_K
) -> Relation:
    _, run, limits = _refined(
        five_state(gamma), M, step, replications=runs, rng=rng, executor=executor
    )
    return at_most(run.epoch_errors.T, limits, "‖θ̄_m − θ*‖ ≤ r_max/(2^m√(1 − γ)) in every epoch")


def prop1(
    rng: Rng, runs: int, executor: Executor | None, gamma: float, M: int, step: Function = V_K
) -> Relation:
    """At an ε for which M epochs are the fewest that will do."""
    mdp = five_state(gamma)
    schedule, run, limits = _refined(mdp, M, step, replications=runs, rng=rng, executor=executor)
    _require_cost(vrql.PROP1, schedule, mdp, eps=limits[-1], r_max=sup_norm(mdp.r))
    return at_most(run.epoch_errors[-1], limits[-1], "‖θ̄_M − θ*‖ ≤ ε")


def _require_cost(cost: Bound, schedule: Schedule, mdp: MDP, **values: float) -> None:
    limit = cost(gamma=mdp.gamma, D=mdp.r.size, M=schedule.epochs, delta=DELTA, **values)
    if schedule.samples > limit:
        raise Violation(f"it takes {schedule.samples} matrix samples, more than {limit:.6g}")


def thm3(
    rng: Rng,
    runs: int,
    executor: Executor | None,
    gamma: float,
    k: list[int],
    mean: bool = False,
    stepsize: Function | float = rescaled_linear,
) -> Relation:
    """The theorem is about one k, so δ is shared among them."""
    mdp = five_state(gamma)
    q_star, algorithm = solve(mdp), learning.q_learning(k[-1])
    run = simulate(
        algorithm,
        mdp,
        replications=runs,
        rng=rng,
        executor=executor,
        checkpoints=k,
        stepsize=stepsize,
    )
    values = {"gamma": gamma, "D": mdp.r.size, "delta": DELTA / len(k), "span": span(q_star)}
    values |= {"sigma": sigma(mdp, q_star).max(), "initial": sup_norm(q_star)}
    limits = [(vrql.THM3_MEAN if mean else vrql.THM3)(k=each, **values) for each in k]
    return at_most(run.curve.errors.T, limits, "‖θ_{k+1} − θ*‖ ≤ its bound")


RUNS = 256  # enough to show that a bound which never fails does so less often than δ
GAMMAS = [0.5, 0.8]
STEPS = [[10**i for i in range(6)]]
ONE_EPOCH = grid(gamma=GAMMAS, m=[10, 1])
EPOCHS = grid(gamma=GAMMAS, M=[9])

CLAIMS = [
    vrql.EQ5.claim(tail(vrql.EQ5, eq5, ONE_EPOCH, controls=SEPARATE, runs=RUNS)),
    vrql.LEMMA3.claim(tail(vrql.LEMMA3, lemma3, ONE_EPOCH, controls=SEPARATE, runs=RUNS)),
    vrql.THM1.claim(
        Tail(thm1, DELTA, cases=EPOCHS, controls=SEPARATE | CONSTANT, runs=RUNS, along="epoch")
    ),
    Claim(
        vrql.COR1.id,
        [
            Tail(
                planned,
                DELTA,
                cases=grid(algorithm=["vrql"], gamma=[0.7], eps=[0.003, 0.3]),
                controls=SEPARATE,
                runs=RUNS,
            )
        ],
    ),
    vrql.TWO_PHASE.claim(
        Tail(
            planned,
            DELTA,
            cases=grid(algorithm=["two-phase"], gamma=[0.7], eps=[0.003, 0.3]),
            controls=SEPARATE,
            runs=RUNS,
        )
    ),
    vrql.EQ9.claim(Tail(eq9, DELTA, cases=EPOCHS, controls=SEPARATE, runs=RUNS, along="epoch")),
    vrql.PROP1.claim(
        Tail(prop1, DELTA, cases=grid(gamma=[0.7], M=[9, 1]), controls=SEPARATE, runs=RUNS)
    ),
    vrql.THM3.claim(
        Tail(
            thm3, DELTA, cases=grid(gamma=GAMMAS, k=STEPS), controls=UNDAMPED, runs=RUNS, along="k"
        )
    ),
    vrql.THM3_MEAN.claim(
        Mean(
            thm3,
            cases=grid(gamma=GAMMAS, k=STEPS, mean=[True]),
            controls=UNDAMPED,
            runs=RUNS,
            along="k",
        )
    ),
]
