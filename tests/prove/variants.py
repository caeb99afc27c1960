"""Operators and updates from the literature, as their authors type them. Every claim is true."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

import vrcheck as vr

ORDER = ["contraction", "monotone", "shift"]
AFFINE = [*ORDER, "affine_in_P"]
BELLMAN = [*AFFINE, "fixed_point", "matches_reference"]
STEP = [*ORDER, "fixed_point", "unbiased"]
UNIT, TAU = (0, 1), (0.01, 10)

# True, but the search finds no proof.
OUT_OF_REACH = {
    "by_einsum": ["homogeneous"],
    "ties_shared": BELLMAN,
    "entropy_regularised": ["convex"],
    "worst_successor": ["pessimistic"],
    "soft_stopping": ["contraction", "monotone", "optimistic"],
    "squashed": ["contraction", "monotone"],
}


def backup(v, mdp):
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.law
def pessimistic(f, mdp, q):
    return vr.at_most(f(q, mdp), vr.bellman(q, mdp))


@vr.law
def optimistic(f, mdp, q):
    return vr.at_most(vr.bellman(q, mdp), f(q, mdp))


@vr.law
def convex(f, mdp, q, q2):
    return vr.at_most(f((q + q2) / 2, mdp), (f(q, mdp) + f(q2, mdp)) / 2)


@vr.law
def near_the_max(f, mdp, q, tau):
    return vr.at_most(abs(f(q, mdp) - vr.bellman(q, mdp)), mdp.gamma * tau * np.log(q.shape[1]))


@vr.law
def above_the_mean(f, mdp, q):
    return vr.at_most(backup(q.mean(axis=1), mdp), f(q, mdp))


@vr.law
def span_contraction(f, mdp, q, q2):
    return vr.at_most(np.ptp(f(q, mdp) - f(q2, mdp)), mdp.gamma * np.ptp(q - q2))


@vr.law
def homogeneous(f, mdp, q, c):
    return vr.equal(f(abs(c) * q, mdp) - mdp.r, abs(c) * (f(q, mdp) - mdp.r))


# Rewritings of the Bellman operator


@vr.operator(claims=[*BELLMAN, convex, span_contraction, above_the_mean, homogeneous])
def by_einsum(q, mdp):
    return mdp.r + mdp.gamma * np.einsum("sat,t->sa", mdp.P, np.max(q, axis=-1))


@vr.operator(claims=BELLMAN)
def by_argmax(q, mdp):
    return backup(q[np.arange(len(q)), q.argmax(axis=1)], mdp)


@vr.operator(claims=BELLMAN)
def by_one_hot(q, mdp):
    policy = np.eye(q.shape[1])[q.argmax(axis=1)]
    return mdp.r + mdp.gamma * np.einsum("sat,tb,tb->sa", mdp.P, policy, q)


@vr.operator(claims=BELLMAN)
def ties_shared(q, mdp):
    greedy = q == q.max(axis=1, keepdims=True)
    return backup((q * greedy).sum(axis=1) / greedy.sum(axis=1), mdp)


@vr.operator(claims=BELLMAN)
def reward_inside(q, mdp):
    return (mdp.P * (mdp.r[:, :, None] + mdp.gamma * q.max(axis=1))).sum(axis=2)


@vr.operator(claims=BELLMAN)
def by_costs(q, mdp):
    return -(-mdp.r + mdp.gamma * mdp.P @ (-q).min(axis=1))


@vr.operator(claims=BELLMAN)
def discounted_first(q, mdp):
    return mdp.r + mdp.P @ (mdp.gamma * q).max(axis=1)


@vr.operator(claims=BELLMAN)
def dueling(q, mdp):
    value = q.mean(axis=1, keepdims=True)
    return backup(value[:, 0] + (q - value).max(axis=1), mdp)


@vr.operator(claims=[*ORDER, "fixed_point", "matches_reference"])
def renormalised(q, mdp):
    return mdp.r + mdp.gamma * (mdp.P / mdp.P.sum(axis=2, keepdims=True)) @ q.max(axis=1)


# Other backups


@vr.operator(claims=[*AFFINE, pessimistic, above_the_mean], ranges={"eps": UNIT})
def expected_sarsa(q, mdp, eps):
    A = q.shape[1]
    policy = eps / A + (1 - eps) * (np.arange(A) == q.argmax(axis=1)[:, None])
    return backup((policy * q).sum(axis=1), mdp)


@vr.operator(claims=AFFINE, ranges={"eps": UNIT})
def expected_sarsa_in_place(q, mdp, eps):
    S, A = q.shape
    policy = np.full((S, A), eps / A)
    policy[np.arange(S), q.argmax(axis=1)] += 1 - eps
    return backup(np.sum(policy * q, axis=1), mdp)


@vr.operator(claims=[*AFFINE, pessimistic, near_the_max, above_the_mean], ranges={"tau": TAU})
def stable_mellowmax(q, mdp, tau):
    top = q.max(axis=1, keepdims=True)
    return backup(top[:, 0] + tau * np.log(np.mean(np.exp((q - top) / tau), axis=1)), mdp)


@vr.operator(claims=[*ORDER, pessimistic], ranges={"omega": (0.1, 50)})
def mellowmax_by_logsumexp(q, mdp, omega):
    return backup((logsumexp(omega * q, axis=1) - np.log(q.shape[1])) / omega, mdp)


@vr.operator(claims=ORDER, ranges={"omega": (-50, -0.1)})
def mellowmin(q, mdp, omega):
    return backup(np.log(np.exp(omega * q).mean(axis=1)) / omega, mdp)


@vr.operator(claims=[*AFFINE, optimistic, near_the_max, convex], ranges={"tau": TAU})
def entropy_regularised(q, mdp, tau):
    policy = softmax(q / tau, axis=1)
    return backup((policy * (q - tau * np.log(policy))).sum(axis=1), mdp)


@vr.operator(claims=[*ORDER, pessimistic])
def kl_regularised(q, mdp, beta=2.0):
    prior = softmax(mdp.r, axis=1)
    return backup(np.log((prior * np.exp(beta * q)).sum(axis=1)) / beta, mdp)


@vr.operator(claims=[*ORDER, pessimistic])
def fixed_softmax_policy(q, mdp):
    return backup((softmax(mdp.r, axis=1) * q).sum(axis=1), mdp)


@vr.operator(claims=["shift", pessimistic], ranges={"beta": (0, 10)})
def boltzmann(q, mdp, beta):
    weights = np.exp(beta * (q - q.max(axis=1, keepdims=True)))
    return backup((weights * q).sum(axis=1) / weights.sum(axis=1), mdp)


@vr.operator(claims=["shift"], ranges={"tau": TAU, "alpha": UNIT})
def munchausen(q, mdp, tau, alpha):
    log_policy = log_softmax(q / tau, axis=1)
    v = (np.exp(log_policy) * (q - tau * log_policy)).sum(axis=1)
    return backup(v, mdp) + alpha * tau * log_policy


@vr.operator(claims=[*ORDER, pessimistic], ranges={"beta": (0.1, 5)})
def entropic_risk(q, mdp, beta):
    return mdp.r - mdp.gamma / beta * np.log(mdp.P @ np.exp(-beta * q.max(axis=1)))


@vr.operator(claims=[*ORDER, pessimistic], ranges={"rho": UNIT})
def contaminated(q, mdp, rho):
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * ((1 - rho) * mdp.P @ v + rho * v.min())


@vr.operator(claims=[*ORDER, pessimistic])
def worst_successor(q, mdp):
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * np.where(mdp.P > 0, v, v.max()).min(axis=2)


@vr.operator(claims=ORDER, ranges={"eps": UNIT})
def teleporting(q, mdp, eps):
    P = (1 - eps) * mdp.P + eps / len(q)
    return mdp.r + mdp.gamma * P @ q.max(axis=1)


@vr.operator(claims=[*AFFINE, pessimistic], ranges={"kappa": UNIT})
def hurwicz(q, mdp, kappa):
    return backup(kappa * q.max(axis=1) + (1 - kappa) * q.min(axis=1), mdp)


@vr.operator(claims=[*ORDER, pessimistic])
def max_outside(q, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ q).max(axis=2)


@vr.operator(claims=[*AFFINE, pessimistic])
def myopic_policy(q, mdp):
    return backup(np.take_along_axis(q, mdp.r.argmax(axis=1)[:, None], axis=1)[:, 0], mdp)


@vr.operator(claims=[*AFFINE, pessimistic])
def first_action(q, mdp):
    return backup(q[:, 0], mdp)


@vr.operator(claims=["contraction", "monotone", optimistic])
def stopping(q, mdp):
    return backup(np.maximum(q.max(axis=1), mdp.r[:, 0]), mdp)


@vr.operator(claims=["contraction", "monotone", optimistic])
def soft_stopping(q, mdp):
    return backup(np.logaddexp(q.max(axis=1), 0), mdp)


@vr.operator(claims=["contraction", "monotone"])
def squashed(q, mdp):
    return backup(np.tanh(q.max(axis=1)), mdp)


@vr.operator(claims=["contraction", "monotone"])
def max_reward(q, mdp):
    return np.maximum(mdp.r, mdp.gamma * mdp.P @ q.max(axis=1))


@vr.operator(claims=["contraction", "monotone"])
def safety(q, mdp):
    future = np.minimum(mdp.r[:, :, None], q.max(axis=1))
    return (1 - mdp.gamma) * mdp.r + mdp.gamma * (mdp.P * future).sum(axis=2)


@vr.operator(claims=["contraction", "monotone"], ranges={"b": (0, 5)})
def lower_confidence(q, mdp, b):
    return np.maximum(backup(q.max(axis=1), mdp) - b, 0)


@vr.operator(claims=["contraction", "monotone", "fixed_point"], ranges={"r": UNIT})
def truncated(q, mdp):
    return backup(np.clip(q.max(axis=1), 0, 1 / (1 - mdp.gamma)), mdp)


@vr.operator(claims=["contraction", "monotone"])
def terminal_mask(q, mdp):
    return backup(q.max(axis=1) * (mdp.r.max(axis=1) < 1), mdp)


@vr.operator(claims=ORDER, ranges={"n": (1, 1000)})
def with_bonus(q, mdp, n):
    return backup(q.max(axis=1), mdp) + np.sqrt(np.log(2 * q.size) / n) + np.tanh(mdp.r)


@vr.operator(
    claims=[*ORDER, "fixed_point", "affine_in_P"],
    ranges={"w": UNIT},
    modulus=lambda mdp, w: 1 - w + w * mdp.gamma,
)
def damped(q, mdp, w):
    return q + w * (vr.bellman(q, mdp) - q)


@vr.operator(
    claims=["contraction"],
    ranges={"w": (0, 2)},
    modulus=lambda mdp, w: abs(1 - w) + w * mdp.gamma,
)
def over_relaxed(q, mdp, w):
    return q + w * (vr.bellman(q, mdp) - q)


@vr.operator(claims=ORDER, ranges={"w": UNIT}, modulus=lambda mdp, w: 1 - w + w * mdp.gamma)
def successive_relaxation(q, mdp, w):
    return w * vr.bellman(q, mdp) + (1 - w) * q.max(axis=1, keepdims=True)


@vr.operator(claims=[*ORDER, "fixed_point"], modulus=lambda mdp: mdp.gamma**3)
def three_steps(q, mdp):
    for _ in range(3):
        q = vr.bellman(q, mdp)
    return q


@vr.operator(
    claims=[*ORDER, "fixed_point"],
    ranges={"w": UNIT},
    modulus=lambda mdp, w: (1 - w) * mdp.gamma + w * mdp.gamma**2,
)
def mixed_returns(q, mdp, w):
    once = vr.bellman(q, mdp)
    return (1 - w) * once + w * vr.bellman(once, mdp)


@vr.operator(claims=["contraction", "monotone", "fixed_point"], modulus=lambda: 1)
def never_lower(q, mdp):
    return np.maximum(q, vr.bellman(q, mdp))


@vr.operator(claims=["shift", pessimistic], ranges={"alpha": UNIT})
def persistent_advantage(q, mdp, alpha):
    v = q.max(axis=1, keepdims=True)
    repeated = mdp.r + mdp.gamma * np.einsum("sat,ta->sa", mdp.P, q)
    return np.maximum(vr.bellman(q, mdp) - alpha * (v - q), repeated)


@vr.operator(claims=[*ORDER, pessimistic])
def consistent_by_diagonal(q, mdp):
    states = np.arange(len(q))
    stay = mdp.P[states, :, states]
    return vr.bellman(q, mdp) - mdp.gamma * stay * (q.max(axis=1, keepdims=True) - q)


@vr.operator(claims=["shift", pessimistic], ranges={"kappa": (0, 2)})
def variance_penalised(q, mdp, kappa):
    v = q.max(axis=1)
    mean = mdp.P @ v
    variance = (mdp.P * (v - mean[:, :, None]) ** 2).sum(axis=2)
    return mdp.r + mdp.gamma * mean - kappa * np.sqrt(variance)


@vr.operator(claims=["shift", pessimistic])
def by_second_moment(q, mdp):
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * (mdp.P @ v - 0.1 * (mdp.P @ v**2 - (mdp.P @ v) ** 2))


@vr.operator(claims=["contraction"], modulus=lambda mdp: 2 * mdp.gamma)
def relative(q, mdp):
    v = q.max(axis=1)
    return backup(v - v[0], mdp)


# Updates


@vr.update(claims=[*STEP, "matches_reference"])
def td_form(q, mdp, next_state, lam):
    return q + lam * (mdp.r + mdp.gamma * q[next_state].max(axis=2) - q)


@vr.update(claims=STEP)
def batch_of_four(q, draw, lam):
    return (1 - lam) * q + lam * sum(draw()(q) for _ in range(4)) / 4


@vr.update(claims=ORDER)
def best_of_two(q, draw, lam):
    return (1 - lam) * q + lam * np.maximum(draw()(q), draw()(q))


@vr.update(claims=[*STEP, "variance_reduced"])
def batched_recentering(q, draw, lam, anchor, T_anchor):
    samples = [draw(), draw()]
    return (1 - lam) * q + lam * (T_anchor + sum(T(q) - T(anchor) for T in samples) / 2)


@vr.update(claims=STEP, ranges={"beta": UNIT})
def partial_control(q, T_hat, lam, anchor, T_anchor, beta):
    return (1 - lam) * q + lam * (T_hat(q) - beta * (T_hat(anchor) - T_anchor))


@vr.update(claims=STEP, ranges={"eta": UNIT})
def dyna(q, mdp, T_hat, lam, eta):
    return (1 - lam) * q + lam * (eta * T_hat(q) + (1 - eta) * vr.bellman(q, mdp))


@vr.update(claims=[*STEP, "variance_reduced", "matches_reference"], operator=stable_mellowmax)
def mellow_recentering(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


@vr.update(claims=[*STEP, "matches_reference"], operator=expected_sarsa)
def sampled_sarsa(q, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(q)


@vr.update(
    claims=[*ORDER, "fixed_point"],
    modulus=lambda mdp, k: 1 - (1 - mdp.gamma) / (1 + (1 - mdp.gamma) * k),
)
def own_step_size(q, mdp, T_hat, k):
    return q + (T_hat(q) - q) / (1 + (1 - mdp.gamma) * k)


@vr.update(claims=[*ORDER, "fixed_point"], modulus=lambda mdp, k: 1 - (1 - mdp.gamma) * k**-0.7)
def polynomial_step(q, T_hat, k):
    return q + k**-0.7 * (T_hat(q) - q)


@vr.update(claims=ORDER, modulus=lambda mdp, k: mdp.gamma * k / (k + 2))
def halpern(q, T_hat, k, anchor):
    beta = 2 / (k + 2)
    return beta * anchor + (1 - beta) * T_hat(q)


@vr.update(claims=["contraction", "monotone"], state=["other"])
def maxmin(q, other, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(np.minimum(q, other)), other


@vr.update(claims=[*ORDER, "fixed_point"], state=["other"])
def double(q, other, mdp, next_state, lam):
    v = q[np.arange(len(q)), other.argmax(axis=1)]
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * v[next_state]), other


@vr.update(claims=["contraction", "monotone", "fixed_point"], state=["target"])
def target_network(q, target, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(target), 0.99 * target + 0.01 * q


@vr.update(claims=["monotone", "fixed_point"], state=["before"], ranges={"mu": UNIT})
def momentum(q, before, T_hat, lam, mu):
    return (1 - lam) * q + lam * T_hat(q) + mu * (q - before), q


@vr.update(
    claims=["monotone", "contraction"], modulus=lambda mdp, lam: 1 - lam * (1 - mdp.gamma) / 10
)
def hysteretic(q, T_hat, lam):
    error = T_hat(q) - q
    return q + np.where(error > 0, lam, lam / 10) * error


@vr.update(
    claims=["monotone", "contraction"],
    ranges={"tau": (0.5, 1)},
    modulus=lambda mdp, lam, tau: 1 - lam * (1 - tau) * (1 - mdp.gamma),
)
def expectile(q, T_hat, lam, tau):
    error = T_hat(q) - q
    return q + lam * (tau * np.maximum(error, 0) + (1 - tau) * np.minimum(error, 0))


@vr.update(claims=["contraction", "monotone"], ranges={"r": UNIT})
def projected(q, mdp, T_hat, lam):
    return np.clip((1 - lam) * q + lam * T_hat(q), 0, 1 / (1 - mdp.gamma))


@vr.update(claims=["monotone", "contraction"], modulus=lambda: 1)
def only_downwards(q, T_hat, lam):
    return np.minimum(q, (1 - lam) * q + lam * T_hat(q))


@vr.update(
    claims=[*ORDER, "fixed_point"], modulus=lambda mdp, lam: (1 - lam * (1 - mdp.gamma)) ** 2
)
def planning_after(q, mdp, T_hat, lam):
    q = (1 - lam) * q + lam * vr.bellman(q, mdp)
    return (1 - lam) * q + lam * T_hat(q)


@vr.transition(claims=["monotone", "one_entry", "matches_reference", *STEP[::2], "fixed_point"])
def one_transition(q, s, a, r, s_next, lam, gamma):
    q = q.copy()
    q[s, a] += lam * (r + gamma * q[s_next].max() - q[s, a])
    return q


STEPSIZE = ["unit_interval", "mgf_recursion"]


@vr.stepsize(claims=STEPSIZE, ranges={"H": (1, np.inf)})
def horizon_rate(k, H):
    return (H + 1) / (H + k)


@vr.stepsize(claims=STEPSIZE)
def inverse_root(k):
    return 1 / np.sqrt(k)


@vr.stepsize(claims=STEPSIZE, ranges={"omega": UNIT, "k0": (0, 100)})
def shifted_power(k, omega, k0):
    return (k + k0) ** -omega


@vr.stepsize(claims=STEPSIZE)
def power_of_rescaled(k, gamma):
    return (1 + (1 - gamma) * k) ** -0.8


@vr.stepsize(claims=STEPSIZE, ranges={"c": (1, 100)})
def capped(k, c):
    return min(1, c / k)


@vr.stepsize(claims=STEPSIZE, ranges={"floor": (0.001, 1)})
def floored(k, floor):
    return max(floor, 1 / k)


@vr.stepsize(claims=["unit_interval"], ranges={"rho": (0.5, 1)})
def decaying(k, rho):
    return 0.5 * rho**k


@vr.stepsize(claims=STEPSIZE)
def inverse_log(k):
    return 1 / (1 + np.log(k))


@vr.operator(claims=["contraction", "monotone"], ranges={"r": UNIT})
def continuation(q, mdp):
    return mdp.r + mdp.gamma * (1 - mdp.r) * (mdp.P @ q.max(axis=1))


@vr.update(claims=["contraction", "monotone"], state=["squares"], modulus=lambda: 1)
def adagrad(q, squares, T_hat, lam):
    error = T_hat(q) - q
    return q + lam / np.sqrt(1 + abs(squares)) * error, squares + error**2


@vr.update(claims=["contraction", "monotone"], state=["visits"], modulus=lambda: 1)
def counted(q, visits, T_hat):
    return q + (T_hat(q) - q) / np.maximum(visits, 1), visits + 1


@vr.operator(claims=AFFINE)
def players_in_turn(q, mdp):
    return backup(np.where(np.arange(len(q)) % 2 == 0, q.max(axis=1), q.min(axis=1)), mdp)


@vr.operator(claims=ORDER)
def later_actions_likelier(q, mdp):
    weights = np.arange(1, q.shape[1] + 1)
    return backup(q @ weights / weights.sum(), mdp)


@vr.update(claims=["monotone"])
def every_other_step(q, T_hat, lam, k):
    return q + lam * (k % 2) * (T_hat(q) - q)
