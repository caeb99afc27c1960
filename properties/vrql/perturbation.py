"""An epoch solves the MDP with reward r̃ = r + w. These claims say how far that moves θ*."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.noise import perturbed, recentered, recentering_error
from vrcheck.algorithms.operators import Table, bellman, sup_norm
from vrcheck.bounds.rounding import enclose
from vrcheck.bounds.schedules import refining_schedule
from vrcheck.bounds.vrql import LEMMA3, LEMMA4, PAPER, radius, scale
from vrcheck.claims.claim import Claim
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, below, equal
from vrcheck.claims.subject import Function
from vrcheck.falsify.number import ends
from vrcheck.falsify.property import forall
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import policy_values, resolvent, sigma_squared
from vrcheck.mdp.solve import solve

from ..distributions import root
from .instances import DELTAS, HALF, MDPS, SEESAW, TABLE, TABLES, UNEVEN, backup, coin, stated


def sigma_below(mdp: MDP, q: Table) -> Table:
    """σ(θ), rounded down far below any digit that could matter."""
    return np.vectorize(lambda square: ends(root(square))[0], [object])(sigma_squared(mdp, q))


def accumulated_sigma(mdp: MDP, policy: Table) -> Fraction:
    """‖R^π σ(θ^π)‖."""
    largest: Fraction = resolvent(mdp, policy, sigma_below(mdp, policy_values(mdp, policy))).max()
    return largest


@law
def jfix(mdp: MDP, q: Table, anchor: Table, T_anchor: Table, solve: Function) -> Iterator[Relation]:
    """J is the Bellman operator for the reward r̃, so its fixed point θ̂ is that MDP's solution."""
    T = backup(mdp)
    J, other = (
        recentered(T, anchor, T_anchor),
        perturbed(mdp, recentering_error(T, anchor, T_anchor)),
    )
    q_hat = solve(other)
    yield equal(J(q), bellman(q, other), "J = T + w")
    yield equal(J(q_hat), q_hat, "J(θ̂) = θ̂")


@law
def resolvent_size(mdp: MDP, policy: Table, q: Table, resolvent: Function) -> Iterator[Relation]:
    """R^π = (I − γP^π)⁻¹ has entries ≥ 0, and ‖R^π f‖ ≤ ‖f‖/(1 − γ)."""
    yield at_most(0, resolvent(mdp, policy, abs(q)), "f ⪰ 0 gives R^π f ⪰ 0")
    yield at_most(sup_norm(resolvent(mdp, policy, q)), sup_norm(q) / (1 - mdp.gamma), "the norm")


@law(tables=["w"])
def lemma6(
    mdp: MDP, w: Table, q_star: Table, solve: Function, resolvent: Function, hint: Function
) -> Iterator[Relation]:
    """θ* − θ̂ ⪯ R^π*|w| and θ̂ − θ* ⪯ R^π̂|w|, for any change w of the reward."""
    q_hat = solve(perturbed(mdp, w))
    for high, low, says in (q_star, q_hat, "θ* − θ̂ ⪯ R^π*|w|"), (q_hat, q_star, "θ̂ − θ* ⪯ R^π̂|w|"):
        limit = resolvent(mdp, high.argmax(axis=1), abs(w))
        hint((high - low - limit).max())
        yield at_most(high - low, limit, says)


@forall(mdp=MDPS, examples=[{"mdp": coin(HALF, r=SEESAW)}])
def totalvar(mdp: MDP) -> Relation:
    limit = root(mdp.gamma * sup_norm(mdp.r) ** 2 / (1 - mdp.gamma) ** 3)
    return at_most(accumulated_sigma(mdp, solve(mdp).argmax(axis=1)), limit)


@forall()
def policy_must_be_greedy() -> Relation:
    # π moves between two states that pay 0, and ignores the way to a third that pays 1 for ever.
    between, away = [HALF, HALF, 0], [0, 0, 1]
    P, gamma = [[between, between], [between, away], [away, away]], Fraction(9, 10)
    mdp = MDP(P, [[0, 0], [0, 0], [1, 1]], gamma)
    return below(gamma / (1 - gamma) ** 3, accumulated_sigma(mdp, np.zeros(3, int)) ** 2, "squares")


@forall(
    mdp=MDPS,
    signs=TABLES,
    m=st.integers(1, 6),
    delta=DELTAS,
    examples=[{"mdp": UNEVEN, "signs": abs(TABLE), "m": 1, "delta": HALF}],
)
def lemma4(mdp: MDP, signs: Table, m: int, delta: Fraction) -> Relation:
    """At the largest w that the lemma's event allows, with any signs."""
    gamma, q_star = mdp.gamma, solve(mdp)
    values = {"gamma": gamma, "r_max": sup_norm(mdp.r), "D": mdp.r.size, "delta": delta, "M": m}
    values |= {"m": m, "N": refining_schedule(gamma, mdp.r.size, delta, m).recenter[-1]}
    s, b = enclose(scale, values)[0], enclose(radius, values)[0]
    size = s * (sigma_below(mdp, q_star) + gamma * b) + gamma * sup_norm(q_star) * s**2 / 3
    q_hat = solve(perturbed(mdp, np.where(signs < 0, -size, size)))
    return at_most(sup_norm(q_hat - q_star), LEMMA4.enclose(**values)[1])


@forall(m=st.integers(1, 60), r_max=st.integers(1, 100), root_h=DELTAS)
def combine(m: int, r_max: int, root_h: Fraction) -> Relation:
    values = {"gamma": 1 - root_h**2, "r_max": Fraction(r_max), "m": Fraction(m)}
    b, shift = enclose(radius, values)[0], LEMMA4.exact(**values)
    return equal(LEMMA3.exact(anchor_gap=b + shift) + shift, b / 2)


CLAIMS = [
    stated("vrql.jfix", jfix, f"{PAPER}, proof of Lemma 4"),
    stated("vrql.resolvent", resolvent_size, f"{PAPER}, proof of Lemma 4"),
    stated("vrql.lemma6", lemma6, f"{PAPER}, Lemma 6"),
    Claim(
        "vrql.totalvar",
        [totalvar],
        "‖R^π σ(θ^π)‖ ≤ √γ·‖r‖/(1 − γ)^(3/2), if π is greedy for θ^π",
        f"{PAPER}, proof of Lemma 4, after Azar, Munos and Kappen (2013)",
    ),
    Claim(
        "vrql.totalvar.hypothesis",
        [policy_must_be_greedy],
        "The bound on ‖R^π σ(θ^π)‖ can fail for a policy that is not greedy for θ^π",
        f"{PAPER}, proof of Lemma 4",
    ),
    Claim("vrql.lemma4", [lemma4]),
    Claim(
        "vrql.combine",
        [combine],
        "Lemmas 3 and 4 halve the error B: B/4 + (5/4)(B/5) = B/2",
        f"{PAPER}, proof of Proposition 1",
    ),
]
