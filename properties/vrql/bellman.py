"""The Bellman operator, its sampled and recentred forms, and its fixed point."""

import itertools
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.noise import centered, recentered
from vrcheck.algorithms.operators import (
    Operator,
    Table,
    averaged_bellman,
    bellman,
    sampled_bellman,
    sup_norm,
    variance_reduced_step,
)
from vrcheck.algorithms.planning import linear_program, policy_iteration, value_iteration
from vrcheck.bounds.vrql import PAPER
from vrcheck.claims.claim import Claim
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Function
from vrcheck.falsify.property import forall
from vrcheck.mdp.arrays import fractions
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import policy_values, sigma_squared
from vrcheck.mdp.solve import solve

from .instances import MDPS, TABLE, TABLES, UNEVEN, Number, backup, outcomes, stated


def backups(
    mdp: MDP, T_hat: Operator, q_star: Table, anchor: Table, T_anchor: Table
) -> Iterator[tuple[str, Operator]]:
    T = backup(mdp)
    yield "T", T
    yield "T̂", T_hat
    yield "Ĥ", centered(T_hat, q_star)
    yield "J", recentered(T, anchor, T_anchor)
    yield "Ĵ", recentered(T_hat, anchor, T_anchor)


@law
def contraction(
    mdp: MDP,
    q: Table,
    q2: Table,
    T_hat: Operator,
    lam: Number,
    q_star: Table,
    anchor: Table,
    T_anchor: Table,
) -> Iterator[Relation]:
    """T, T̂, Ĥ, J and Ĵ contract by γ in the sup norm, and V_k by 1 − λ(1 − γ)."""
    gap = sup_norm(q - q2)
    for name, f in backups(mdp, T_hat, q_star, anchor, T_anchor):
        yield at_most(abs(f(q) - f(q2)), mdp.gamma * gap, name)
    first, second = (variance_reduced_step(x, T_hat, lam, anchor, T_anchor) for x in (q, q2))
    yield at_most(abs(first - second), (1 - lam * (1 - mdp.gamma)) * gap, "V_k")


@law
def monotone(
    mdp: MDP,
    q: Table,
    q_above: Table,
    T_hat: Operator,
    lam: Number,
    q_star: Table,
    anchor: Table,
    T_anchor: Table,
) -> Iterator[Relation]:
    """θ ⪯ θ′ gives f(θ) ⪯ f(θ′), for f each of T, T̂, Ĥ, J, Ĵ and V_k."""
    for name, f in backups(mdp, T_hat, q_star, anchor, T_anchor):
        yield at_most(f(q), f(q_above), name)
    low, high = (variance_reduced_step(x, T_hat, lam, anchor, T_anchor) for x in (q, q_above))
    yield at_most(low, high, "V_k")


@law
def special_case(mdp: MDP, q: Table, next_state: Table) -> Relation:
    """T̂ is T for the MDP that surely moves as the sample did."""
    return equal(sampled_bellman(q, mdp, next_state), bellman(q, mdp.following(next_state)))


@law
def unbiased(mdp: MDP, q: Table, expect: Function) -> Relation:
    """E T̂(θ) = T(θ) for a fixed θ."""
    return equal(expect(lambda next_state: sampled_bellman(q, mdp, next_state)), bellman(q, mdp))


@forall(mdp=MDPS, q=TABLES, N=st.integers(1, 3), examples=[{"mdp": UNEVEN, "q": TABLE, "N": 2}])
def average(mdp: MDP, q: Table, N: int) -> Iterator[Relation]:
    mean = spread = 0
    for drawn in itertools.product(outcomes(mdp), repeat=N):
        chances, samples = zip(*drawn, strict=True)
        chance, value = np.prod(chances, axis=0), averaged_bellman(q, mdp, list(samples))
        mean += chance * value
        spread += chance * (value - bellman(q, mdp)) ** 2
    yield equal(mean, bellman(q, mdp), "E T̃_N(θ) = T(θ)")
    yield equal(spread, sigma_squared(mdp, q) / N, "Var T̃_N(θ) = σ(θ)²/N")


