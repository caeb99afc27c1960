"""Solving (I − γP_π)v = f in floats, with one method for each kind of kernel."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
lazy from scipy.linalg import solve_banded
lazy from scipy.sparse import eye_array
lazy from scipy.sparse.linalg import LinearOperator, bicgstab, spilu

from vrcheck.mdp.arrays import EPS, Array
from vrcheck.mdp.model import MDP

Evaluator = Callable[[Array, Array], Array]  # (the rows s·A + π(s), f) to v

TINY = 64  # states
MAX_BAND = 16  # diagonals
KRYLOV_STEPS = 400
MAX_FILL = 20  # entries of the LU factors, per entry of the matrix

_tiny_identity = cache(np.eye)  # making it would be a tenth of a tiny model's solve


def evaluator(mdp: MDP) -> Evaluator:
    """Prepare to evaluate many policies. On a CSR kernel the answers may be only approximate."""
    return _dense(mdp) if mdp.csr is None else _banded(mdp) or _Sparse(mdp)


def longest_row(mdp: MDP) -> int:
    """The number of terms in one expectation, at most."""
    return len(mdp.r) if mdp.csr is None else int(np.diff(mdp.csr.indptr).max())


def rounding(mdp: MDP, x: Array) -> float:
    """What a backup of values like x can lose, also to rows that sum to 1 only nearly."""
    return float((longest_row(mdp) + 12) * (EPS * abs(x).max() + 2**-1074))


def _dense(mdp: MDP) -> Evaluator:
    S, P, gamma = len(mdp.r), mdp.rows, mdp.gamma
    identity = _tiny_identity(S) if S <= TINY else np.eye(S)
    return lambda rows, f: np.linalg.solve(identity - gamma * P.take(rows, 0), f)


def _banded(mdp: MDP) -> Evaluator | None:
    """For chains and queues, whose states move only to nearby numbers. None for other kernels."""
    (S, A), (indptr, columns, p) = mdp.r.shape, mdp.successors()
    row = np.repeat(np.arange(S * A, dtype=columns.dtype), np.diff(indptr))
    step = columns - row // A
    below, above = max(-int(step.min()), 0), max(int(step.max()), 0)
    if below + above >= MAX_BAND:
        return None
    diagonals = np.zeros((below + above + 1, S * A))  # of I − γP by rows, the highest first
    diagonals[above - step, row] = -mdp.gamma * p
    diagonals[above] += 1

    def evaluate(rows: Array, f: Array) -> Array:
        by_column = [np.roll(x, above - i) for i, x in enumerate(diagonals.take(rows, 1))]
        return solve_banded((below, above), np.array(by_column), f, check_finite=False)

    return evaluate


class _Sparse:
    """Krylov steps, preconditioned by LU factors once plain ones have failed.

    A well-connected kernel has dense factors but needs few steps. A grid needs many steps but has
    sparse factors.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.slow = mdp, False

    def __call__(self, rows: Array, f: Array) -> Array:
        system = eye_array(len(f)) - self.mdp.gamma * self.mdp.rows[rows]
        size = abs(f).max()  # SciPy's tests for a breakdown are absolute
        factors = _factors(system) if self.slow else None
        with np.errstate(all="ignore"):
            v, _ = bicgstab(system, f / size, rtol=1e-9, maxiter=KRYLOV_STEPS, M=factors)
            left = abs(system @ v - f / size).max()
        if not self.slow and not left < 1e-4:
            self.slow = True
            return self(rows, f)
        return size * v if left < 1 else f  # f is one step of value iteration, which is safe


def _factors(system: Array) -> Any:
    """The inverse as an operator: exact where the factors stay sparse, approximate elsewhere."""
    # The transpose is diagonally dominant by columns, so it needs no pivoting.
    lu = spilu(system.T.tocsc(), drop_tol=0, fill_factor=MAX_FILL, diag_pivot_thresh=0)
    return LinearOperator(system.shape, lambda x: lu.solve(x, "T"), dtype=float)
