"""Matrix samples as vector code: the successors that `Sampler.pick` finds from the same words.

No way of finding them branches or uses the processor's gathers, which are slow. With very few
successors a table is read at all of them and blended. With more, every cut is compared and each
lane reads its own value. With many, the cuts are searched in two levels.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from llvmlite import ir

from vrcheck.mdp.arrays import Array
from vrcheck.simulate.lanes import I32, I64, Builder, Value
from vrcheck.simulate.memory import Index, aligned
from vrcheck.simulate.sampling import Sampler

SCAN = 48  # successors, up to which every cut may be compared
PAGE = 8  # cuts in a cache line
AHEAD = 8  # entries between finding a successor and using it, so that the two overlap
RING = 2 * AHEAD


@dataclass(frozen=True)
class Shape:
    """What a kernel knows of the MDP."""

    S: int
    A: int
    width: int  # the most successors of an entry
    typical: int  # and about how many in the mean
    bit: int  # the sampler's

    @property
    def blends(self) -> bool:
        """Reading at every successor pays for longer while the values stay in the fastest cache."""
        return self.width <= (6 if self.S <= 256 else 3)

    @property
    def scans(self) -> bool:
        """Rows are then padded to one length, which must not be far more than most of them need."""
        return self.width <= min(SCAN, 2 * self.typical + PAGE)

    def sizes(self, axes: Sequence[str | int]) -> tuple[int, ...]:
        return tuple({"S": self.S, "A": self.A}[axis] for axis in axes if isinstance(axis, str))


class Draw:
    """One of a step's matrix samples, from an SFC64 generator in each lane."""

    def __init__(self, b: Builder, shape: Shape, saved: Value, ring: Value) -> None:
        self.b, self.shape, self.saved, self.ring = b, shape, saved, ring
        self.state = [b.variable(b.get(saved, b.words, I64(n))) for n in range(4)]

    def save(self) -> None:
        for n, slot in enumerate(self.state):
            self.b.put(self.saved, I64(n), self.b.load(slot))

    def begin(self) -> None:
        """Before the first entry of a step."""
        if not self.shape.blends:
            with self.b.loop(0, min(AHEAD, self.shape.S * self.shape.A)) as entry:
                self._find(entry)

    def successor(self, entry: Value) -> Index:
        """Entries must come in order, each once."""
        b, shape = self.b, self.shape
        if shape.blends:
            word, cuts = self._word(), self._padded_row("cuts", I64, entry)
            hits = [b.icmp_unsigned(">", word, b.splat(cut)) for cut in cuts]
            states = [b.zext(state, I64) for state in self._padded_row("choices", I32, entry)]
            return Index(self._scan(word, cuts), choices=list(zip(hits, states, strict=True)))
        later = b.add(entry, I64(AHEAD))
        with b.if_then(b.icmp_signed("<", later, I64(shape.S * shape.A)), likely=True):
            self._find(later)
        slot = b.and_(entry, I64(RING - 1))
        each = [b.get(self.ring, I64, b.flat(slot, b.lanes, I64(n))) for n in range(b.lanes)]
        return Index(b.get(self.ring, b.words, slot), each=each)

    def _find(self, entry: Value) -> None:
        b, slot, word = self.b, self.b.and_(entry, I64(RING - 1)), self._word()
        if self.shape.scans:
            found, unclear = self._glance(word, self._padded_row("keys", I32, entry))
            b.put(self.ring, slot, found)
            with b.if_then(unclear, likely=False):
                b.put(self.ring, slot, self._scan(word, self._padded_row("cuts", I64, entry)))
        else:
            self._search(word, entry, b.at(self.ring, b.words, slot))

    def _word(self) -> Value:
        b = self.b
        x, y, z, count = map(b.load, self.state)
        word = b.add(b.add(x, count), y)
        rotated = b.or_(b.shl(z, b.word(24)), b.lshr(z, b.word(40)))
        b.store(b.xor(y, b.lshr(y, b.word(11))), self.state[0])
        b.store(b.add(z, b.shl(z, b.word(3))), self.state[1])
        b.store(b.add(rotated, word), self.state[2])
        b.store(b.add(count, b.word(1)), self.state[3])
        return b.or_(word, b.word(self.shape.bit))

    def _padded_row(self, name: str, element: ir.Type, entry: Value) -> list[Value]:
        b, width = self.b, self.shape.width
        return [b.get(b.given[name], element, b.flat(entry, width, I64(n))) for n in range(width)]

    def _scan(self, word: Value, cuts: Sequence[Value]) -> Value:
        b = self.b
        return b.and_(b.sub(word, self._least_gap(word, cuts)), b.word(self.shape.bit - 1))

    def _glance(self, word: Value, keys: Sequence[Value]) -> tuple[Value, Value]:
        """A scan of the upper halves, and whether any lane is too near a cut for them to tell.

        Without AVX-512, only numbers of 32 bits have an instruction for their minimum.
        """
        b, low = self.b, self.b.splat(I32(self.shape.bit - 1))
        half = b.or_(b.trunc(b.lshr(word, b.word(32)), low.type), low)
        gap = self._least_gap(half, keys)
        near = b.bitcast(b.icmp_unsigned("<=", gap, low), ir.IntType(b.lanes))
        found = b.zext(b.and_(b.sub(half, gap), low), b.words)
        return found, b.icmp_unsigned("!=", near, near.type(0))

    def _least_gap(self, word: Value, cuts: Sequence[Value]) -> Value:
        """It is to the nearest cut below the word, as those above it wrap around."""
        b = self.b
        gaps = [b.sub(word, b.splat(cut)) for cut in cuts]
        while len(gaps) > 1:
            x, y, *gaps = gaps
            gaps.append(b.select(b.icmp_unsigned("<", x, y), x, y))
        return gaps[0]

    def _search(self, word: Value, entry: Value, slot: Value) -> None:
        """All lanes scan the heads of the row's pages; then each compares one page as a vector."""
        b, cuts, (first, stop) = self.b, self.b.given["cuts"], _row(self.b, "pages", entry)
        pages = b.variable(b.splat(first))
        with b.loop(b.add(first, I64(1)), stop, self.shape.typical / PAGE) as n:
            hit = b.icmp_unsigned(">", word, b.splat(b.get(b.given["heads"], I64, n)))
            b.store(b.add(b.load(pages), b.zext(hit, b.words)), pages)
        for lane in range(b.lanes):
            page = b.extract_element(b.load(pages), I32(lane))
            own = b.shuffled(word, word, [lane] * PAGE)
            hits = b.icmp_unsigned(">", own, b.get(cuts, own.type, page))
            passed = b.ctpop(b.lshr(b.zext(b.bitcast(hits, ir.IntType(PAGE)), I64), I64(1)))
            cut = b.get(cuts, I64, b.flat(page, PAGE, passed))
            b.put(slot, I64(lane), b.and_(cut, I64(self.shape.bit - 1)))