@law
def vk_mean(
    mdp: MDP, q: Table, lam: Number, anchor: Table, T_anchor: Table, expect: Function
) -> Iterator[Relation]:
    """V_k has mean (1 − λ)θ + λJ(θ) within an epoch, and (1 − λ)θ + λT(θ) if T̃_N(θ̄) = T(θ̄)."""
    T = backup(mdp)
    J = recentered(T, anchor, T_anchor)

    def mean_step(T_anchor: Table) -> Table:
        return expect(lambda T_hat: variance_reduced_step(q, T_hat, lam, anchor, T_anchor))

    yield equal(expect(lambda T_hat: recentered(T_hat, anchor, T_anchor)(q)), J(q), "E Ĵ = J")
    yield equal(mean_step(T_anchor), (1 - lam) * q + lam * J(q), "given the recentering sample")
    yield equal(mean_step(T(anchor)), (1 - lam) * q + lam * T(q), "with T̃_N(θ̄) at its mean")
    yield equal(
        expect(lambda T_hat, draw: variance_reduced_step(q, T_hat, lam, anchor, draw()(anchor))),
        (1 - lam) * q + lam * T(q),
        "in the mean over one recentering sample too",
    )


@law
def horizon(mdp: MDP, policy: Table, q_star: Table, resolvent: Function) -> Iterator[Relation]:
    """‖θ^π‖ ≤ r_max/(1 − γ) for every policy, and so is ‖θ*‖."""
    limit = sup_norm(mdp.r) / (1 - mdp.gamma)
    yield at_most(sup_norm(resolvent(mdp, policy, mdp.r)), limit, "θ^π")
    yield at_most(sup_norm(q_star), limit, "θ*")


@law
def optimality(
    mdp: MDP, q: Table, policy: Table, q_star: Table, resolvent: Function
) -> Iterator[Relation]:
    """θ* = max_π θ^π is the only solution of θ = T(θ)."""
    residual = sup_norm(bellman(q, mdp) - q)
    yield equal(bellman(q_star, mdp), q_star, "T(θ*) = θ*")
    yield at_most((1 - mdp.gamma) * sup_norm(q - q_star), residual, "no other table solves it")
    yield at_most(resolvent(mdp, policy, mdp.r), q_star, "θ^π ⪯ θ*")
    yield equal(resolvent(mdp, q_star.argmax(axis=1), mdp.r), q_star, "a greedy policy attains it")


@forall(mdp=MDPS, examples=[{"mdp": UNEVEN}])
def best_of_all_policies(mdp: MDP) -> Relation:
    S, A = mdp.r.shape
    values = [policy_values(mdp, np.array(pi)) for pi in itertools.product(range(A), repeat=S)]
    return equal(np.max(values, axis=0), solve(mdp))


@forall(mdp=MDPS, examples=[{"mdp": UNEVEN.replace(r=100 * UNEVEN.r - 100)}], cases=20)
def solvers(mdp: MDP) -> Iterator[Relation]:
    q_star, eps = solve(mdp), (1 + sup_norm(mdp.r)) / (100 * (1 - mdp.gamma))
    yield equal(policy_iteration(mdp).q, q_star, "policy iteration")
    yield equal(linear_program(mdp).q, q_star, "the linear program")
    in_floats = {
        "value iteration": value_iteration(mdp.floats(), eps),
        "the linear program": linear_program(mdp.floats()),
    }
    for name, solution in in_floats.items():
        yield at_most(abs(fractions(solution.q) - q_star), eps, f"{name}, in floats")


SOURCE = f"The slides on {PAPER}, on the Bellman operator"
CLAIMS = [
    stated("vrql.contraction", contraction, SOURCE),
    stated("vrql.monotone", monotone, SOURCE),
    stated("vrql.sampled", special_case, SOURCE),
    stated("vrql.unbiased", unbiased, SOURCE),
    Claim(
        "vrql.unbiased.average",
        [average],
        "E T̃_N(θ) = T(θ) and Var T̃_N(θ) = σ(θ)²/N for a fixed θ",
        f"{PAPER}, the control variate",
    ),
    stated("vrql.vk.mean", vk_mean, f"{PAPER}, the variance-reduced update"),
    stated("vrql.horizon", horizon, SOURCE),
    stated("vrql.bellman", optimality, SOURCE),
    Claim("vrql.bellman", [best_of_all_policies]),
    Claim(
        "vrql.solvers",
        [solvers],
        "Value iteration, policy iteration and the linear program all give θ*",
        SOURCE,
    ),
]
