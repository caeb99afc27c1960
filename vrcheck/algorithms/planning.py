"""The textbook ways to θ* when the kernel is known. Each answer comes with a certified error."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from numbers import Real
from typing import Any

import numpy as np
lazy from scipy.optimize import linprog
lazy from scipy.sparse import csr_array, eye_array, kron

from vrcheck.algorithms.operators import Table, bellman, q_learning_step, sup_norm
from vrcheck.errors import InvalidInput
from vrcheck.mdp import solve
from vrcheck.mdp.arrays import is_exact
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import policy_values
from vrcheck.mdp.solve import Solution, certify
lazy from vrcheck.bounds.schedules import value_iteration_steps

MAX_ITERATIONS = 10**8


def value_iterates(
    mdp: MDP, q0: Table | None = None, lams: Iterable[Any] | None = None
) -> Iterator[Table]:
    """θ_1 = q0, then θ ← (1 − λ)θ + λT(θ) for each λ. By default q0 = 0, and λ = 1 for ever."""
    q = 0 * mdp.r if q0 is None else q0
    yield q
    for lam in repeat(1) if lams is None else lams:
        q = q_learning_step(q, lambda q: bellman(q, mdp), _step_size(lam))
        yield q


def value_iteration(mdp: MDP, eps: Any, lam: Any = 1) -> Solution:
    """Value iteration from 0, damped if λ < 1, for as many steps as error ε needs."""
    # A damped step is a plain one with discount 1 − λ(1 − γ) and rewards λr.
    modulus = 1 - _step_size(lam) * (1 - mdp.gamma)
    steps = value_iteration_steps(modulus, lam * sup_norm(mdp.r), eps)
    if steps > MAX_ITERATIONS:
        raise InvalidInput(
            f"Value iteration would need {steps:,} steps, and the limit is {MAX_ITERATIONS:,}. "
            "Use policy iteration."
        )
    return certify(mdp, next(islice(value_iterates(mdp, lams=repeat(lam)), steps, None)))


def policy_iteration(mdp: MDP) -> Solution:
    """θ ← θ^π and π ← greedy(θ), until T(θ) = θ."""
    return certify(mdp, solve.policy_iteration(mdp))


def linear_program(mdp: MDP) -> Solution:
    """Minimise Σv subject to v(x) ≥ r(x, u) + γ E v(x′); then θ* = r + γPv.

    The program is solved in floats. On Fractions its vertex, a policy, is then evaluated exactly.
    """
    model = mdp.floats()
    S, A = model.r.shape
    scale = sup_norm(model.r) or 1  # the solver's tolerances are absolute
    own_state = kron(eye_array(S), np.ones((A, 1)))
    left, right = model.gamma * csr_array(model.rows) - own_state, -model.r.ravel() / scale
    options = {"presolve": False}  # which takes some long chains for unbounded or infeasible
    program = linprog(np.ones(S), A_ub=left, b_ub=right, bounds=(None, None), options=options)
    if not program.success:
        raise InvalidInput(f"The linear program failed at gamma={mdp.gamma}: {program.message}")
    q = model.r + model.gamma * model.expected(scale * program.x)
    return certify(mdp, policy_values(mdp, q.argmax(axis=1)) if is_exact(mdp.r) else q)


def _step_size(lam: Any) -> Any:
    if isinstance(lam, Real) and not 0 < float(lam) <= 1:
        raise InvalidInput(f"Damped value iteration needs 0 < lam ≤ 1, not lam={lam}.")
    return lam
