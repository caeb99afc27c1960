"""Variants from the literature, each with the laws that are true of it (model-labelled)."""

import math

import numpy as np
from scipy.special import logsumexp, softmax

import vrcheck as vr

ORDER = ["contraction", "monotone", "shift"]
STABLE = [*ORDER, "affine_in_P", "pure", "numerics"]
UNBIASED = [*ORDER, "fixed_point", "unbiased", "pure", "numerics"]


def backup(v, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ v)


@vr.operator(claims=STABLE, ranges={"omega": (0.01, 100)})
def stable_mellowmax(q, mdp, omega):
    """Asadi and Littman, with the largest value taken out."""
    top = q.max(axis=1, keepdims=True)
    return backup(top[:, 0] + np.log(np.mean(np.exp(omega * (q - top)), axis=1)) / omega, mdp)


@vr.operator(claims=STABLE, ranges={"omega": (0.1, 20)})
def mellowmax_by_logsumexp(q, mdp, omega):
    return backup((logsumexp(omega * q, axis=1) - np.log(q.shape[1])) / omega, mdp)


@vr.operator(claims=[*ORDER, "pure"])
def mellowmax_in_loops(q, mdp, omega=5.0):
    v = [math.log(sum(math.exp(omega * x) for x in row) / len(row)) / omega for row in q]
    return backup(np.array(v), mdp)


@vr.operator(claims=STABLE)
def epsilon_greedy_matrix(q, mdp, eps=0.1):
    S, A = q.shape
    pi = np.full((S, A), eps / A)
    pi[np.arange(S), q.argmax(axis=1)] += 1 - eps
    return backup((pi * q).sum(axis=1), mdp)


@vr.operator(claims=STABLE, ranges={"beta": (0, 1)})
def beta_pessimistic(q, mdp, beta):
    """Gaskett."""
    return backup((1 - beta) * q.max(axis=1) + beta * q.min(axis=1), mdp)


@vr.operator(claims=STABLE, ranges={"rho": (0, 1)})
def contamination(q, mdp, rho):
    """Wang and Zou: with probability rho an adversary picks the next state."""
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * ((1 - rho) * (mdp.P @ v) + rho * v.min())


@vr.operator(claims=[*ORDER, "pure"], ranges={"beta": (0.1, 5)})
def entropic_risk(q, mdp, beta):
    return mdp.r - mdp.gamma / beta * np.log(mdp.P @ np.exp(-beta * q.max(axis=1)))


@vr.operator(
    claims=[*STABLE, "fixed_point", "same_policy"],
    ranges={"alpha": (0.05, 1)},
    modulus=lambda mdp, alpha: 1 - alpha * (1 - mdp.gamma),
)
def relaxed(q, mdp, alpha):
    return (1 - alpha) * q + alpha * vr.bellman(q, mdp)


@vr.operator(claims=[*ORDER, "fixed_point", "same_policy"], modulus=lambda mdp: mdp.gamma**3)
def three_steps(q, mdp):
    for _ in range(3):
        q = vr.bellman(q, mdp)
    return q


@vr.operator(claims=["shift", "same_policy", "pure", "numerics"], ranges={"alpha": (0, 0.9)})
def advantage_learning(q, mdp, alpha):
    """Bellemare et al."""
    return vr.bellman(q, mdp) + alpha * (q - q.max(axis=1)[:, None])


@vr.operator(claims=["shift", "pure", "numerics", "affine_in_P"], ranges={"beta": (0.1, 10)})
def boltzmann(q, mdp, beta):
    return backup(np.einsum("sa,sa->s", softmax(beta * q, axis=1), q), mdp)


@vr.operator(claims=["contraction", "monotone", "pure", "numerics"], ranges={"b": (0, 10)})
def lower_confidence(q, mdp, b):
    """Pessimistic value iteration, as in offline learning."""
    return np.maximum(vr.bellman(q, mdp) - b, 0)


@vr.operator(claims=STABLE)
def uniform_policy(q, mdp):
    return backup(q.sum(axis=1) / q.shape[1], mdp)


@vr.operator(claims=STABLE)
def two_best_actions(q, mdp):
    return backup(np.sort(q, axis=1)[:, -2:].mean(axis=1), mdp)


