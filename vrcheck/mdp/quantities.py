"""The quantities that the bounds are stated in. Tables are (S, A), of floats or of Fractions."""

from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, fractions, indices, is_exact, numbers
from vrcheck.mdp.iteration import policy_iteration
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve


def span(q: Array) -> Any:
    """max θ − min θ."""
    return np.max(q) - np.min(q)


def sigma_squared(mdp: MDP, q: Array) -> Array:
    """σ(θ)² = γ² Var V_θ(x′), exact on Fractions."""
    v = q.max(axis=1)
    indptr, columns, p = mdp.successors()
    # Centring each row first avoids the cancellation in E v² − (E v)².
    deviation = v[columns] - np.repeat(mdp.expected(v).ravel(), np.diff(indptr))
    return mdp.gamma**2 * np.add.reduceat(p * deviation**2, indptr[:-1]).reshape(q.shape)


def sigma(mdp: MDP, q: Array) -> Array:
    """σ(θ) = γ sd V_θ(x′), in floats."""
    q = _table("q", q, mdp)
    # The squares of huge or tiny values would leave the floats. A power of two changes no bit.
    scale = 1 if is_exact(mdp.r) or is_exact(q) else 2.0 ** np.frexp(abs(q).max())[1]
    return scale * np.sqrt(sigma_squared(mdp, q if scale == 1 else q / scale).astype(float))


def b0(mdp: MDP, q_star: Array | None = None) -> float:
    """b₀ = ‖σ(θ*)‖ + (1 − γ)‖θ*‖."""
    q = solve(mdp) if q_star is None else q_star
    return float(sigma(mdp, q).max() + (1 - mdp.gamma) * abs(q).max())


def resolvent(mdp: MDP, policy: Array, f: Array) -> Array:
    """R^π f = (I − γP^π)⁻¹ f, where (P^π f)(x, u) = E f(x′, π(x′))."""
    f, policy = _table("f", f, mdp), indices("policy", policy)
    S, A = f.shape
    if len(policy) != S or policy.max() >= A:
        raise InvalidInput(f"policy must give each of the {S} states an action below {A}.")
    f = fractions(f) if is_exact(mdp.r) else f.astype(float)
    v = policy_iteration(mdp.replace(r=f).under(policy))[:, 0]
    return f + mdp.gamma * mdp.expected(v)


def policy_values(mdp: MDP, policy: Array) -> Array:
    """θ^π = R^π r."""
    return resolvent(mdp, policy, mdp.r)


def _table(name: str, given: Any, mdp: MDP) -> Array:
    table = given if isinstance(given, np.ndarray) else numbers(name, given)
    if table.shape != mdp.r.shape:
        raise InvalidInput(f"{name} must have shape (S, A) = {mdp.r.shape}, not {table.shape}.")
    return table
