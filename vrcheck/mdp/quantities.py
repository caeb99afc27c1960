"""The quantities that the bounds are stated in. Tables are (S, A), of floats or of Fractions."""

from typing import Any

import numpy as np

from vrcheck.mdp.arrays import Array, fractions, is_exact
from vrcheck.mdp.iteration import policy_iteration
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve


def span(q: Array) -> Any:
    """max θ − min θ."""
    return q.max() - q.min()


def sigma_squared(mdp: MDP, q: Array) -> Array:
    """σ(θ)² = γ² Var V_θ(x′), exact on Fractions."""
    v = q.max(axis=1)
    indptr, columns, p = mdp.successors()
    # Centring each row first avoids the cancellation in E v² − (E v)².
    deviation = v[columns] - np.repeat(mdp.expected(v).ravel(), np.diff(indptr))
    return mdp.gamma**2 * np.add.reduceat(p * deviation**2, indptr[:-1]).reshape(q.shape)


def sigma(mdp: MDP, q: Array) -> Array:
    """σ(θ) = γ sd V_θ(x′), in floats."""
    return np.sqrt(sigma_squared(mdp, q).astype(float))


def b0(mdp: MDP, q_star: Array | None = None) -> float:
    """b₀ = ‖σ(θ*)‖ + (1 − γ)‖θ*‖."""
    q = solve(mdp) if q_star is None else q_star
    return float(sigma(mdp, q).max() + (1 - mdp.gamma) * abs(q).max())


def resolvent(mdp: MDP, policy: Array, f: Array) -> Array:
    """R^π f = (I − γP^π)⁻¹ f, where (P^π f)(x, u) = E f(x′, π(x′))."""
    f = fractions(f) if is_exact(mdp.r) else f.astype(float)
    v = policy_iteration(mdp.replace(r=f).under(policy))[:, 0]
    return f + mdp.gamma * mdp.expected(v)


def policy_values(mdp: MDP, policy: Array) -> Array:
    """θ^π = R^π r."""
    return resolvent(mdp, policy, mdp.r)
