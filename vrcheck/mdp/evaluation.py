"""Policy evaluation: θ^π = r + γPv, where (I − γP_π)v = r_π. One method for each kind of kernel."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from vrcheck.mdp.arrays import EPS, Array, is_exact
from vrcheck.mdp.model import MDP

Evaluator = Callable[[Array], Array]  # a policy's (S,) actions to its (S, A) values

TINY = 64  # states
MAX_BAND = 16  # diagonals
KRYLOV_STEPS = 400
REFINEMENTS = 30
MAX_FILL = 20  # entries of the LU factors, per entry of the matrix


def evaluator(mdp: MDP) -> Evaluator:
    """Prepare to evaluate many policies. Exact values are FLINT's rationals: see `as_fractions`."""
    if mdp.csr is not None:
        return _banded(mdp) or _Sparse(mdp)
    return _exact(mdp) if is_exact(mdp.r) else _dense(mdp)


def as_fractions(q: Array) -> Array:
    return np.array([Fraction(int(x.p), int(x.q)) for x in q.flat]).reshape(q.shape)


@cache
def _layout(S: int, A: int) -> tuple[Array, Array]:
    """Each state's first row, and I. On tiny models making these would take a tenth of the time."""
    return np.arange(0, S * A, A), np.eye(S)


def _dense(mdp: MDP) -> Evaluator:
    r, (S, A) = mdp.r, mdp.r.shape
    first, identity = (_layout if S <= TINY else _layout.__wrapped__)(S, A)
    discounted = mdp.gamma * mdp.P.reshape(-1, S)

    def evaluate(policy: Array) -> Array:
        rows = first + policy
        v = np.linalg.solve(identity - discounted.take(rows, 0), r.take(rows))
        return r + discounted.dot(v).reshape(S, A)

    return evaluate


def _exact(mdp: MDP) -> Evaluator:
    from flint import fmpq, fmpq_mat

    def rationals(x: Array) -> list[Any]:
        return [fmpq(*entry.as_integer_ratio()) for entry in x.ravel().tolist()]

    S, A = mdp.r.shape
    indptr, columns, p = mdp.successors()
    indptr, entries = indptr.tolist(), list(zip(columns.tolist(), rationals(p), strict=True))
    r, gamma = rationals(mdp.r), fmpq(*mdp.gamma.as_integer_ratio())

    def kernel(rows: Any) -> Any:
        matrix = fmpq_mat(len(rows), S)
        for i, row in enumerate(rows):
            for column, probability in entries[indptr[row] : indptr[row + 1]]:
                matrix[i, column] = probability
        return matrix

    P = kernel(range(S * A))

    def evaluate(policy: Array) -> Array:
        rows = (np.arange(S) * A + policy).tolist()
        system = kernel(rows) * -gamma
        for s in range(S):
            system[s, s] += 1
        v = system.solve(fmpq_mat(S, 1, [r[row] for row in rows]))
        q = fmpq_mat(S * A, 1, r) + P * (v * gamma)
        return np.array(q.entries(), dtype=object).reshape(S, A)

    return evaluate


def _banded(mdp: MDP) -> Evaluator | None:
    """For chains and queues, whose states move only to nearby numbers. None for other kernels."""
    (S, A), (indptr, columns, p) = mdp.r.shape, mdp.successors()
    row = np.repeat(np.arange(S * A, dtype=columns.dtype), np.diff(indptr))
    step = columns - row // A
    below, above = max(-int(step.min()), 0), max(int(step.max()), 0)
    if below + above >= MAX_BAND:
        return None
    from scipy.linalg import solve_banded

    diagonals = np.zeros((below + above + 1, S * A))  # of I − γP by rows, the highest first
    diagonals[above - step, row] = -mdp.gamma * p
    diagonals[above] += 1

    def evaluate(policy: Array) -> Array:
        rows = np.arange(0, S * A, A) + policy
        by_column = [np.roll(x, above - i) for i, x in enumerate(diagonals.take(rows, 1))]
        v = solve_banded((below, above), np.array(by_column), mdp.r.take(rows), check_finite=False)
        return mdp.r + mdp.gamma * mdp.expected(v)

    return evaluate


class _Sparse:
    """Krylov steps, refined to rounding level.

    A well-connected kernel has a dense LU factorisation but needs few steps. A grid
    needs many steps but has sparse factors, so the factors are made once plain steps have failed.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.v, self.slow = mdp, np.zeros(len(mdp.r)), False

    def __call__(self, policy: Array) -> Array:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import bicgstab

        mdp, (S, A) = self.mdp, self.mdp.r.shape
        rows = np.arange(S) * A + policy
        system, r = eye_array(S) - mdp.gamma * mdp.rows[rows], mdp.r.take(rows)
        factors = _factors(system) if self.slow else None
        residual = r - system @ self.v
        size = abs(residual).max()
        for _ in range(REFINEMENTS):
            if size <= 4 * EPS * abs(self.v).max():
                break
            with np.errstate(all="ignore"):  # a breakdown shows as a residual that did not fall
                step, failed = bicgstab(
                    system, residual / size, rtol=1e-9, maxiter=KRYLOV_STEPS, M=factors
                )
                v = self.v + size * step
                left = r - system @ v
            share = abs(left).max() / size
            if share < 1:
                self.v, residual, size = v, left, share * size
            if failed and factors is None:
                self.slow, factors = True, _factors(system)
            elif not share < 0.5:
                break
        return mdp.r + mdp.gamma * mdp.expected(self.v)


def _factors(system: Array) -> Any:
    """The inverse as an operator: exact where the factors stay sparse, approximate elsewhere."""
    from scipy.sparse.linalg import LinearOperator, spilu

    # The transpose is diagonally dominant by columns, so it needs no pivoting.
    lu = spilu(system.T.tocsc(), drop_tol=0, fill_factor=MAX_FILL, diag_pivot_thresh=0)
    return LinearOperator(system.shape, lambda x: lu.solve(x, "T"), dtype=float)
