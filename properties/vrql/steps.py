"""What one step does to the error, for every MDP, draw and step size λ in (0, 1].

T̃_N is T on the frequencies of its samples, so any second kernel stands for it.
"""

from collections.abc import Iterator

from vrcheck.algorithms.noise import (
    accumulate,
    centered,
    fixed_point_noise,
    perturbed,
    q_learning_noise,
    recentered,
    recentering_error,
    step_noise,
    vrql_noise,
)
from vrcheck.algorithms.operators import (
    Operator,
    Table,
    bellman,
    q_learning_step,
    rescaled_linear,
    sup_norm,
    variance_reduced_step,
)
from vrcheck.bounds.vrql import CONES, PAPER
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Function
from vrcheck.mdp.model import MDP

from .instances import Number, backup, stated


@law
def stepsize(k: int, gamma: Number) -> Iterator[Relation]:
    """(1 − λ_k)λ_{k−1} ≤ λ_k and 1 − (1 − γ)λ_k = λ_k/λ_{k−1}, for k ≥ 1."""
    lam, before = rescaled_linear(k, gamma), rescaled_linear(k - 1, gamma)
    yield at_most((1 - lam) * before, lam, "(1 − λ_k)λ_{k−1} ≤ λ_k")
    yield equal(1 - (1 - gamma) * lam, lam / before, "the factors telescope")


@law
def mgf_step(k: int, gamma: Number) -> Relation:
    """(1 − λ_k)²λ_{k−1} + λ_k² ≤ λ_k, the inductive step of eq. (8)."""
    lam, before = rescaled_linear(k, gamma), rescaled_linear(k - 1, gamma)
    return at_most((1 - lam) ** 2 * before + lam**2, lam)


@law
def eq3(q: Table, T_hat: Operator, lam: Number, q_star: Table) -> Relation:
    """Q-learning has Δ_{k+1} = (1 − λ_k)Δ_k + λ_k(Ĥ_k(θ_k) + W_k), with W_k = T̂_k(θ*) − θ*."""
    target = centered(T_hat, q_star)(q) + q_learning_noise(T_hat, q_star)
    return equal(q_learning_step(q, T_hat, lam) - q_star, (1 - lam) * (q - q_star) + lam * target)


@law
def eq6(
    q: Table, T_hat: Operator, lam: Number, q_star: Table, anchor: Table, T_anchor: Table
) -> Relation:
    """VRQL has Δ_{k+1} = (1 − λ_k)Δ_k + λ_k(Ĥ_k(θ_k) + W_k), with W_k = T̃_N(θ̄) − Ĥ_k(θ̄) − θ*."""
    target = centered(T_hat, q_star)(q) + vrql_noise(T_hat, anchor, T_anchor, q_star)
    stepped = variance_reduced_step(q, T_hat, lam, anchor, T_anchor)
    return equal(stepped - q_star, (1 - lam) * (q - q_star) + lam * target)


@law
def base(mdp: MDP, kernel: Table, q: Table, T_hat: Operator, lam: Number) -> Relation:
    """With the anchor at 0, each step of an epoch is a step of Q-learning."""
    anchor = 0 * q
    T_anchor = bellman(anchor, mdp.replace(P=kernel))
    stepped = variance_reduced_step(q, T_hat, lam, anchor, T_anchor)
    return equal(stepped, q_learning_step(q, T_hat, lam))


@law
def oracle_step(
    mdp: MDP, q: Table, T_hat: Operator, lam: Number, q_star: Table
) -> Iterator[Relation]:
    """Anchored at θ*, W_k = 0 and each step shrinks the error by 1 − λ(1 − γ), on every draw."""
    T_anchor = bellman(q_star, mdp)
    error = variance_reduced_step(q, T_hat, lam, q_star, T_anchor) - q_star
    yield equal(vrql_noise(T_hat, q_star, T_anchor, q_star), 0, "W_k = 0")
    yield at_most(abs(error), (1 - lam * (1 - mdp.gamma)) * sup_norm(q - q_star), "the error")


@law(tables=["p"])
def sandwich_step(
    mdp: MDP, q: Table, p: Table, T_hat: Operator, lam: Number, q_star: Table
) -> Relation:
    """In Q-learning Z = Δ − P has ‖Z_{k+1}‖ ≤ (1 − λ(1 − γ))‖Z_k‖ + λγ‖P_k‖."""
    gamma, noise = mdp.gamma, q_learning_noise(T_hat, q_star)
    after = q_learning_step(q, T_hat, lam) - q_star - accumulate(p, noise, lam)
    kept = (1 - lam * (1 - gamma)) * sup_norm(q - q_star - p)
    return at_most(abs(after), kept + lam * gamma * sup_norm(p))


@law(tables=["p"])
def eq7_step(
    mdp: MDP,
    q: Table,
    p: Table,
    T_hat: Operator,
    lam: Number,
    q_star: Table,
    anchor: Table,
    T_anchor: Table,
) -> Relation:
    """In VRQL Z = Δ − P′ has ‖Z_{k+1}‖ ≤ (1 − λ(1 − γ))‖Z_k‖ + λ(γ‖P′_k‖ + ‖w‖)."""
    gamma, T = mdp.gamma, backup(mdp)
    stepped = variance_reduced_step(q, T_hat, lam, anchor, T_anchor)
    after = stepped - q_star - accumulate(p, step_noise(T, T_hat, anchor, q_star), lam)
    kept = (1 - lam * (1 - gamma)) * sup_norm(q - q_star - p)
    added = gamma * sup_norm(p) + sup_norm(recentering_error(T, anchor, T_anchor))
    return at_most(abs(after), kept + lam * added)


@law
def eq10_step(
    mdp: MDP,
    q: Table,
    T_hat: Operator,
    lam: Number,
    anchor: Table,
    T_anchor: Table,
    solve: Function,
) -> Relation:
    """θ_{k+1} − θ̂ = (1 − λ_k)(θ_k − θ̂) + λ_k(Ĵ_k(θ_k) − Ĵ_k(θ̂) + E_k)."""
    q_hat = solve(perturbed(mdp, recentering_error(backup(mdp), anchor, T_anchor)))
    J_hat = recentered(T_hat, anchor, T_anchor)
    target = J_hat(q) - J_hat(q_hat) + fixed_point_noise(J_hat, q_hat)
    stepped = variance_reduced_step(q, T_hat, lam, anchor, T_anchor)
    return equal(stepped - q_hat, (1 - lam) * (q - q_hat) + lam * target)


CLAIMS = [
    stated("vrql.stepsize", stepsize, f"{PAPER}, proof of eq. (8) of the slides"),
    stated("vrql.eq8.step", mgf_step, f"{PAPER}, proof of eq. (8) of the slides"),
    stated("vrql.eq3", eq3, f"{PAPER}, eq. (3) of the slides"),
    stated("vrql.eq6", eq6, f"{PAPER}, eq. (6) of the slides"),
    stated("vrql.base", base, f"{PAPER}, base case of Theorem 1"),
    stated("vrql.oracle.step", oracle_step, PAPER),
    stated("vrql.sandwich.step", sandwich_step, CONES),
    stated("vrql.eq7.step", eq7_step, f"{PAPER}, eq. (7) of the slides"),
    stated("vrql.eq10.step", eq10_step, f"{PAPER}, eq. (10) of the slides"),
]
