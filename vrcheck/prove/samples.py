"""Points that satisfy some facts, in floats. A search drops any subgoal that fails at one."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vrcheck.prove.algebra import COMPOUND, leaves
from vrcheck.prove.terms import INDICATORS, WHOLE, Atom, Literal, Poly, Sign

Values = NDArray[np.float64]

POINTS, SWEEPS = 96, 30
TOLERANCE = 1e-9  # relative to the sizes of the terms
RESIDUE = 1e-12  # what rounding may leave of 0

FUNCTIONS: Mapping[str, Callable[..., Values]] = {
    "step": lambda x: np.where(abs(x) < TOLERANCE, np.nan, x > 0),
    "larger": np.maximum,
    "inverse": lambda x: 1 / x,
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
}


# Near 0 these are off by more than their own size suggests. From the sizes of their operands:
NOISE: Mapping[str, Callable[..., Values]] = {
    "larger": np.maximum,
    "sqrt": lambda size: 30 * np.sqrt(size),
    "log": np.ones_like,
}


class Samples:
    def __init__(self, facts: Sequence[Literal]) -> None:
        self.rng = np.random.default_rng(0)
        self.chosen: dict[Atom, Values] = {}
        self.computed: dict[Atom, Values] = {}
        self.noise: dict[Atom, Values] = {}
        self.uses = Counter(x for fact in facts for x in leaves(fact.poly))
        with np.errstate(all="ignore"):
            for sweep in range(SWEEPS):
                for fact in facts if sweep else ():
                    self.repair(fact, exactly=Literal(-fact.poly) in facts)
                self.valid = np.ones(POINTS, dtype=bool)
                for fact in facts:
                    self.valid &= self.holds(fact)
                if self.valid.mean() > 0.6:
                    break
            for fact in facts if self else ():
                self.valid &= ~self.blurred(fact)

    def __bool__(self) -> bool:
        return bool(self.valid.any())

    def refute(self, literal: Literal) -> bool:
        with np.errstate(all="ignore"):
            value, size = self.measure(literal.poly)
            fails = value < -TOLERANCE * size - RESIDUE
        if literal.strict and not any(x.op in COMPOUND for x in literal.poly.atoms):
            fails |= value == 0
        return bool((fails & self.valid).any())

    def value(self, p: Poly) -> Values:
        with np.errstate(all="ignore"):
            return self.measure(p)[0]

    def innermost(self, facts: Sequence[Literal]) -> int:
        """The valid point that is furthest from making any of the facts tight."""
        with np.errstate(all="ignore"):
            margins = [np.divide(*self.measure(fact.poly)) for fact in facts]
            sizes = [1 / (1 + abs(np.log(abs(values)))) for values in self.chosen.values()]
            score = np.log(np.clip([*margins, *sizes, self.valid], 1e-12, 1)).sum(axis=0)
        return int(np.argmax(np.where(self.valid, np.nan_to_num(score, nan=-1e6), -np.inf)))

    def measure(self, p: Poly) -> tuple[Values, Values]:
        """The values, and the sums of the sizes of their terms."""
        value, size = np.zeros(POINTS), np.zeros(POINTS)
        for m, c in p:
            term: Any = np.float64(c) if -1e300 < c < 1e300 else np.nan
            spread = abs(term)
            for x, n in m:
                factor = self.of(x) if n == 1 else self.of(x) ** float(n)
                term, spread = term * factor, spread * (abs(factor) + self.noise.get(x, 0))
            value += term
            size += spread
        return value, size

    def of(self, x: Atom) -> Values:
        if x.op in COMPOUND:
            if x not in self.computed:
                operands, sizes = zip(*map(self.measure, x.args), strict=True)
                values = FUNCTIONS[x.op](*operands)
                if x.op in NOISE:
                    self.noise[x] = NOISE[x.op](*sizes)
                lost = ~np.isfinite(values) | ((x.op == "exp") & (values < 1e-100))
                self.computed[x] = np.where(lost, np.nan, values)
            return self.computed[x]
        if x not in self.chosen:
            signs = 1 if x.sign else self.rng.choice([-1, 1], POINTS)
            self.chosen[x] = self.allowed(x, signs * 10 ** self.rng.normal(0, 0.9, POINTS))
        return self.chosen[x]

    def allowed(self, x: Atom, values: Values) -> Values:
        if x.op in WHOLE:
            values = np.floor(values + self.rng.random(POINTS))
            low = [-np.inf, 0, 1][x.sign]
            return np.clip(values, low, 1 if x.op in INDICATORS else np.inf)
        return np.maximum(values, 0) if x.sign else values

    def holds(self, fact: Literal) -> NDArray[np.bool_]:
        value, size = self.measure(fact.poly)
        return (value > 1e-11 * size if fact.strict else value >= -1e-14 * size) & (size < np.inf)

    def blurred(self, fact: Literal) -> NDArray[np.bool_]:
        """Where huge terms cancel, so that the fact may hold by rounding alone."""
        value, size = self.measure(fact.poly)
        return (value < TOLERANCE * size) & (size > 1e3 * np.median(size[self.valid]))

    def repair(self, fact: Literal, exactly: bool) -> None:
        """Where the fact fails, move one unknown by a secant step to its boundary or past it."""
        failing, unknowns = ~self.holds(fact), leaves(fact.poly)
        if not unknowns or not failing.any():
            return
        x = min(unknowns, key=lambda y: self.uses[y] ** 2 * self.rng.exponential())
        start, before = self.chosen[x], self.measure(fact.poly)[0]
        stride = np.where(start == 0, 1, abs(start) / 2)
        self.move(x, start + stride)
        slope = (self.measure(fact.poly)[0] - before) / stride
        root = start - before / slope
        root[abs(root) < RESIDUE * abs(start)] = 0
        slack = np.where(root == 0, 1, abs(root)) * 10 ** self.rng.normal(-0.7, 0.9, POINTS)
        if not fact.strict:
            slack *= self.rng.random(POINTS) < (0 if exactly else 0.7)
        target = root + np.sign(slope) * slack
        lost = ~(abs(target) < 1e120) | ((target <= 0) & (x.sign == Sign.POSITIVE))
        target = np.where(lost, abs(start) * 10 ** self.rng.normal(0, 1, POINTS), target)
        self.move(x, np.where(failing, self.allowed(x, target), start))

    def move(self, x: Atom, values: Values) -> None:
        self.chosen[x] = values
        self.computed.clear()
