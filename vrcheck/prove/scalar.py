"""Proofs of inequalities between SymPy expressions, over the reals.

A goal or assumption is a relation, or And, Or, Not or Implies of relations, between expressions in
+ − × ÷, powers, exp, log, Max, Min, Abs, ceiling, floor and Piecewise. Applied functions such as
q(k) are unknowns. So are sums and products, but for their start and their last term. What a symbol
is declared to be (positive, integer) is assumed. Whatever the goal divides by, or takes a root or a
log of, must be shown to allow it.

With `induction=(k, start)` the goal is for every integer k ≥ start, and so are the assumptions.
"""

from collections.abc import Iterable
from itertools import islice, product
from typing import Any

import sympy

from vrcheck.prove import checker, search
from vrcheck.prove.expressions import Induction, statement, statements
from vrcheck.prove.lowering import lowered
from vrcheck.prove.samples import Samples


def prove(
    goal: Any,
    assuming: Iterable[Any] = (),
    hints: Iterable[Any] = (),
    induction: Induction | None = None,
) -> dict[str, Any] | None:
    """A certificate, or None. Hints are inequalities to prove first; they assert nothing."""
    parts = []
    for each in statements(goal, assuming, induction, hints):
        if (found := search.prove(each)) is None:
            return None
        parts.append(found)
    return {"parts": parts}


def accepts(
    goal: Any, certificate: Any, assuming: Iterable[Any] = (), induction: Induction | None = None
) -> bool:
    needed = statements(goal, assuming, induction)
    match certificate:
        case {"parts": [*parts]} if len(parts) == len(needed):
            return all(map(checker.accepts, needed, parts, strict=True))
    return False


def satisfiable(assuming: Iterable[Any]) -> bool:
    """Whether a search in floats finds a point that meets the assumptions. It is no proof."""
    hypotheses = lowered(statement(sympy.true, [sympy.S(x) for x in assuming], [])).hypotheses
    cases = islice(product(*hypotheses), 64)
    return any(Samples(literals) for literals in cases)
