"""Variants from the literature, typed as their equations read.

Every claim is true on the whole stated domain. The labels are model-labelled: each was reasoned
through and tried on random instances, and none has been reviewed by a person.
"""

import numpy as np
from scipy.special import logsumexp

import vrcheck as vr

ORDER_LAWS = ["contraction", "monotone", "shift"]
STEP_LAWS = [*ORDER_LAWS, "fixed_point", "unbiased", "matches_reference"]
STEPSIZE_LAWS = ["unit_interval", "mgf_recursion", "robbins_monro"]


# Laws


@vr.law
def one_sided_contraction(f, mdp, q, q2):
    return vr.at_most(f(q, mdp), f(q2, mdp) + mdp.gamma * (q - q2).max())


@vr.law
def stays_below_the_optimum(f, mdp, q, q_star):
    return vr.at_most(f(np.minimum(q, q_star), mdp), q_star)


@vr.law
def undoes_the_potential(f, mdp, q):
    phi = mdp.r.max(axis=1, keepdims=True)
    return vr.equal(f(q - phi, mdp) + phi, vr.bellman(q, mdp))


@vr.law
def never_above_the_reward(f, mdp, q):
    return vr.at_most(f(q, mdp), mdp.r)


# Operators


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", "pure", "numerics", stays_below_the_optimum])
def policy_evaluation(q, mdp):
    """A fixed policy that takes action a with probability proportional to a + 1."""
    weights = np.arange(1, q.shape[1] + 1)
    pi = weights / weights.sum()
    return mdp.r + mdp.gamma * np.einsum("sat,b,tb->sa", mdp.P, pi, q)


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", "pure", "numerics", one_sided_contraction])
def turn_based_game(q, mdp):
    """The maximiser moves in even states and the minimiser in odd ones."""
    maximiser = np.arange(len(q)) % 2 == 0
    v = np.where(maximiser, q.max(axis=1), q.min(axis=1))
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", "pure"])
def maximum_entropy(q, mdp, tau=0.5):
    top = q.max(axis=1)
    v = top + tau * np.log(np.exp((q - top[:, None]) / tau).sum(axis=1))
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=["shift", "affine_in_P"], ranges={"alpha": (0, 1), "tau": (0.03, 5)})
def munchausen(q, mdp, alpha, tau):
    """Vieillard, Pietquin and Geist."""
    log_pi = q / tau - logsumexp(q / tau, axis=1, keepdims=True)
    v = (np.exp(log_pi) * (q - tau * log_pi)).sum(axis=1)
    return mdp.r + alpha * tau * log_pi + mdp.gamma * mdp.P @ v


@vr.operator(claims=["shift", "affine_in_P"], ranges={"eta": (0.1, 10)})
def dynamic_policy_programming(q, mdp, eta):
    """Azar, Gómez and Kappen."""
    weights = np.exp(eta * (q - q.max(axis=1, keepdims=True)))
    m = (weights * q).sum(axis=1) / weights.sum(axis=1)
    return q + mdp.r + mdp.gamma * mdp.P @ m - m[:, None]


@vr.operator(claims=[*ORDER_LAWS, stays_below_the_optimum], ranges={"sigma": (0, 1)})
def total_variation_dual(q, mdp, sigma):
    """The worst kernel in a total-variation ball. The dual is piecewise linear in the level."""
    v = q.max(axis=1)
    clipped = np.minimum(v[:, None], v[None, :])
    dual = mdp.P @ clipped - sigma * (v - v.min())
    return mdp.r + mdp.gamma * dual.max(axis=2)


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P"], ranges={"kappa": (0, 100)})
def wasserstein_penalised(q, mdp, kappa):
    """An adversary may move the successor along the line, at kappa for each step."""
    states = np.arange(len(q))
    distance = np.abs(states[:, None] - states[None, :])
    v = (q.max(axis=1)[None, :] + kappa * distance).min(axis=1)
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", "pure", "numerics", one_sided_contraction])
def r_contamination(q, mdp, radius=0.1):
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * (1 - radius) * mdp.P @ v + mdp.gamma * radius * v.min()


@vr.operator(claims=["contraction", "monotone", "affine_in_P", "numerics"])
def optimal_stopping(q, mdp):
    """Each state may be cashed in for its best reward instead of continuing."""
    return mdp.r + mdp.gamma * mdp.P @ np.maximum(mdp.r.max(axis=1), q.max(axis=1))


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", undoes_the_potential])
def potential_shaping(q, mdp):
    """Ng, Harada and Russell, with the best immediate reward as the potential."""
    phi = mdp.r.max(axis=1)
    shaped = mdp.r + mdp.gamma * mdp.P @ phi - phi[:, None]
    return shaped + mdp.gamma * mdp.P @ q.max(axis=1)


@vr.operator(claims=["contraction", "monotone", "pure", never_above_the_reward])
def discounted_safety(q, mdp):
    """Fisac et al., with the reward as the safety margin."""
    return (1 - mdp.gamma) * mdp.r + mdp.gamma * np.minimum(mdp.r, mdp.P @ q.max(axis=1))


