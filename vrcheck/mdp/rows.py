"""Rows of probabilities: checked, normalised, and stored densely or as CSR by their fill."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array, counted, is_exact, is_sparse

ALWAYS_ROUNDING = 1.001e-3  # a sum this close to 1 is taken for rounding, whatever the entries
NEVER_ROUNDING = 0.025
ALWAYS_DENSE = 2**16  # entries; below this CSR saves less than SciPy's import costs
SPARSE_FILL = 1 / 8


class Successors(NamedTuple):
    """CSR without SciPy: row i = s·A + a has the entries from indptr[i] up to indptr[i + 1]."""

    indptr: Array
    indices: Array
    probabilities: Array


def successors(rows: Array) -> Successors:
    """The positive entries of a dense or CSR matrix."""
    if is_sparse(rows):
        return Successors(rows.indptr, rows.indices, rows.data)
    row, column = rows.nonzero()
    return Successors(np.searchsorted(row, np.arange(len(rows) + 1)), column, rows[row, column])


def is_worth_csr(shape: tuple[int, int], nonzero: int) -> bool:
    entries = shape[0] * shape[1]
    return entries > ALWAYS_DENSE and nonzero < SPARSE_FILL * entries


def stored(rows: Array) -> Array:
    """The matrix in the form that multiplies faster. Fractions are always dense."""
    sparse = is_sparse(rows)
    if is_exact(rows) or not is_worth_csr(rows.shape, rows.nnz if sparse else np.sum(rows != 0)):
        return rows.toarray() if sparse else rows
    rows = csr_array(rows)
    if max(rows.nnz, *rows.shape) < 2**31:  # short indices make the products a third faster
        rows.indices = rows.indices.astype(np.int32, copy=False)
        rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows


@np.errstate(over="ignore", invalid="ignore")  # a huge entry is refused through its sum
def normalised(rows: Array, place: Callable[[int], str]) -> tuple[Array, tuple[str, ...]]:
    """Check that each row of a dense or CSR matrix is a distribution, up to rounding.

    Floats and Fractions alike. The matrix is edited in place, and returned with a note if any row
    had to be rescaled. `place(i)` names row i in messages.
    """
    _require_nonnegative(rows, place)
    sums = rows.sum(axis=1)
    off = abs(sums - 1)
    wrong = np.flatnonzero(off > (0 if is_exact(rows) else 8 * EPS))
    if not wrong.size:
        return rows, ()
    suspects = np.flatnonzero(off > ALWAYS_ROUNDING)
    refused = suspects[off[suspects] >= _rounding(rows[suspects])]
    if refused.size:
        total = sums[refused[0]] if is_exact(rows) else f"{sums[refused[0]]:.6g}"
        raise InvalidInput(f"{place(refused[0])} sums to {total}, not 1.")
    if is_sparse(rows):
        rows.data /= np.repeat(sums, np.diff(rows.indptr))
    else:
        rows[wrong] /= sums[wrong, None]
    worst = int(off.argmax())
    return rows, (
        f"Normalised {counted(wrong.size, 'row')} of probabilities with a sum off 1 by rounding. "
        f"{place(worst)} was furthest off, by {float(off[worst]):.2g}.",
    )


def _require_nonnegative(rows: Array, place: Callable[[int], str]) -> None:
    entries = rows.data if is_sparse(rows) else rows
    if not is_exact(rows):
        entries[(entries < 0) & (entries > -8 * EPS)] = 0  # what 1 − 0.9 − 0.1 leaves behind
    bad = np.flatnonzero(~(entries >= 0))
    if bad.size:
        first = bad[0]
        starts = rows.indptr if is_sparse(rows) else np.arange(len(rows)) * rows.shape[1]
        row = int(np.searchsorted(starts, first, side="right")) - 1
        raise InvalidInput(f"{place(row)} holds {entries.flat[first]}, which is no probability.")


def _rounding(rows: Array) -> Array:
    """How far from 1 each row could sum, had it been rounded to the decimals that it shows."""
    indptr, _, p = successors(rows)
    p, counts = p.astype(float), np.diff(indptr)
    row = np.repeat(np.arange(len(counts)), counts)
    slack = np.zeros(len(counts))
    for decimals in (5, 4, 3, 2):
        longer = np.bincount(row, abs(p - p.round(decimals)) > 1e-7, len(counts))
        slack = np.where(longer == 0, 0.499 * counts / 10**decimals, slack)
    return np.minimum(slack, NEVER_ROUNDING)
