"""Laws of a step size λ_k."""

import math
from collections.abc import Iterator
from typing import Any

from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, below


@law(kinds=["stepsize"])
def unit_interval(f: Any, k: int) -> Iterator[Relation]:
    """0 < λ_k ≤ 1."""
    yield below(0, f(k), "0 < λ_k")
    yield at_most(f(k), 1, "λ_k ≤ 1")


@law(kinds=["stepsize"], ranges={"k": (2, math.inf)})
def mgf_recursion(f: Any, k: int) -> Relation:
    """(1 − λ_k)λ_{k−1} ≤ λ_k for k ≥ 2."""
    return at_most((1 - f(k)) * f(k - 1), f(k))
