"""The law of a solver."""

from typing import Any

from vrcheck.algorithms.operators import Table, sup_norm
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most


@law(kinds=["solver"], provable=False, floats=True, effort=3)
def optimal(q_star: Table, tolerance: float, code: Any) -> Relation:
    """The answer is within the tolerance of the optimum."""
    (answer,) = code.strictly(code.arguments())
    optimum = q_star if answer.ndim == 2 else q_star.max(axis=1)
    # The optimum is itself a float, good to a few roundings for each of its 1/(1 − γ) steps.
    return at_most(abs(answer - optimum), tolerance + code.rounding(sup_norm(q_star)) / 2**10)