@contextmanager
def successors(b: Builder, shape: Shape, entry: Value) -> Iterator[tuple[Index, Value]]:
    """Loop over an entry's successors and their places among the kernel's positive entries."""
    with b.loop(*_row(b, "starts", entry), shape.typical) as place:
        yield Index.same(b, b.zext(b.get(b.given["successors"], I32, place), I64)), place


def tables(sampler: Sampler, shape: Shape) -> dict[str, Array]:
    """The arrays that a draw reads."""
    if shape.scans:
        at = _padded(sampler, np.full_like(sampler.lengths, sampler.width))
        cuts, choices = sampler.cuts[at], sampler.successors[at]
        if shape.blends:
            return {"cuts": cuts, "choices": choices}
        halves = (cuts >> 32).astype(np.int32)
        return {"cuts": cuts, "keys": halves & -shape.bit | choices}
    pages = -(-sampler.lengths // PAGE)
    cuts = aligned(pages.sum() * PAGE).view(np.uint64)
    cuts[:] = sampler.cuts[_padded(sampler, pages * PAGE)]
    return {"cuts": cuts, "heads": cuts[::PAGE].copy(), "pages": np.append(0, pages.cumsum())}


def _padded(sampler: Sampler, lengths: Array) -> Array | slice:
    """The places that fill rows of these lengths; each repeats its last."""
    if np.array_equal(lengths, sampler.lengths):
        return slice(None)
    places = np.repeat(sampler.starts[:-1] - (lengths.cumsum() - lengths), lengths)
    places += np.arange(len(places))
    return np.minimum(places, np.repeat(sampler.starts[1:] - 1, lengths), out=places)


def _row(b: Builder, starts: str, entry: Value) -> tuple[Value, Value]:
    return b.get(b.given[starts], I64, entry), b.get(b.given[starts], I64, b.add(entry, I64(1)))
