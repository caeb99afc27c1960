"""The generative model: matrix samples one at a time, and the frequencies in N of them at once."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from vrcheck.algorithms.estimators import Empirical
from vrcheck.algorithms.learning import EXACT
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, is_exact, require_finite, whole
from vrcheck.mdp.model import MDP
from vrcheck.simulate import streams

MAX_SAMPLES = 10**13  # NumPy's multinomial is silently wrong for rare successors at 1e15
GROUP = 2048  # positive entries of P that one recentring generator serves, at least
PIECE = 2**18  # positive entries handled at once, which bounds the temporary arrays


class Sampler:
    """A kernel's positive entries, checked. Row s·A + a has those from `starts[row]` to the next.

    A 64-bit word selects the last entry of its row whose cut it exceeds. A cut is 2⁶⁴ times the
    probability of the entries before it, with the successor in the bits below `bit`. That bit is
    set in words and clear in cuts, so that there are no ties and every word exceeds the first cut.
    """

    def __init__(self, mdp: MDP) -> None:
        if not isinstance(mdp, MDP):
            raise InvalidInput(f"mdp must be a discounted vr.MDP, not {type(mdp).__name__}.")
        self.mdp, r = mdp, mdp.r
        given = mdp.P.shape if mdp.csr is None else mdp.csr.shape
        if r.ndim != 2 or not r.size or given not in ((*r.shape, len(r)), (r.size, len(r))):
            raise InvalidInput(f"The shapes of mdp.P, {given}, and mdp.r, {r.shape}, do not match.")
        require_finite("mdp.r", r)
        starts, successors, self.weights = mdp.successors()
        self.starts, self.successors = starts.astype(np.int64), successors.astype(np.int32)
        self.probabilities = np.ascontiguousarray(self.weights, float)
        self.lengths = np.diff(self.starts)
        self._check()
        self.width = int(self.lengths.max())
        # A call to NumPy costs more than a small model's multinomials, so replications share calls.
        self.group = max(1, GROUP // len(self.successors))
        self._pieces = list(_pieces(self.lengths))
        self.bit = 1 << (len(mdp.r) - 1).bit_length()
        self.cuts = self.successors.astype(np.uint64)
        for at in self.rows():
            below = self.probabilities[at[:, :-1]].cumsum(axis=1)
            scaled = (np.minimum(below, np.nextafter(1, 0)) * 2.0**64).astype(np.uint64)
            self.cuts[at[:, 1:]] |= scaled & ~np.uint64(2 * self.bit - 1)

    def pick(self, words: Array) -> Array:
        """The matrix samples that (..., S·A) words select, by bisection."""
        at, last = np.broadcast_to(self.starts[:-1], words.shape), self.starts[1:] - 1
        words = words | np.uint64(self.bit)
        for level in reversed(range((self.width - 1).bit_length())):
            probe = np.minimum(at + (1 << level), last)
            at = np.where(self.cuts[probe] < words, probe, at)
        return self.successors[at].astype(np.intp).reshape(*words.shape[:-1], *self.mdp.r.shape)

    def samples(self, bits: np.random.BitGenerator) -> Iterator[Array]:
        """Matrix samples without end."""
        entries = self.mdp.r.size
        while True:
            yield from self.pick(bits.random_raw((max(1, 512 // entries), entries)))

    def frequencies(self, n: int, rng: np.random.Generator, size: int = 1) -> Array:
        """`size` times, the share of n matrix samples that each entry got: a multinomial a row."""
        n = sample_size(n)
        counts = np.empty((size, len(self.successors)))
        for at in self.rows():
            p = self.probabilities[at]
            counts[:, at] = rng.multinomial(n, p / p.sum(axis=1, keepdims=True), (size, len(at)))
        if is_exact(self.weights):
            return counts.astype(np.int64).astype(object) * Fraction(1, n)
        return np.divide(counts, n, out=counts)

    def recentering(self, n: Any, seed: int, epoch: int, replications: range) -> Iterator[Array]:
        """The frequencies of these replications in this epoch, a group of them at a time."""
        size = self.group
        for start in range(replications.start // size * size, replications.stop, size):
            if n == EXACT:
                group = np.broadcast_to(self.weights, (size, len(self.weights)))
            else:
                group = self.frequencies(n, streams.recentering(seed, epoch, start // size), size)
            yield group[max(0, replications.start - start) : replications.stop - start]

    def expected(self, weights: Array, v: Array) -> Array:
        """(R, S, A) means at the next state, for R kernels' entries and R vectors of values."""
        terms = v[:, self.successors]
        terms *= weights
        return np.add.reduceat(terms, self.starts[:-1], axis=1).reshape(-1, *self.mdp.r.shape)

    def model(self, weights: Array) -> MDP:
        """The MDP with these in place of the kernel's positive entries."""
        mdp = self.mdp
        if mdp.csr is None:
            rows = np.full(mdp.rows.shape, 0 * weights[0])
            rows[np.repeat(np.arange(mdp.r.size), self.lengths), self.successors] = weights
            return mdp.replace(P=rows.reshape(mdp.P.shape))
        rows = type(mdp.csr)((weights, self.successors, self.starts), mdp.csr.shape)
        return MDP(rows, mdp.r, mdp.gamma, states=mdp.states, actions=mdp.actions)

    def rows(self) -> Iterator[Array]:
        """The positions of every row's entries, as matrices."""
        for rows, length in self._pieces:
            yield self.starts[rows, None] + np.arange(length)

    def _check(self) -> None:
        """A model may have been edited since it was made, and the kernel checks no bounds."""
        r, p = self.mdp.r, self.probabilities
        wrong = self.lengths < 1
        if not wrong.any():
            first = self.starts[:-1]
            sound = (p >= 0) & (self.successors >= 0) & (self.successors < len(r))
            wrong = ~np.logical_and.reduceat(sound, first)
            wrong |= ~(abs(np.add.reduceat(p, first) - 1) < 1e-9)
        if wrong.any():
            place = self.mdp.place(*divmod(int(wrong.argmax()), r.shape[1]))
            raise InvalidInput(f"mdp.P at {place} is not a probability distribution.")


def sample_size(n: Any) -> int:
    size = whole("The number of samples to average", n)
    if size > MAX_SAMPLES:
        raise InvalidInput(
            f"Cannot average {size:,} samples: past 1e13 NumPy's multinomial is inexact."
        )
    return size


def generative(mdp: MDP, rng: Any = None) -> Empirical:
    """A function of n that gives the MDP of n fresh matrix samples, at a cost independent of n."""
    sampler, generator = Sampler(mdp), np.random.default_rng(rng)
    return lambda n: sampler.model(sampler.frequencies(n, generator)[0])


def frequencies_of(mdp: MDP, n: int, replications: int, rng: Any = 0) -> Iterator[MDP]:
    """The MDP of n matrix samples for each replication: those that recentre a run's first epoch."""
    sampler = Sampler(mdp)
    for group in sampler.recentering(n, streams.seed_of(rng), 0, range(replications)):
        yield from map(sampler.model, group)


def matrix_samples(mdp: MDP, size: int, rng: Any = None) -> Array:
    """(size, S, A) successors."""
    words = np.random.default_rng(rng).integers(2**64, size=(size, mdp.r.size), dtype=np.uint64)
    return Sampler(mdp).pick(words)


def _pieces(lengths: Array) -> Iterator[tuple[Array, int]]:
    """The rows, in sets of one length."""
    order = lengths.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        length = int(lengths[rows[0]])
        most = max(1, PIECE // length)
        for start in range(0, len(rows), most):
            yield rows[start : start + most], length
