"""pymdptoolbox under vrcheck: vrcheck check docs/examples/check_pymdptoolbox.py"""

import numpy as np
from mdptoolbox import mdp as toolbox

import vrcheck as vr

DISCOUNTS = {"gamma": (0.01, 0.99)}  # pymdptoolbox refuses γ = 0


def arguments(mdp):
    return mdp.P.transpose(1, 0, 2), mdp.r, mdp.gamma


def values(solver):
    solver.run()
    return np.array(solver.V)


@vr.solver(tolerance=1e-6, ranges=DISCOUNTS)
def value_iteration(mdp):
    return values(toolbox.ValueIteration(*arguments(mdp), epsilon=1e-8))


@vr.solver(tolerance=1, ranges=DISCOUNTS)
def value_iteration_where_it_runs(mdp):
    """Looks past the crashes, which are the first thing that vrcheck finds."""
    try:
        return value_iteration(mdp)
    except ArithmeticError, ValueError:
        return policy_iteration(mdp)


@vr.solver(tolerance=1e-6, ranges=DISCOUNTS)
def policy_iteration(mdp):
    return values(toolbox.PolicyIteration(*arguments(mdp)))


@vr.operator(
    claims=["contraction", "monotone", "shift", "fixed_point"],
    modulus=lambda mdp: mdp.gamma**2,
    ranges=DISCOUNTS,
)
def bellman_operator(q, mdp):
    """Its operator acts on state values, so this is T applied twice."""
    _, v = toolbox.PolicyIteration(*arguments(mdp))._bellmanOperator(q.max(axis=1))
    return mdp.r + mdp.gamma * mdp.P @ v