@vr.operator(
    claims=ORDER_LAWS,
    ranges={"trace": (0, 1)},
    modulus=lambda mdp, trace: mdp.gamma * (1 - trace + trace * mdp.gamma),
)
def pengs_two_step_return(q, mdp, trace):
    """Peng and Williams, cut after two steps of uniform behaviour."""
    one_step = mdp.r + mdp.gamma * mdp.P @ q.max(axis=1)
    v = (1 - trace) * q.max(axis=1) + trace * one_step.mean(axis=1)
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P", "numerics", stays_below_the_optimum])
def in_sample_maximum(q, mdp):
    """Offline learning: the data hold the first action and every other one besides."""
    s, a = np.indices(q.shape)
    supported = (a == 0) | ((s + a) % 2 == 0)
    return mdp.r + mdp.gamma * mdp.P @ np.where(supported, q, -np.inf).max(axis=1)


@vr.operator(claims=["contraction", "monotone", "fixed_point", "same_policy"])
def lower_bounded_by_a_rollout(q, mdp):
    """The better of the backup and a two-step return under uniform behaviour."""
    one_step = mdp.r + mdp.gamma * mdp.P @ q.max(axis=1)
    return np.maximum(one_step, mdp.r + mdp.gamma * mdp.P @ one_step.mean(axis=1))


@vr.operator(claims=[*ORDER_LAWS, "affine_in_P"], ranges={"stick": (0, 1)})
def sticky_actions(q, mdp, stick):
    following = (1 - stick) * q.max(axis=1, keepdims=True) + stick * q
    return mdp.r + mdp.gamma * np.einsum("sat,ta->sa", mdp.P, following)


# Updates


@vr.update(operator=policy_evaluation, claims=[*STEP_LAWS, "variance_reduced", "numerics"])
def variance_reduced_td(q, T_hat, lam, anchor, T_anchor):
    return q - lam * (q - T_hat(q) + T_hat(anchor) - T_anchor)


