"""The discounted MDP: S states, A actions, a kernel P, rewards r and a discount γ."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp import rows as kernel
from vrcheck.mdp.arrays import (
    Array,
    dense,
    flags,
    fraction,
    fractions,
    is_exact,
    is_sparse,
    numbers,
    require_dense_fits,
    require_finite,
)

Names = tuple[str, ...] | None

MAX_PAIRS = 2**23
MAX_VALUE = 1e300  # of max|r| / (1 − γ), so that sums of values stay finite


class MDP:
    """A finite discounted MDP, in floats or in Fractions.

    `P[s, a]` is the law of the next state: an (S, A, S) array, or a SciPy sparse matrix whose row
    s·A + a it is. `r` is (S, A). If either holds a Fraction, the whole model is exact.

    Where `available` is false, P and r are ignored and the action repeats the state's first
    available one, which changes neither V* nor any norm of a table. `notes` says what was repaired.
    """

    r: Array
    gamma: Any
    csr: Array | None = None  # the (S·A, S) kernel, where it is large and mostly zero
    states: Names = None
    actions: Names = None
    available: Array | None = None  # (S, A); None if every action is
    reward_variance: Array | None = None  # (S, A), where r is the mean of a random reward
    notes: tuple[str, ...] = ()

    def __init__(
        self,
        P: Any,
        r: Any,
        gamma: Any,
        *,
        states: Iterable[object] | None = None,
        actions: Iterable[object] | None = None,
        available: Any = None,
    ) -> None:
        rows, r = kernel_rows(P, r)
        (S, A), gamma = r.shape, checked_discount(gamma)
        self.states, self.actions = names("states", states, S), names("actions", actions, A)
        if available is not None:
            self.available = availability(available, (S, A), self.states)
        if self.available is not None:
            played = stand_ins(self.available)
            if is_sparse(rows):
                require_dense_fits("P's entries", (int(np.diff(rows.indptr)[played].sum()),))
            rows, r = rows[played], r.ravel()[played].reshape(S, A)
        require_finite("r", r)
        if abs(r.astype(float)).max() > MAX_VALUE * (1 - gamma):
            raise InvalidInput(f"r is too large: max|r| / (1 − gamma) must be below {MAX_VALUE}.")

        whole = "f" not in (rows.dtype.kind, r.dtype.kind)
        if is_exact(rows) or is_exact(r) or (whole and isinstance(gamma, Fraction)):
            rows = dense(rows)
            require_finite("P", rows.reshape(S, A, S))
            rows = fractions(rows)
            self.r, self.gamma = fractions(r), fraction(gamma)
        else:
            rows = rows if is_sparse(rows) else rows.astype(float)
            self.r, self.gamma = r.astype(float), float(gamma)
        rows, self.notes = kernel.normalised(rows, lambda row: self._row_name(row, A))
        self._store(rows)

    @classmethod
    def unchecked(cls, P: Array, r: Array, gamma: Any) -> Self:
        """An MDP on these very arrays, neither checked nor copied. P is (S, A, S)."""
        mdp = object.__new__(cls)
        mdp.__dict__ = {"P": P, "r": r, "gamma": gamma}
        return mdp

    def replace(self, **parts: Any) -> Self:
        """This MDP with another `P`, `r` or `gamma`, neither checked nor copied."""
        mdp = object.__new__(type(self))
        mdp.__dict__ = self.__dict__ | parts
        if "P" in parts:
            mdp.csr = None
        return mdp

    @cached_property
    def P(self) -> Array:
        """The (S, A, S) kernel. A sparse model builds it on first use, as a read-only copy."""
        P = dense(self.csr).reshape(*self.r.shape, -1)
        P.flags.writeable = False
        return P

    @property
    def rows(self) -> Array:
        """The kernel as an (S·A, S) matrix, dense or CSR."""
        return self.P.reshape(-1, len(self.r)) if self.csr is None else self.csr

    def expected(self, v: Array) -> Array:
        """P @ v: the mean of v at the next state, for each state and action."""
        return self.P @ v if self.csr is None else (self.csr @ v).reshape(self.r.shape)

    def successors(self) -> kernel.Successors:
        """The positive entries of each row s·A + a."""
        return kernel.successors(self.rows)

    def following(self, next_state: Array) -> Self:
        """The MDP that surely moves as this (S, A) draw did."""
        S = len(self.r)
        if self.csr is None:
            hits = (next_state[..., None] == np.arange(S)) * 1.0
            return self.replace(P=fractions(hits) if is_exact(self.P) else hits)
        n = next_state.size
        mdp = self.replace()
        mdp._store(type(self.csr)((np.ones(n), next_state.flatten(), np.arange(n + 1)), (n, S)))
        return mdp

    def under(self, policy: Array) -> Self:
        """The MDP with one action in each state, the policy's."""
        rows = np.arange(0, self.r.size, self.r.shape[1]) + policy
        mdp = self.unchecked(None, self.r.take(rows)[:, None], self.gamma)
        mdp._store(self.rows[rows])
        return mdp

    def exact(self) -> Self:
        """This MDP in Fractions: floats are their shortest decimals, and rows sum to exactly 1."""
        indptr, columns, p = self.successors()
        p, counts = fractions(p), np.diff(indptr)
        p /= np.repeat(np.add.reduceat(p, indptr[:-1]), counts)
        shape = (*self.r.shape, len(self.r))
        require_dense_fits("P", shape)
        rows = np.full((self.r.size, len(self.r)), Fraction(0))
        rows[np.repeat(np.arange(self.r.size), counts), columns] = p
        return self.replace(P=rows.reshape(shape), r=fractions(self.r), gamma=fraction(self.gamma))

    def floats(self) -> Self:
        """This MDP in floats."""
        if not is_exact(self.r):
            return self
        mdp = self.replace(r=self.r.astype(float), gamma=float(self.gamma))
        mdp._store(self.rows.astype(float))
        return mdp

    def greedy(self, q: Array) -> Array:
        """The first best available action in each state."""
        return (q if self.available is None else np.where(self.available, q, -np.inf)).argmax(-1)

    def place(self, s: int, a: int) -> str:
        """An entry as messages name it: "state low, action wait"."""
        return f"state {label(self.states, s)}, action {label(self.actions, a)}"

    def __getstate__(self) -> dict[str, Any]:
        return {key: x for key, x in self.__dict__.items() if key != "P" or self.csr is None}

    def __repr__(self) -> str:
        S, A = self.r.shape
        notes = f", notes={self.notes}" if self.notes else ""
        return f"MDP(S={S}, A={A}, gamma={self.gamma}{notes})"

    def _row_name(self, row: int, A: int) -> str:
        s, a = divmod(int(row), A)
        if self.available is not None and not self.available[s, a]:
            a = int(self.available[s].argmax())
        return f"P[{s}, {a}] ({self.place(s, a)})"

    def _store(self, rows: Array) -> None:
        rows = kernel.stored(rows)
        if is_sparse(rows):
            self.csr = rows
            self.__dict__.pop("P", None)
        else:
            self.csr, self.P = None, rows.reshape(*self.r.shape, -1)


