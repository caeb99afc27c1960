"""The order of a cost in ε, 1 − γ and D, read off its formula."""

from typing import NamedTuple

import sympy

from vrcheck.bounds import vrql
from vrcheck.bounds.notation import Expr
from vrcheck.bounds.symbols import D, L, M, eps, h

# Each of these grows at most as a logarithm of 1/ε, 1/(1 − γ), D and 1/δ.
LOGARITHMIC = (L, M, vrql.L1, vrql.L2, vrql.M1, vrql.M2, vrql.level)


class Order(NamedTuple):
    """D^pairs / (ε^accuracy (1 − γ)^horizon), up to logarithms."""

    accuracy: int
    horizon: int
    pairs: int


def order(cost: Expr) -> Order:
    """The order of the term that leads as ε → 0."""
    unknown = dict.fromkeys([*LOGARITHMIC, *cost.atoms(sympy.log)], sympy.Dummy())
    powers = [
        term.as_powers_dict() for term in sympy.Add.make_args(cost.xreplace(unknown).expand())
    ]
    return max(Order(-int(each[eps]), -int(each[h]), int(each[D])) for each in powers)


def orders() -> dict[str, Order]:
    """The transitions that each method needs on the worst MDP, and that every method needs."""
    matrix_samples = {
        "q-learning": vrql.q_learning_cost,
        "vrql": vrql.WORST_COST.limit,
        "two-phase": vrql.TWO_PHASE_COST.limit,
    }
    found = {name: order(D * cost) for name, cost in matrix_samples.items()}
    return found | {"lower bound": order(vrql.LOWER_BOUND)}