@vr.update(operator=turn_based_game, claims=[*STEP_LAWS, "pure", "numerics"])
def minimax_q_learning(q, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(q)


@vr.update(operator=r_contamination, claims=STEP_LAWS)
def robust_q_learning(q, mdp, next_state, lam, radius=0.1):
    """Wang and Zou."""
    v = q.max(axis=1)
    target = mdp.r + mdp.gamma * radius * v.min() + mdp.gamma * (1 - radius) * v[next_state]
    return (1 - lam) * q + lam * target


@vr.update(operator=maximum_entropy, claims=[*ORDER_LAWS, "fixed_point", "unbiased"])
def batched_soft_q_learning(q, draw, lam, batch=3):
    return q + lam * (np.mean([draw()(q) for _ in range(batch)], axis=0) - q)


@vr.update(
    claims=ORDER_LAWS,
    ranges={"lam": (0, 0.5), "eta": (0, 1)},
    modulus=lambda mdp, lam, eta: 1 - lam * (1 + eta - mdp.gamma),
)
def ridge_regularised(q, T_hat, lam, eta):
    return q + lam * (T_hat(q) - q - eta * q)


@vr.update(
    state=["target"], claims=[*ORDER_LAWS, "fixed_point", "pure"], modulus=lambda lam: 1 - lam
)
def periodic_target(q, target, T_hat, lam, k, period=10):
    q = q + lam * (T_hat(target) - q)
    return q, (q.copy() if k % period == 0 else target.copy())


@vr.update(state=["q_prev"], claims=["fixed_point", "pure"], ranges={"beta": (0, 1)})
def nesterov_momentum(q, q_prev, T_hat, lam, beta):
    ahead = q + beta * (q - q_prev)
    return ahead + lam * (T_hat(ahead) - ahead), q.copy()


@vr.update(
    state=["q_prev", "estimate"], claims=[*ORDER_LAWS, "fixed_point"], ranges={"beta": (0, 1)}
)
def recursive_momentum(q, q_prev, estimate, T_hat, lam, beta):
    """The STORM estimator of Cutkosky and Orabona, applied to the backup."""
    estimate = T_hat(q) + (1 - beta) * (estimate - T_hat(q_prev))
    return (1 - lam) * q + lam * estimate, q, estimate


@vr.update(
    claims=[*ORDER_LAWS, "fixed_point", "numerics"],
    modulus=lambda mdp, lam: (1 + lam * mdp.gamma) / (1 + lam),
)
def implicit_step(q, T_hat, lam):
    """Solves new = q + lam * (T_hat(q) - new)."""
    return (q + lam * T_hat(q)) / (1 + lam)


@vr.update(claims=["contraction", "monotone", "fixed_point"], ranges={"r": (-1, 1)})
def projected_q_learning(q, mdp, T_hat, lam):
    radius = 1 / (1 - mdp.gamma)
    return np.clip(q + lam * (T_hat(q) - q), -radius, radius)


@vr.update(claims=ORDER_LAWS, ranges={"c_b": (0, 10)})
def lower_confidence_penalty(q, mdp, T_hat, lam, k, c_b):
    penalty = c_b / ((1 - mdp.gamma) * np.sqrt(k))
    return (1 - lam) * q + lam * (T_hat(q) - penalty)


@vr.update(
    claims=["shift", "pure"],
    modulus=lambda mdp, lam: 1 - lam * (1 - mdp.gamma) + (lam * (1 - mdp.gamma)) ** 2,
)
def extragradient(q, draw, lam):
    half = q + lam * (draw()(q) - q)
    return q + lam * (draw()(half) - half)


@vr.update(claims=["contraction", "monotone", "fixed_point"], modulus=lambda: 1)
def cyclic_state_update(q, T_hat, lam, k):
    visited = (np.arange(len(q)) == k % len(q))[:, None]
    return q + lam * visited * (T_hat(q) - q)


# Transitions


@vr.transition(claims=[*STEP_LAWS, "one_entry", "pure", "numerics"])
def watkins_with_an_indicator(q, s, a, r, s_next, lam, gamma):
    step = np.zeros(q.shape)
    step[s, a] = lam
    return (1 - step) * q + step * (r + gamma * np.max(q[s_next]))


@vr.transition(claims=["monotone", "one_entry"], ranges={"eps": (0, 1)})
def expected_sarsa_on_one_transition(q, s, a, r, s_next, lam, gamma, eps):
    pi = np.full(q.shape[1], eps / q.shape[1])
    pi[np.argmax(q[s_next])] += 1 - eps
    q[s, a] += lam * (r + gamma * pi @ q[s_next] - q[s, a])
    return q


@vr.transition(claims=["monotone", "one_entry"])
def distributed_q_learning(q, s, a, r, s_next, gamma):
    """Lauer and Riedmiller."""
    q[s, a] = max(q[s, a], r + gamma * q[s_next].max())
    return q


@vr.transition(claims=["monotone", "one_entry"], ranges={"c_b": (0, 4)})
def optimistic_with_its_own_step(q, s, a, r, s_next, gamma, k, c_b):
    horizon = 1 / (1 - gamma)
    alpha = (horizon + 1) / (horizon + k)
    v = min(horizon, q[s_next].max())
    q[s, a] = (1 - alpha) * q[s, a] + alpha * (r + gamma * v + c_b * np.sqrt(horizon**3 / k))
    return q


# Step sizes


@vr.stepsize(claims=STEPSIZE_LAWS, ranges={"omega": (0.6, 1)})
def rescaled_polynomial(k, gamma, omega):
    return (1 + (1 - gamma) * k) ** -omega


@vr.stepsize(claims=STEPSIZE_LAWS, ranges={"stability": (0, 1000)})
def spall_gain(k, stability):
    """Spall."""
    return 1 / (k + stability) ** 0.602


@vr.stepsize(claims=["unit_interval", "mgf_recursion"], ranges={"alpha": (0.01, 1)})
def unbiased_constant_step(k, alpha):
    """Sutton and Barto: a constant step with the initial bias removed."""
    return alpha / (1 - (1 - alpha) ** k)


# Solvers


@vr.solver(tolerance=1e-6)
def howard(mdp):
    """Howard's policy iteration."""
    states = np.arange(len(mdp.r))
    pi = np.zeros(len(states), dtype=int)
    while True:
        v = np.linalg.solve(np.eye(len(pi)) - mdp.gamma * mdp.P[states, pi], mdp.r[states, pi])
        q = mdp.r + mdp.gamma * mdp.P @ v
        better = q.max(axis=1) > q[states, pi] + 1e-10
        if not better.any():
            return q
        pi = np.where(better, q.argmax(axis=1), pi)


@vr.solver(tolerance=1e-4)
def modified_policy_iteration(mdp, m=20):
    """Puterman and Shin."""
    states = np.arange(len(mdp.r))
    v = np.full(len(states), mdp.r.min() / (1 - mdp.gamma))
    while True:
        q = mdp.r + mdp.gamma * mdp.P @ v
        if np.abs(q.max(axis=1) - v).max() <= 5e-5 * (1 - mdp.gamma):
            return v
        pi = q.argmax(axis=1)
        for _ in range(m):
            v = mdp.r[states, pi] + mdp.gamma * mdp.P[states, pi] @ v


# Bonuses


@vr.bonus(claims=["coverage"])
def method_of_mixtures(n, iota):
    return np.sqrt((1 + 1 / n) * (iota + np.log(np.sqrt(n + 1))) / (2 * n))


@vr.bonus(claims=["coverage"])
def cantelli(n, iota):
    """The one-sided Chebyshev inequality at the largest variance."""
    return np.sqrt(np.expm1(iota) / (4 * n))
