"""The operators of variance-reduced Q-learning (Wainwright, arXiv 1906.04697).

Tables are (S, A), and V_q(x) = max_u q(x, u). A matrix sample `next_state` holds one successor for
each state and action. Every function runs on floats, on Fractions and on the tracer's symbols.
"""

from collections.abc import Callable
from typing import Any

Table = Any
Operator = Callable[[Table], Table]


def sup_norm(x: Table) -> Any:
    """‖x‖, the largest absolute entry."""
    return abs(x).max()


def bellman(q: Table, mdp: Any) -> Table:
    """T(q) = r + γ E V_q(x′)."""
    return mdp.r + mdp.gamma * mdp.expected(q.max(axis=1))


def sampled_bellman(q: Table, mdp: Any, next_state: Table) -> Table:
    """T̂(q) = r + γ V_q(x′), on one matrix sample."""
    return mdp.r + mdp.gamma * q.max(axis=1)[next_state]


def averaged_bellman(q: Table, mdp: Any, samples: list[Table]) -> Table:
    """T̃_N(q), the mean of T̂(q) over N matrix samples. It is T on their frequencies."""
    return sum(sampled_bellman(q, mdp, next_state) for next_state in samples) / len(samples)


def q_learning_step(q: Table, T_hat: Operator, lam: Any) -> Table:
    """(1 − λ)q + λT̂(q)."""
    return (1 - lam) * q + lam * T_hat(q)


def variance_reduced_step(
    q: Table, T_hat: Operator, lam: Any, anchor: Table, T_anchor: Table
) -> Table:
    """V_k(q). Both backups share one draw, or their noise would not cancel."""
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


def rescaled_linear(k: Any, gamma: Any) -> Any:
    """The step size λ_k = 1/(1 + (1 − γ)k)."""
    return 1 / (1 + (1 - gamma) * k)
