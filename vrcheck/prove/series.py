"""Whether a series of step sizes converges, by comparison with a geometric or a Bertrand series."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from typing import Any

from vrcheck.inputs.domain import Input
from vrcheck.prove.checker import accepts
from vrcheck.prove.growth import (
    Comparison,
    comparisons,
    depends_on_k,
    seems_to_diverge,
    value,
    with_inputs,
)
from vrcheck.prove.search import prove
from vrcheck.trace.graph import Node, Statement, walk
from vrcheck.trace.symbol import Symbol, apply, lift, symbol

Values = Mapping[str, Any]

WORK = 20_000  # for each comparison that is tried


@dataclass(frozen=True)
class Schedule:
    """A step size, over the whole domain or with its parameters fixed."""

    step: Symbol
    domain: Mapping[str, Input]  # of k, and of the parameters that are not fixed

    @classmethod
    def of(cls, step: Node, domain: Mapping[str, Input]) -> Schedule:
        names = ["k", *(x.value for x in walk([step]) if x.op == "input")]
        return cls(Symbol(step), {name: domain[name] for name in names})

    def fixed(self, values: Values) -> Schedule:
        return Schedule(with_inputs(self.step.node, values), {"k": self.domain["k"]})

    def points(self) -> Iterator[Values]:
        """Some values of the parameters: the middle of their ranges first, and then the ends."""
        names = [name for name in self.domain if name != "k"]
        for values in islice(product(*(landmarks(self.domain[name]) for name in names)), 81):
            yield dict(zip(names, values, strict=True))

    def options(self, exponent: int, diverges: bool) -> list[Comparison]:
        first = int(self.domain["k"].low)
        return list(comparisons(self.step.node, first, next(self.points()), exponent, diverges))

    def statement(self, exponent: int, diverges: bool, comparison: Comparison) -> Statement:
        """Σ k^−p·(1 + ln k)^−b converges just if p > 1, or p = 1 and b > 1."""
        series, k = comparison.series, symbol("k", dtype="int")
        assert not any(map(depends_on_k, series))
        flat, p = apply("equal", series.rate, 0), apply("multiply", series.decay, exponent)
        b = apply("multiply", series.logs, exponent)
        if diverges:
            positive = apply("less", 0, series.scale)
            goals = [flat, p <= 1, b <= 1, positive, series.at(k) <= self.step]
        else:
            geometric = apply("less", series.rate, 0) & (p == 0)
            summable = geometric | (flat & ((p > 1) | ((p >= 1) & (b > 1))))
            goals = [summable, abs(self.step) <= series.at(k)]
        given = [k >= comparison.start]
        for name, wanted in self.domain.items():
            given += wanted.conditions(symbol(name, dtype=wanted.dtype))
        return Statement(tuple(map(lift, given)), tuple(map(lift, goals)))

    def proof(self, exponent: int, diverges: bool) -> Values | None:
        """That the sum of the steps, each to the exponent, diverges; or that it converges."""
        if any(seems_to_diverge(self.step.node, x, exponent) != diverges for x in self.points()):
            return None
        for number, comparison in enumerate(self.options(exponent, diverges)):
            if found := prove(self.statement(exponent, diverges, comparison), WORK):
                return {"comparison": number, "proof": found}
        return None

    def comparison(self, exponent: int, diverges: bool, saved: Values) -> str | None:
        """The comparison in words, if the checker accepts its proof."""
        chosen = self.options(exponent, diverges)[saved["comparison"]]
        if not accepts(self.statement(exponent, diverges, chosen), saved["proof"]):
            return None
        point = next(self.points())
        _, decay, rate, logs = chosen.series
        if rate := value(rate, point):
            shape = f"{math.exp(rate):.9g}^k"
        elif len({value(decay, x) for x in self.points()}) > 1:
            shape = "k^−p, p ≤ 1," if diverges else "k^−p, p > 1/2,"
        else:
            shape = f"k^{-value(decay, point) + 0:g}".replace("-", "−")
        if logs := value(logs, point):
            shape += f"/(1 + ln k)^{logs:g}"
        return (
            f"{'λ_k ≥' if diverges else '|λ_k| ≤'} c·{shape} for some c > 0 and k ≥ {chosen.start}"
        )


def landmarks(wanted: Input) -> list[Fraction]:
    """Numbers in a range. Its ends mean their shortest decimals, as they do in a proof."""
    ends = [Fraction(str(x)) for x in (wanted.low, wanted.high) if abs(x) < math.inf]
    low = ends[0] if wanted.low > -math.inf else min([*ends, Fraction()]) - 4
    high = ends[-1] if wanted.high < math.inf else max([*ends, Fraction()]) + 4
    middle = Fraction((low + high) // 2) if wanted.dtype == "int" else (low + high) / 2
    return [middle, *[low] * (not wanted.open_low), *[high] * (not wanted.open_high)]
