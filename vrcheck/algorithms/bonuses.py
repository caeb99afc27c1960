"""Estimators and exploration bonuses that the episodic learners share, or that claims cite.

`iota` is the log term ι, and `n` counts samples.
"""

from math import sqrt
from typing import Any


def empirical_variance(total: Any, squares: Any, n: Any) -> Any:
    """φ/n − (θ/n)², clamped: in floats, three samples of 0.1 give −1.7e−18."""
    return max(squares / n - (total / n) ** 2, 0)


def mvp_v(n: float, reward_variance: float, value_variance: float, iota: float) -> float:
    """4√(𝕍(P̂, V)ι/n) + 2√(VarR·ι/n) + 21ι/n."""
    root = 4 * sqrt(value_variance * iota / n) + 2 * sqrt(reward_variance * iota / n)
    return root + 21 * iota / n


def hoeffding(t: float, H: int, iota: float) -> float:
    """√(H³ι/t), the bonus of optimistic Q-learning."""
    return H * sqrt(H * iota / t)


def learning_rate(t: Any, H: int) -> Any:
    """α_t = (H + 1)/(H + t)."""
    return (H + 1) / (H + t)


def next_stage(length: int, H: int) -> int:
    """e_{j+1} = ⌊(1 + 1/H)e_j⌋, from e_1 = H."""
    return length + length // H
