"""Makes a counterexample small and round, one change at a time, while it still refutes."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vrcheck.falsify.case import Case, chance
from vrcheck.falsify.floats import largest
from vrcheck.inputs.domain import DRAW, Domain
from vrcheck.trace.graph import KERNEL

SIMPLE = (0.0, 1.0, 0.5, -1.0, 2.0, -2.0, 3.0, 0.25, 0.75, 4.0, -3.0, 5.0, 10.0, 0.1, 0.9, 0.99)
FEW_ENTRIES = 32
ATTEMPTS = 900


def rank(x: float) -> tuple[int, float]:
    """Simpler numbers come first."""
    if x in SIMPLE:
        return 0, SIMPLE.index(x)
    digits = len(f"{abs(x):.15e}".partition("e")[0].rstrip("0"))
    return digits, abs(math.log(abs(x))) + (x < 0) / 2


def to_digits(x: Any, digits: int) -> Any:
    return np.vectorize(lambda entry: float(f"{entry:.{digits}g}"))(x)[()]


class Shrinker:
    """Keeps only the inputs in `used`. A smaller case that needs another is passed over."""

    def __init__(
        self, case: Case, domain: Domain, refutes: Callable[[Case], bool], used: set[str]
    ) -> None:
        self.case = Case(
            {name: case[name] for name in case if name in {*used, "S", "A"}}, case.seed
        )
        self.domain, self.refutes = domain, refutes
        self.attempts = 0

    def run(self) -> Case:
        for _ in range(4):
            before = self.case
            for sort in "SA":
                self.fewer(sort)
            self.rescale()
            for name in list(self.case):
                if name not in ("S", "A"):
                    self.simplify(name)
            if self.case is before:
                break
        return self.case

    def attempt(self, changes: dict[str, Any]) -> bool:
        if all(np.array_equal(x, self.case[name]) for name, x in changes.items()):
            return False
        case = self.case.but(changes)
        for name in case.keys() - {*self.domain, "S", "A"}:  # a draw must stay possible
            case[name] = np.where(
                chance(case["P"], case[name]) > 0, case[name], case["P"].argmax(2)
            )
        self.attempts += 1 + case.entries // 5000
        if self.attempts > ATTEMPTS or not case.fits(self.domain) or not self.refutes(case):
            return False
        self.case = case
        return True

    def fewer(self, sort: str) -> None:
        """Drop blocks of states or actions, halving the block when none can go."""
        block = self.case[sort] // 2
        while block:
            n = self.case[sort]
            starts = list(range(0, n, block))[::-1] if block < n else []
            starts = starts if len(starts) <= 8 else [*starts[:3], *starts[-2:]]
            kept = (np.delete(np.arange(n), slice(start, start + block)) for start in starts)
            if not any(self.attempt(self.keeping(sort, each)) for each in kept):
                block //= 2

    def keeping(self, sort: str, kept: Any) -> dict[str, Any]:
        """What pointed at a dropped state or action now points at the first."""
        renamed = np.zeros(self.case[sort], int)
        renamed[kept] = np.arange(len(kept))
        changes: dict[str, Any] = {sort: len(kept)}
        for name in self.case.keys() - {"S", "A"}:
            wanted, x = self.domain.get(name, DRAW), self.case[name]
            for axis in (n for n, each in enumerate(wanted.axes) if each == sort):
                x = x.take(kept, axis)
            if wanted.axes == KERNEL and sort == "S":
                x[..., 0] += np.delete(self.case[name][kept], kept, axis=2).sum(axis=2)
            if wanted.dtype == sort:
                x = renamed[x] if wanted.axes else int(renamed[x])
            changes[name] = x
        return changes

    def rescale(self) -> None:
        """Changes to all the tables at once, which keep their order and their ties."""
        names = self.case.tables(self.domain)

        def change_all(change: Callable[[Any], Any]) -> bool:
            made = {name: change(self.case[name]) for name in names}
            return self.attempt({name: x if np.ndim(x) else float(x) for name, x in made.items()})

        def size() -> float:
            return float(max((largest(self.case[name]) for name in names), default=0))

        if size() and not 1 <= size() <= 10:
            power = math.floor(math.log10(size()))
            while power and not change_all(lambda x, power=power: to_digits(x / 10.0**power, 15)):  # type: ignore[misc]
                power = int(power / 2)
        if "q" in names and self.case["q"].size > 1:
            floor = self.case["q"].flat[0]
            if np.ptp(self.case["q"]) < abs(floor) / 100:  # a common offset hides the rest
                self.attempt({n: self.case[n] - floor for n in names if n not in ("r", "c")})
        if size() and self.case.entries < 5000:
            first = -math.floor(math.log10(size()))
            for places in range(first, first + 14):
                if all(np.all(np.round(self.case[n], places) == self.case[n]) for n in names):
                    break
                if change_all(lambda x, places=places: to_digits(np.round(x, places), 15) + 0.0):  # type: ignore[misc]
                    break

    def simplify(self, name: str) -> None:
        wanted, x = self.domain.get(name, DRAW), self.case[name]
        if wanted.dtype in ("S", "A"):
            self.attempt({name: x * 0})
        elif wanted.dtype == "int":
            self.smallest(name, int(max(wanted.low, min(x, 0))))
        elif wanted.axes == KERNEL:
            self.simplify_kernel(name)
        elif not wanted.axes:
            any(self.attempt({name: y}) for y in simpler(x, wanted.low, wanted.high))
        elif x.any() and not self.attempt({name: np.zeros(x.shape)}):
            if name != "q" and "q" in self.case and self.attempt({name: self.case["q"]}):
                return
            for entry in np.ndindex(x.shape) if x.size <= FEW_ENTRIES else ():
                any(
                    self.set_entry(name, entry, y)
                    for y in simpler(x[entry], wanted.low, wanted.high)
                )

    def set_entry(self, name: str, entry: tuple[int, ...], value: Any) -> bool:
        """Tables that agree at this entry change together, if it cannot change alone."""
        old = self.case[name][entry]
        twins = [
            other
            for other in self.case.tables(self.domain)
            if np.shape(self.case[other]) == self.case[name].shape
            and np.all(self.case[other][entry] == old)
        ]
        for names in [[name], twins][: 1 + (len(twins) > 1)]:
            changes = {each: self.case[each].copy() for each in names}
            for table in changes.values():
                table[entry] = value
            if self.attempt(changes):
                return True
        return False

    def smallest(self, name: str, low: int) -> None:
        if self.attempt({name: low}):
            return
        while self.case[name] - low > 1:
            middle = (low + self.case[name]) // 2
            if not self.attempt({name: middle}):
                low = middle

    def simplify_kernel(self, name: str) -> None:
        P = self.case[name]
        S, A = self.case.shape
        stay = np.broadcast_to(np.eye(S)[:, None], P.shape).copy()
        if any(
            np.array_equal(P, K) or self.attempt({name: K}) for K in (stay, np.full(P.shape, 1 / S))
        ):
            return
        if S * A > FEW_ENTRIES:
            self.attempt({name: np.eye(S)[P.argmax(axis=2)]})
            return
        for entry in np.ndindex(S, A):
            for row in simpler_rows(P[entry]):
                if np.array_equal(row, P[entry]) or self.set_entry(name, entry, row):
                    break


def simpler(x: float, *ends: float) -> Iterator[float]:
    powers = [math.copysign(10.0 ** f(math.log10(abs(x))), x) for f in (math.floor, math.ceil) if x]
    near_one = [1 - 10.0**-n for n in range(3, 10) if 0.99 < x < 1]
    shorter = [float(to_digits(x, digits)) for digits in (1, 2, 3, 4, 6, 9, 12)]
    candidates = {
        *SIMPLE,
        *powers,
        *near_one,
        *shorter,
        *(float(e) for e in ends if math.isfinite(e)),
    }
    return iter(sorted((y for y in candidates if rank(y) < rank(x)), key=rank))


def simpler_rows(row: Any) -> Iterator[Any]:
    yield np.eye(len(row))[row.argmax()]
    yield (row > 0) / (row > 0).sum()
    for rounded in (np.round(row, 1), to_digits(row, 1), to_digits(row, 3)):
        rounded[row.argmax()] = 0
        rounded[row.argmax()] = to_digits(1 - rounded.sum(), 15)
        yield rounded
