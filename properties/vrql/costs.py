"""How many samples the schedules spend, and the instances on which no method can spend few."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.operators import Table
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.rounding import ceiling
from vrcheck.bounds.schedules import (
    Schedule,
    epochs_for,
    refining_schedule,
    two_phase_schedule,
    vrql_schedule,
)
from vrcheck.bounds.vrql import (
    COR1,
    PAPER,
    PROP1,
    QL_COST,
    THM1,
    THM3,
    TWO_PHASE_COST,
    WORST,
    WORST_COST,
    WORST_SIGMA,
    q_learning_cost,
)
from vrcheck.claims.claim import Cited, Claim
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, below, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.instances import azar, five_state
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared
from vrcheck.mdp.solve import solve

from ..distributions import among
from .instances import DELTAS, HALF, stated

AZAR = "Azar, Munos and Kappen, Machine Learning 91(3), 2013"

# 1 − γ is a square, so that the radius r_max/√(1 − γ) is rational. With r_max = 1, ε is that radius
# over `ratio`; a ratio just above a power of 2 wastes the most on rounding M up.
on_a_grid = forall(
    root_h=among("1 9/10 1/2 1/10 1/1000"),
    D=st.sampled_from([1, 10, 10**6]),
    delta=DELTAS,
    ratio=among("2 2001/1000 3 1025"),
    examples=[{"root_h": HALF, "D": 10, "delta": HALF, "ratio": Fraction(1025)}],
)
HARD_DISCOUNTS = among("1/2 3/10 4/5 99/100 9999/10000")


def within(cost: Bound, schedule: Schedule, **values: Any) -> Relation:
    cost.require(M=schedule.epochs, **values)
    return at_most(schedule.samples, cost.enclose(M=schedule.epochs, **values)[1], "the samples")


@on_a_grid
def cor1(root_h: Fraction, D: int, delta: Fraction, ratio: Fraction) -> Iterator[Relation]:
    gamma, M = 1 - root_h**2, epochs_for(ratio, 1)
    schedule = vrql_schedule(gamma, D, delta, M)
    yield at_most(THM1.exact(b0=ratio, m=M), 1, "Theorem 1 gives error ε")
    yield within(COR1, schedule, gamma=gamma, D=D, delta=delta, b0=ratio, eps=1)


@on_a_grid
def worst_cost(root_h: Fraction, D: int, delta: Fraction, ratio: Fraction) -> Relation:
    gamma, eps = 1 - root_h**2, 1 / (root_h * ratio)
    schedule = vrql_schedule(gamma, D, delta, epochs_for(WORST.exact(gamma=gamma, r_max=1), eps))
    return within(WORST_COST, schedule, gamma=gamma, D=D, delta=delta, r_max=1, eps=eps)


@on_a_grid
def prop1(root_h: Fraction, D: int, delta: Fraction, ratio: Fraction) -> Relation:
    gamma, eps = 1 - root_h**2, 1 / (root_h * ratio)
    schedule = refining_schedule(gamma, D, delta, epochs_for(ratio, 1))
    return within(PROP1, schedule, gamma=gamma, D=D, delta=delta, r_max=1, eps=eps)


@on_a_grid
def two_phase(root_h: Fraction, D: int, delta: Fraction, ratio: Fraction) -> Iterator[Relation]:
    gamma, eps = 1 - root_h**2, 1 / (root_h * ratio)
    first, second = two_phase_schedule(gamma, D, delta, 1, eps)
    values = {"gamma": gamma, "D": D, "delta": delta, "r_max": 1, "eps": eps}
    limit = TWO_PHASE_COST.enclose(M1=first.epochs, M2=second.epochs, **values)[1]
    yield at_most(1 / root_h, 2**first.epochs, "the first phase reaches r_max/√(1 − γ)")
    yield at_most(ratio, 2**second.epochs, "the second reaches ε")
    yield at_most(first.samples + second.samples, limit, "the samples")


@on_a_grid
def ql_cost(root_h: Fraction, D: int, delta: Fraction, ratio: Fraction) -> Relation:
    h, eps = root_h**2, 1 / (root_h * ratio)
    values = {"gamma": 1 - h, "D": D, "delta": delta, "r_max": 1, "eps": eps}
    worst = {"initial": 1 / h, "span": 2 / h, "sigma": WORST_SIGMA.exact(**values)}
    error = THM3.enclose(k=ceiling(q_learning_cost, values), **values, **worst)[0]
    return at_most(error, eps, "Theorem 3, at the largest σ, span and start")


@forall(gamma=HARD_DISCOUNTS)
def five_state_values(gamma: Fraction) -> Iterator[Relation]:
    mdp, h = five_state(gamma), 1 - gamma
    q_star, paying = solve(mdp), np.array([[0], [1], [1], [0], [0]], dtype=object)
    yield equal(q_star, np.array([[gamma], [1], [1], [0], [0]]) * 3 / (4 * h), "θ*")
    yield equal(sigma_squared(mdp, q_star), paying * (4 * gamma - 1) / (16 * h), "σ(θ*)²")


@forall(gamma=HARD_DISCOUNTS, share=among("1 1/2 1/1000"))
def gap(gamma: Fraction, share: Fraction) -> Iterator[Relation]:
    eps = share * 3 * gamma / (32 * (1 - gamma))
    null, other = azar(gamma, 1, 2), azar(gamma, 1, 2, raised=(0, 0), eps=eps)
    q_star, p = solve(null), null.P[1, 0, 1]
    value = gamma / (1 - gamma * p)
    yield equal(q_star[0], value, "θ* at a start")
    yield equal(sigma_squared(null, q_star)[1], p * (1 - p) * value**2, "σ(θ*)² where it pays")
    yield below(2 * eps, solve(other)[0, 0] - q_star[0, 0], "the alternative is over 2ε away")


@law(ranges={"gamma": (0, 0)})
def myopic(mdp: MDP, q_star: Table) -> Relation:
    """At γ = 0, θ* = r takes no samples, so Theorem 2 needs γ bounded away from 0."""
    return equal(q_star, mdp.r)


CLAIMS = [
    Claim(COR1.id, [cor1]),
    WORST_COST.claim(worst_cost),
    Claim(PROP1.id, [prop1]),
    TWO_PHASE_COST.claim(two_phase),
    QL_COST.claim(ql_cost),
    Claim(
        "vrql.five_state",
        [five_state_values],
        "In the paying states of the five-state instance, θ* = 3/(4(1 − γ)) and "
        "σ(θ*)² = (4γ − 1)/(16(1 − γ))",
        f"The hard instance of {PAPER}",
    ),
    Claim(
        "vrql.thm2",
        [Cited(AZAR)],
        "On some class of MDPs, for small ε and δ and γ bounded away from 0, a method that is "
        "within ε with probability 1 − δ needs D·ln(D/(c₂δ))/(c₁ε²(1 − γ)³) transitions",
        f"Theorem 2 of the slides, from {AZAR}",
    ),
    Claim(
        "vrql.thm2.gap",
        [gap],
        "Raising one probability of the hard family by 2(1 − γp)²ε/γ² moves θ* by more than 2ε",
        AZAR,
    ),
    stated("vrql.thm2.hypothesis", myopic, "Theorem 2 of the slides"),
    Claim(
        "vrql.others",
        [Cited(f"{AZAR}; Sidford, Wang, Wu, Yang and Ye, NeurIPS 2018")],
        "For small ε the plug-in estimator attains the order (1 − γ)⁻³, and so does a "
        "variance-reduced value iteration",
        "The slides cite Sidford, Wang, Wu and Ye, SODA 2018, but that paper gives (1 − γ)⁻⁴",
    ),
]