@vr.operator(claims=["fixed_point", "same_policy", "pure"])
def policy_iteration_step(q, mdp):
    states, pi = np.arange(len(q)), q.argmax(axis=1)
    system = np.eye(len(q)) - mdp.gamma * mdp.P[states, pi]
    return backup(np.linalg.solve(system, mdp.r[states, pi]), mdp)


@vr.operator(
    claims=[*ORDER, "fixed_point"], ranges={"r": (0, 1), "q": (0, 100), "gamma": (0, 0.99)}
)
def capped(q, mdp):
    return np.minimum(vr.bellman(q, mdp), 100)


def soft(q, mdp, tau=0.5):
    return backup(tau * logsumexp(q / tau, axis=1), mdp)


@vr.update(operator=soft)
def soft_q_learning(q, T_hat, lam):
    """Haarnoja et al."""
    return (1 - lam) * q + lam * T_hat(q)


@vr.update(operator=stable_mellowmax)
def vrql_over_mellowmax(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


@vr.update(claims=UNBIASED)
def minibatch(q, draw, lam, n=8):
    return q + lam * (np.mean([draw()(q) for _ in range(n)], axis=0) - q)


@vr.update(claims=[*UNBIASED, "variance_reduced"])
def minibatch_vrql(q, draw, lam, anchor, T_anchor):
    T_1, T_2 = draw(), draw()
    return (1 - lam) * q + lam * ((T_1(q) - T_1(anchor) + T_2(q) - T_2(anchor)) / 2 + T_anchor)


@vr.update(claims=UNBIASED, ranges={"w": (0, 1)})
def partial_control_variate(q, T_hat, lam, anchor, T_anchor, w):
    return (1 - lam) * q + lam * (T_hat(q) - w * (T_hat(anchor) - T_anchor))


@vr.update(state=["average"], output="average")
def polyak_ruppert(q, average, T_hat, lam, k):
    """Li et al."""
    q = (1 - lam) * q + lam * T_hat(q)
    return q, average + (q - average) / k


@vr.update(state=["q_prev"], claims=["monotone", "fixed_point", "pure", "numerics"])
def heavy_ball(q, q_prev, T_hat, lam, beta=0.3):
    return q + lam * (T_hat(q) - q) + beta * (q - q_prev), q


@vr.update(claims=[*ORDER, "pure"], modulus=lambda mdp, k: mdp.gamma * k / (k + 2))
def halpern(T_hat, q, anchor, k):
    """Bravo and Contreras."""
    return 2 / (k + 2) * anchor + k / (k + 2) * T_hat(q)


@vr.update(claims=["monotone", "pure", "numerics"], ranges={"beta": (0, 1)})
def hysteretic(q, T_hat, lam, beta):
    """Matignon et al."""
    error = T_hat(q) - q
    return q + np.where(error > 0, lam, beta * lam) * error


@vr.transition(claims=[*ORDER, "one_entry", "pure", "numerics"], ranges={"eps": (0, 1)})
def expected_sarsa(q, s, a, r, s_next, lam, gamma, eps):
    following = (1 - eps) * q[s_next].max() + eps * q[s_next].mean()
    q[s, a] += lam * (r + gamma * following - q[s, a])
    return q


@vr.transition(state=["q_b"], claims=["fixed_point", "one_entry", "pure"])
def double_q_learning(q, q_b, s, a, r, s_next, lam, gamma):
    """Van Hasselt: one table picks the action, and the other values it."""
    q[s, a] += lam * (r + gamma * q_b[s_next, np.argmax(q[s_next])] - q[s, a])
    return q, q_b


@vr.stepsize(ranges={"offset": (0, 1000)})
def shifted_harmonic(k, offset):
    return 1 / (k + offset)


@vr.stepsize
def two_thirds(k):
    return (k + 1) ** (-2 / 3)


@vr.stepsize(ranges={"A": (1, 100)})
def generalised_harmonic(k, A):
    """George and Powell."""
    return A / (A + k - 1)


@vr.stepsize
def capped_linear(k, gamma):
    return min(1, 1 / ((1 - gamma) * k))
