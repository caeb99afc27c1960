"""The centred operators and noise processes of the analysis (Wainwright, arXiv 1906.04697).

`T` is the Bellman operator, `T_hat` its value on one matrix sample and `T_tilde` its mean over N
more, each as a function of a table. θ̄ is the anchor, and `T_anchor` is T̃_N(θ̄). Every function runs
on floats, on Fractions and on the tracer's symbols.
"""

from collections.abc import Iterable
from typing import Any

from vrcheck.algorithms.operators import Operator, Table


def centered(T: Operator, q_star: Table) -> Operator:
    """H(θ) = T(θ) − T(θ*). Given T̂_k it is Ĥ_k, and given T̃_N it is H̃_N."""
    return lambda q: T(q) - T(q_star)


def recentered(T: Operator, anchor: Table, T_anchor: Table) -> Operator:
    """J(θ) = T(θ) − T(θ̄) + T̃_N(θ̄). Given T̂_k it is Ĵ_k."""
    return lambda q: T(q) - T(anchor) + T_anchor


def recentering_error(T: Operator, anchor: Table, T_anchor: Table) -> Table:
    """w = T̃_N(θ̄) − T(θ̄), the bias of every step of an epoch."""
    return T_anchor - T(anchor)


def perturbed(mdp: Any, w: Table) -> Any:
    """The MDP with reward r̃ = r + w. Its Bellman operator is J, and its solution θ̂."""
    return mdp.replace(r=mdp.r + w)


def q_learning_noise(T_hat: Operator, q_star: Table) -> Table:
    """Q-learning's W_k = T̂_k(θ*) − θ*."""
    return T_hat(q_star) - q_star


def vrql_noise(T_hat: Operator, anchor: Table, T_anchor: Table, q_star: Table) -> Table:
    """VRQL's W_k = T̃_N(θ̄) − Ĥ_k(θ̄) − θ*."""
    return T_anchor - centered(T_hat, q_star)(anchor) - q_star


def step_noise(T: Operator, T_hat: Operator, anchor: Table, q_star: Table) -> Table:
    """W′_k = H(θ̄) − Ĥ_k(θ̄)."""
    return centered(T, q_star)(anchor) - centered(T_hat, q_star)(anchor)


def anchor_noise(T: Operator, T_tilde: Operator, anchor: Table, q_star: Table) -> Table:
    """W° = H̃_N(θ̄) − H(θ̄)."""
    return centered(T_tilde, q_star)(anchor) - centered(T, q_star)(anchor)


def optimum_noise(T_tilde: Operator, q_star: Table) -> Table:
    """W† = T̃_N(θ*) − θ*."""
    return T_tilde(q_star) - q_star


def fixed_point_noise(J_hat: Operator, q_hat: Table) -> Table:
    """E_k = Ĵ_k(θ̂) − θ̂."""
    return J_hat(q_hat) - q_hat


def accumulate(p: Table, noise: Table, lam: Any) -> Table:
    """P_{k+1} = (1 − λ_k)P_k + λ_k W_k."""
    return (1 - lam) * p + lam * noise


def process(noises: Iterable[Table], lams: Iterable[Any]) -> list[Table]:
    """P_1 = 0, P_2, ..., P_{K+1} for K ≥ 1 noises. Given the W′_k it is P′."""
    noises = list(noises)
    path = [0 * noises[0]]
    for noise, lam in zip(noises, lams, strict=False):
        path.append(accumulate(path[-1], noise, lam))
    return path
