"""Other libraries' layouts. With S = A a shape hides its axes, so each has a constructor."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, indices, is_sparse, numbers
from vrcheck.mdp.assemble import Goal, Model, assemble
from vrcheck.mdp.model import require_pairs_fit
from vrcheck.mdp.outcomes import Outcomes, from_outcomes


def from_mdptoolbox(
    P: Any,
    R: Any,
    gamma: Any = None,
    *,
    horizon: int | None = None,
    start: Any = 0,
    mean_rewards: bool = False,
) -> Model:
    """pymdptoolbox's layout: P is A matrices of shape (S, S), each dense or sparse.

    R is (S,), (S, A), or, with a reward for each transition, A matrices like P's.
    """
    goal, rows = Goal(gamma, horizon, start, mean_rewards), _interleaved("P", P)
    S, A = rows.shape[1], len(P)
    if _is_stack(R):
        rewards = _interleaved("R", R)
        if rewards.shape != rows.shape:
            raise InvalidInput(f"R must have P's shape (A, S, S) = {(A, S, S)}.")
        return from_outcomes(Outcomes.of_rows(rows, rewards), goal)
    r = numbers("R", R.toarray() if is_sparse(R) else R)
    if r.shape not in ((S,), (S, A)):
        raise InvalidInput(
            f"R must have shape (S,), (S, A) or (A, S, S), with S = {S} and A = {A}, not {r.shape}."
        )
    P = rows if is_sparse(rows) else rows.reshape(S, A, S)
    return assemble(P, np.broadcast_to(r.reshape(S, -1), (S, A)), goal)


def from_quantecon(
    R: Any,
    Q: Any,
    beta: Any = None,
    s_indices: Any = None,
    a_indices: Any = None,
    *,
    horizon: int | None = None,
    start: Any = 0,
) -> Model:
    """The arguments of QuantEcon's `DiscreteDP`, where Q is the kernel and −inf bars an action.

    R is (S, A) and Q is (S, A, S); or R is (L,) and Q is (L, S), dense or sparse, for the L pairs
    that `s_indices` and `a_indices` list.
    """
    goal, R = Goal(beta, horizon, start), numbers("R", R)
    if s_indices is None and a_indices is None and R.ndim != 1:
        return assemble(Q, R, goal)
    Q = Q if is_sparse(Q) else numbers("Q", Q)
    if s_indices is None or a_indices is None:
        raise InvalidInput("A list of pairs needs both s_indices and a_indices.")
    s, a = indices("s_indices", s_indices), indices("a_indices", a_indices)
    if Q.ndim != 2 or not R.shape == s.shape == a.shape == Q.shape[:1]:
        raise InvalidInput(
            "R, s_indices and a_indices must have shape (L,) and Q shape (L, S), not "
            f"{R.shape}, {s.shape}, {a.shape} and {Q.shape}."
        )
    S, A = Q.shape[1], int(a.max()) + 1
    if s.max() >= S:
        raise InvalidInput(f"s_indices holds {s.max()}, but Q has {S} states.")
    require_pairs_fit(S, A)
    pairs = s * A + a
    repeated = np.flatnonzero(np.bincount(pairs) > 1)
    if repeated.size:
        raise InvalidInput(f"State {repeated[0] // A}, action {repeated[0] % A} is listed twice.")
    r = np.zeros((S, A))
    r.flat[pairs] = R
    spread = csr_array((np.ones(len(pairs)), (pairs, np.arange(len(pairs)))), (S * A, len(pairs)))
    return assemble(spread @ csr_array(Q.astype(float)), r, goal)


def _is_stack(x: Any) -> bool:
    """Whether x is a sequence of matrices."""
    if is_sparse(x):
        return bool(x.ndim == 3)
    listed = isinstance(x, list | tuple) or (isinstance(x, np.ndarray) and x.ndim > 0)
    if not listed or not len(x) or isinstance(x, np.matrix):
        return False
    return is_sparse(x[0]) or numbers("The first matrix", x[0]).ndim == 2


def _interleaved(name: str, stack: Any) -> Array:
    """A matrices of shape (S, S) as one whose row s·A + a is row s of matrix a."""
    if not _is_stack(stack) or is_sparse(stack):
        raise InvalidInput(f"{name} must be an (A, S, S) array or a list of A matrices.")
    matrices = [x if is_sparse(x) else numbers(f"{name}[{a}]", x) for a, x in enumerate(stack)]
    S, A = matrices[0].shape[0], len(matrices)
    for a, matrix in enumerate(matrices):
        if matrix.shape != (S, S):
            raise InvalidInput(
                f"{name}[{a}] has shape {matrix.shape}, not (S, S): pymdptoolbox's order is "
                "(A, S, S). For the order (S, A, S) use MDP."
            )
    require_pairs_fit(S, A)
    if not any(map(is_sparse, matrices)):
        return np.stack(matrices, axis=1).reshape(S * A, S)
    stacked = vstack([csr_array(x, dtype=float) for x in matrices], format="csr")
    return stacked[np.arange(A * S).reshape(A, S).T.ravel()]
