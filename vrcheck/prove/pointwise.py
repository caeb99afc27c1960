"""Which facts to try about indicators, products and functions of single entries."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vrcheck.prove.rules import Instance, of_axiom
from vrcheck.prove.terms import INDICATORS, Monomial, poly

if TYPE_CHECKING:
    from vrcheck.prove.instances import Instances


def pointwise(instances: Instances) -> Iterator[Instance]:
    for m in dict.fromkeys(m for m, _ in instances.wishes):
        if instances.first_time(m):
            yield from about(m)


def about(m: Monomial) -> Iterator[Instance]:
    for x, n in m:
        rest = poly(tuple(factor for factor in m if factor[0] is not x))
        if x.op in INDICATORS:
            yield from (of_axiom("square", poly(x)), of_axiom("square", 1 - poly(x)))
            yield of_axiom("whole_gap", poly(x))
            if x.op == "step":
                yield from (of_axiom("step_on", *x.args), of_axiom("step_off", *x.args))
            for zero in (poly(x), poly(x) - 1) if len(m) > 1 else ():
                yield from (of_axiom("zero_product", zero, side) for side in (rest, -rest))
            return