def names(what: str, given: Iterable[object] | None, count: int) -> Names:
    """Distinct names for the states or the actions."""
    if given is None:
        return None
    if isinstance(given, set | frozenset):
        raise InvalidInput(f"{what} must be a list: a set does not say which name comes first.")
    texts = tuple(map(str, given)) if isinstance(given, Iterable) else ()
    if len(texts) != count or len(set(texts)) != count:
        raise InvalidInput(f"{what} must be {count} distinct names; there are {len(set(texts))}.")
    return texts


def label(names: Names, index: int) -> str:
    return str(index) if names is None else names[index]


def stand_ins(available: Array) -> Array:
    """For each row s·A + a, the row that is played: itself, or the state's first available one."""
    S, A = available.shape
    action = np.where(available, np.arange(A), available.argmax(axis=1)[:, None])
    return (np.arange(S)[:, None] * A + action).ravel()


def availability(available: Any, shape: tuple[int, int], states: Names) -> Array | None:
    """The checked mask, or None if every action is available."""
    mask = flags("available", available)
    if mask.shape != shape:
        raise InvalidInput(f"available must have r's shape {shape}, not {mask.shape}.")
    stuck = np.flatnonzero(~mask.any(axis=1))
    if stuck.size:
        raise InvalidInput(f"State {label(states, stuck[0])} has no available action.")
    return None if mask.all() else mask


def require_pairs_fit(S: int, A: int) -> None:
    if S * A > MAX_PAIRS:
        raise InvalidInput(f"{S:,} states by {A:,} actions pass the limit of {MAX_PAIRS:,} pairs.")


def kernel_rows(P: Any, r: Any) -> tuple[Array, Array]:
    """P as an (S·A, S) matrix, and r to match. A dense matrix may be a view of P; CSR never is."""
    r = numbers("r", r)
    if r.ndim != 2 or not r.size:
        raise InvalidInput(f"r must have shape (S, A) with S, A ≥ 1, not {r.shape}.")
    S, A = r.shape
    require_pairs_fit(S, A)
    if not is_sparse(P):
        P = numbers("P", P, fresh=False)
        if P.shape != (S, A, S):
            other = " For the order (A, S, S) use from_mdptoolbox." if P.shape == (A, S, S) else ""
            raise InvalidInput(
                f"P must have shape (S, A, S) = {(S, A, S)} to match r, not {P.shape}.{other}"
            )
        return P.reshape(S * A, S), r
    if P.shape not in ((S * A, S), (S, A, S)) or P.dtype.kind not in "biuf":
        raise InvalidInput(
            f"A sparse P must be real, with shape (S·A, S) = {(S * A, S)} to match r; "
            f"it is {P.dtype} with shape {P.shape}."
        )
    rows = csr_array(P.reshape((S * A, S)), dtype=float, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows, r


def checked_discount(gamma: Any) -> Any:
    """γ as one of Python's numbers. NumPy's 0.99, in any precision, means 0.99."""
    if isinstance(gamma, np.ndarray | np.floating) and not gamma.ndim and gamma.dtype.kind == "f":
        gamma = float(str(gamma))
    if not isinstance(gamma, Real) or not 0 <= float(gamma) < 1:
        raise InvalidInput(f"gamma must be a number with 0 ≤ gamma < 1, not {gamma!r}.")
    return gamma
