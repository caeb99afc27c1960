"""QuantEcon under vrcheck: vrcheck check docs/examples/check_quantecon.py"""

from quantecon.markov import DiscreteDP

import vrcheck as vr


def model(mdp):
    return DiscreteDP(mdp.r, mdp.P, mdp.gamma)


@vr.solver(tolerance=1e-6)
def value_iteration(mdp):
    return model(mdp).solve("value_iteration", epsilon=1e-6, max_iter=10**5).v


@vr.solver(tolerance=1e-6)
def policy_iteration(mdp):
    return model(mdp).solve("policy_iteration").v


@vr.operator(
    claims=["contraction", "monotone", "shift", "fixed_point"], modulus=lambda mdp: mdp.gamma**2
)
def bellman_operator(q, mdp):
    """Its operator acts on state values, so this is T applied twice."""
    return mdp.r + mdp.gamma * mdp.P @ model(mdp).bellman_operator(q.max(axis=1))
