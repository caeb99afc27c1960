"""What the theorems need to know of an MDP. Every figure errs upwards."""

from dataclasses import dataclass
from fractions import Fraction

from sympy import sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.rounding import enclose, rational
from vrcheck.bounds.schedules import Number, checked
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared, span
from vrcheck.mdp.solve import certified

EXACT_STATES = 16  # up to here an exact solution is quick, and spares an epoch when b₀ = 2^M ε


@dataclass(frozen=True)
class Problem:
    gamma: Fraction
    pairs: int
    r_max: Fraction
    sigma: Fraction  # ‖σ(θ*)‖
    span: Fraction  # of θ*
    q_norm: Fraction  # ‖θ*‖

    @property
    def b0(self) -> Fraction:
        return enclose(v.b0, vars(self))[1]


def problem_of(mdp: MDP) -> Problem:
    exact = len(mdp.r) <= EXACT_STATES
    model = mdp.exact() if exact else mdp.floats()
    q, solver_error = certified(model)
    # σ, the span and the norm each move by at most twice what θ* does.
    slack = 2 * rational("error", solver_error)
    variance = rational("variance", sigma_squared(model, q).max())
    return Problem(
        rational("gamma", mdp.gamma),
        mdp.r.size,
        rational("r_max", abs(mdp.r).max()),
        enclose(sqrt(v.b), {"b": variance})[1] + slack,
        rational("span", span(q)) + slack,
        rational("q_norm", abs(q).max()) + slack,
    )


def worst_case(gamma: Number, pairs: int, r_max: Number) -> Problem:
    """Covers every MDP with that many state-action pairs and rewards of at most that size."""
    values = checked(gamma=gamma, D=pairs, r_max=r_max)
    q_norm, sigma = (bound.enclose(**values)[1] for bound in (vrql.WORST_NORM, vrql.WORST_SIGMA))
    return Problem(
        rational("gamma", gamma), pairs, rational("r_max", r_max), sigma, 2 * q_norm, q_norm
    )
