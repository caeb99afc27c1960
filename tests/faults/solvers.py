"""Solvers that miss their tolerance, model-labelled."""

import numpy as np

import vrcheck as vr


def iterate(mdp, done, limit=100_000):
    q = np.zeros(mdp.r.shape)
    for _ in range(limit):
        q, old = vr.bellman(q, mdp), q
        if done(q, old):
            break
    return q


def policy_iteration(mdp, limit=1000, margin=1e-12):
    states = np.arange(len(mdp.r))
    policy = np.zeros(len(states), int)
    for _ in range(limit):
        system = np.eye(len(states)) - mdp.gamma * mdp.P[states, policy]
        q = mdp.r + mdp.gamma * mdp.P @ np.linalg.solve(system, mdp.r[states, policy])
        better = q.max(axis=1) > q[states, policy] + margin
        if not better.any():
            break
        policy = np.where(better, q.argmax(axis=1), policy)
    return q


@vr.solver(tolerance=1e-3)
def stops_when_the_policy_settles(mdp):
    return iterate(mdp, lambda q, old: (q.argmax(axis=1) == old.argmax(axis=1)).all())


@vr.solver(tolerance=1e-3)
def stops_on_a_small_step(mdp):
    return iterate(mdp, lambda q, old: abs(q - old).max() < 1e-3)


@vr.solver(tolerance=1e-3)
def stops_on_a_small_span(mdp):
    return iterate(mdp, lambda q, old: np.ptp(q - old) < 1e-3 * (1 - mdp.gamma))


@vr.solver(tolerance=1e-3)
def forgets_the_absolute_value(mdp):
    return iterate(mdp, lambda q, old: (q - old).max() < 1e-3 * (1 - mdp.gamma))


@vr.solver(tolerance=1e-3)
def stops_on_the_mean(mdp):
    return iterate(mdp, lambda q, old: abs(q - old).mean() < 1e-3 * (1 - mdp.gamma))


@vr.solver(tolerance=1e-3)
def a_thousand_sweeps(mdp):
    return iterate(mdp, lambda q, old: abs(q - old).max() < 1e-6, limit=1000)


@vr.solver(tolerance=1e-3)
def threshold_divides_by_gamma(mdp):
    threshold = 1e-3 * (1 - mdp.gamma) / (2 * mdp.gamma)
    return iterate(mdp, lambda q, old: abs(q - old).max() < threshold)


@vr.solver(tolerance=1e-6)
def three_improvements(mdp):
    return policy_iteration(mdp, limit=3)


@vr.solver(tolerance=1e-6)
def ignores_small_improvements(mdp):
    return policy_iteration(mdp, margin=1e-4)


@vr.solver(tolerance=1e-6)
def answers_in_float32(mdp):
    return policy_iteration(mdp).astype(np.float32)


@vr.solver(tolerance=1e-6)
def answers_with_the_policy(mdp):
    return policy_iteration(mdp).argmax(axis=1)
