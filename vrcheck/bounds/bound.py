"""A bound: under its hypotheses a quantity is at most a limit, but for a failure probability."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy

from vrcheck.bounds import printing, rounding
from vrcheck.bounds.notation import Condition, Expr, Quantity, instance, meaning, quantities
from vrcheck.claims.claim import Check, Claim, Holds
from vrcheck.errors import InvalidInput


@dataclass(frozen=True, eq=False)
class Bound:
    """Values are given by the names of the quantities. One that has a meaning may be left out."""

    id: str
    quantity: Expr
    limit: Expr
    hypotheses: Sequence[Condition] = ()
    failure: Expr = 0  # the probability with which it may fail
    source: str = ""
    constants: Mapping[Quantity, Expr] = field(default_factory=dict)  # their stated values
    sign: str = "<="  # or "=="
    about: str = ""  # in words, what it is about
    takes: Sequence[Quantity] = ()  # further quantities, taken to exist as they are defined
    jointly: Quantity | None = None  # one event covers every value of this index

    def __call__(self, **values: Any) -> float:
        """The limit, rounded up. Every hypothesis that the values decide must hold."""
        self.require(**values)
        return rounding.upper(self.limit, self._with_constants(values))

    def enclose(self, **values: Any) -> tuple[Fraction, Fraction]:
        """Two rationals with the limit between them, whatever the hypotheses say."""
        return rounding.enclose(self.limit, self._with_constants(values))

    def exact(self, **values: Any) -> Any:
        """A limit without roots or logarithms, in the arithmetic of the values themselves."""
        return rounding.evaluate(self.limit, self._with_constants(values))

    def probability(self, **values: Any) -> float:
        """The failure probability, rounded up."""
        return rounding.upper(self.failure, self._with_constants(values))

    def unmet(self, **values: Any) -> list[str]:
        """The hypotheses that these values decide, and break."""
        values = self._with_constants(values)
        outside = list(outside_domain(self.everything, values))
        return outside or list(_broken(self.hypotheses, values))

    def require(self, **values: Any) -> None:
        if unmet := self.unmet(**values):
            raise InvalidInput(f"{self.id} needs {unmet[0]}")

    def claim(self, *checks: Check | Holds, **options: Any) -> Claim:
        return Claim(self.id, checks, self.text, self.source, **options)

    @property
    def relation(self) -> Condition:
        return sympy.Rel(self.quantity, self.limit, self.sign, evaluate=False)

    @property
    def everything(self) -> list[Quantity]:
        """The quantities that it mentions, and those that they are defined by."""
        return quantities(self.relation, self.failure, *self.hypotheses, *self.takes, deep=True)

    @property
    def inputs(self) -> list[str]:
        """The names that the limit needs values for."""
        return sorted(_open(sympy.sympify(self.limit)) - {each.name for each in self.constants})

    @property
    def text(self) -> str:
        said = printing.text(self.relation)
        if self.jointly is not None:
            said += f" for all {printing.text(self.jointly)} at once"
        if self.failure != 0:
            said += f" with probability ≥ {printing.text(1 - self.failure)}"
        if self.hypotheses:
            said += f", if {' and '.join(map(printing.text, self.hypotheses))}"
        if self.constants:
            pairs = (printing.text(sympy.Eq(*pair)) for pair in self.constants.items())
            said += f" ({', '.join(pairs)})"
        return f"{self.about}: {said}" if self.about else said

    @property
    def latex(self) -> str:
        said = printing.latex(self.relation)
        if self.failure != 0:
            said += rf"\quad\text{{with probability}}\ \ge {printing.latex(1 - self.failure)}"
        return said

    def _with_constants(self, values: rounding.Values) -> dict[str, Any]:
        known = {each.name for each in self.everything}
        stated = {each.name: rounding.evaluate(value, {}) for each, value in self.constants.items()}
        return stated | {name: value for name, value in values.items() if name in known}


def outside_domain(named: Sequence[Quantity], values: rounding.Values) -> Iterator[str]:
    """What the values break of the definitions of these quantities."""
    for each in named:
        if each.name in values and not each.definition.of:
            value = rounding.rational(each.name, values[each.name])
            if each.definition.integer and value.denominator != 1:
                yield f"a whole number for {each.name}, not {values[each.name]}"
            yield from _broken([instance(c, each) for c in each.definition.such_that], values)


def _broken(conditions: Sequence[Condition], values: rounding.Values) -> Iterator[str]:
    for condition in conditions:
        try:
            if not rounding.holds(condition, values):
                sides = [side for side in condition.args if not side.is_Rational]
                got = (f"{printing.text(s)} = {rounding.upper(s, values):.6g}" for s in sides)
                yield f"{printing.text(condition)}, but {' and '.join(got)}"
        except rounding.Undetermined:
            continue  # about the MDP or the run, not about these numbers


def _open(expr: Expr) -> set[str]:
    """The names that evaluation asks for."""
    means = meaning(expr)
    if means is not None and not any(each.definition.table for each in quantities(means)):
        return _open(means)
    if isinstance(expr, Quantity):
        return {expr.name}
    return set().union(*map(_open, expr.args))
