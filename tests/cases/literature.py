"""Correct subjects: variants from the literature, and rewritings of the references.

Every claim is true on the whole declared domain. A subject without claims behaves as the reference
does. The labels are model-labelled.
"""

import math

import numpy as np
from scipy.special import logsumexp

import vrcheck as vr

ORDER = ["contraction", "monotone", "shift"]
SCHEDULE = ["unit_interval", "mgf_recursion", "robbins_monro"]


# Operators


@vr.operator
def bellman_by_einsum(q, mdp):
    V = np.amax(q, axis=-1)
    return mdp.r + mdp.gamma * np.einsum("ijk,k->ij", mdp.P, V)


@vr.operator
def bellman_by_loops(q, mdp):
    nS, nA = q.shape
    new_q = np.zeros((nS, nA))
    for s in range(nS):
        for a in range(nA):
            for s2 in range(nS):
                new_q[s, a] += mdp.P[s, a, s2] * (mdp.r[s, a] + mdp.gamma * max(q[s2]))
    return new_q


@vr.operator
def bellman_on_stacked_pairs(q, mdp):
    S, A = q.shape
    P = mdp.P.reshape(S * A, S)
    return (mdp.r.reshape(-1) + mdp.gamma * P.dot(q.max(1))).reshape(S, A)


@vr.operator
def bellman_through_greedy_policy(q, mdp):
    pi = np.eye(q.shape[1])[np.argmax(q, axis=1)]
    v = np.sum(pi * q, axis=1)
    return mdp.r + mdp.gamma * np.tensordot(mdp.P, v, axes=1)


@vr.operator(claims=[*ORDER, "affine_in_P", "pure"], ranges={"beta": (0.1, 20)})
def g_learning_free_energy(q, mdp, beta):
    """Fox et al., with a uniform prior."""
    rho = np.ones(q.shape[1]) / q.shape[1]
    top = q.max(axis=1, keepdims=True)
    free_energy = top[:, 0] + np.log(np.exp(beta * (q - top)) @ rho) / beta
    return mdp.r + mdp.gamma * mdp.P @ free_energy


@vr.operator(claims=[*ORDER, "affine_in_P", "numerics"], ranges={"R": (0, 1)})
def r_contamination(q, mdp, R):
    """Wang and Zou."""
    V = q.max(axis=1)
    return mdp.r + mdp.gamma * (1 - R) * (mdp.P @ V) + mdp.gamma * R * V.min()


@vr.operator(claims=ORDER, ranges={"beta": (0.05, 5)})
def exponential_utility(q, mdp, beta):
    """The entropic risk of the next value, after Howard and Matheson."""
    v = q.max(axis=1)
    return mdp.r - mdp.gamma / beta * np.log(mdp.P @ np.exp(-beta * v))


@vr.operator(claims=[*ORDER, "pure"])
def worst_case_successor(q, mdp):
    """Heger."""
    reachable = np.where(mdp.P > 0, q.max(axis=1), np.inf)
    return mdp.r + mdp.gamma * reachable.min(axis=2)


@vr.operator(
    claims=[*ORDER, "fixed_point", "same_policy", "affine_in_P"],
    ranges={"alpha": (0.05, 1)},
    modulus=lambda mdp, alpha: 1 - alpha + alpha * mdp.gamma,
)
def krasnoselskii_mann(q, mdp, alpha):
    residual = mdp.r + mdp.gamma * mdp.P @ q.max(axis=1) - q
    return q + alpha * residual


@vr.operator(claims=["same_policy", "pure"], ranges={"alpha": (0, 0.9)})
def persistent_advantage_learning(q, mdp, alpha):
    """Bellemare et al."""
    v = q.max(axis=1)
    advantage = mdp.r + mdp.gamma * mdp.P @ v - alpha * (v[:, None] - q)
    repeat = mdp.r + mdp.gamma * np.einsum("sat,ta->sa", mdp.P, q)
    return np.maximum(advantage, repeat)


@vr.operator(claims=[*ORDER, "affine_in_P"], ranges={"alpha": (0, 1)})
def action_robust(q, mdp, alpha):
    """Tessler et al. An adversary acts with probability alpha."""
    v = (1 - alpha) * np.max(q, axis=1) + alpha * np.min(q, axis=1)
    return mdp.r + mdp.gamma * np.dot(mdp.P, v)


@vr.operator(claims=ORDER, ranges={"alpha": (0.1, 5)})
def sparse_tsallis(q, mdp, alpha):
    """Lee et al."""
    z = q / alpha
    ranked = -np.sort(-z, axis=1)
    ranks = np.arange(1, q.shape[1] + 1)
    tau = ((np.cumsum(ranked, axis=1) - 1) / ranks).max(axis=1, keepdims=True)
    pi = np.maximum(z - tau, 0)
    v = (pi * q).sum(axis=1) + alpha / 2 * (1 - (pi**2).sum(axis=1))
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=["contraction", "monotone", "affine_in_P"], ranges={"r": (0, 1)})
def value_capped_at_horizon(q, mdp):
    v = np.minimum(q.max(axis=1), 1 / (1 - mdp.gamma))
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.operator(claims=["contraction", "monotone", "fixed_point"], modulus=lambda: 1)
def monotone_improvement(q, mdp):
    """Keeps the larger of the old and the new estimate, as Sidford et al. do."""
    return np.maximum(q, mdp.r + mdp.gamma * mdp.P @ q.max(axis=1))


@vr.operator(claims=["contraction", "monotone", "same_policy"])
def jacobi_splitting(q, mdp):
    """Puterman, section 6.3."""
    identity = np.eye(len(q))[:, None, :]
    p_stay = (mdp.P * identity).sum(axis=2)
    p_move = mdp.P * (1 - identity)
    return (mdp.r + mdp.gamma * p_move @ q.max(axis=1)) / (1 - mdp.gamma * p_stay)


@vr.operator(claims=ORDER, ranges={"level": (0.05, 1)})
def nested_cvar(q, mdp, level):
    """In the form of Rockafellar and Uryasev, whose optimum is at one of the values."""
    v = q.max(axis=1)
    shortfall = np.maximum(v[None, :] - v[:, None], 0)
    cvar = (v - mdp.P @ shortfall / level).max(axis=2)
    return mdp.r + mdp.gamma * cvar


@vr.operator(claims=ORDER, ranges={"kappa": (0, 1)})
def mean_lower_semideviation(q, mdp, kappa):
    """Ruszczynski."""
    v = q.max(axis=1)
    mean = mdp.P @ v
    downside = np.sum(mdp.P * np.maximum(mean[..., None] - v, 0), axis=-1)
    return mdp.r + mdp.gamma * (mean - kappa * downside)


@vr.operator(
    claims=[*ORDER, "fixed_point", "same_policy"],
    ranges={"trace": (0, 1)},
    modulus=lambda mdp, trace: mdp.gamma * (1 - trace + trace * mdp.gamma),
)
def truncated_lambda_operator(q, mdp, trace):
    def T(x):
        return mdp.r + mdp.gamma * mdp.P @ x.max(axis=1)

    one_step = T(q)
    return (1 - trace) * one_step + trace * T(one_step)


# Updates


@vr.update
def synchronous_td_form(q, mdp, next_state, lam):
    td_error = mdp.r + mdp.gamma * q[next_state].max(axis=-1) - q
    return q + lam * td_error


@vr.update
def recentred_on_value_differences(q, mdp, next_state, lam, anchor, T_anchor):
    dv = q.max(axis=1) - anchor.max(axis=1)
    return (1 - lam) * q + lam * (T_anchor + mdp.gamma * dv[next_state])


@vr.update
def svrg_on_the_residual(q, T_hat, lam, anchor, T_anchor):
    def gradient(theta):
        return theta - T_hat(theta)

    full_gradient = anchor - T_anchor
    return q - lam * (gradient(q) - gradient(anchor) + full_gradient)


@vr.update(claims=[*ORDER, "fixed_point", "unbiased", "variance_reduced"])
def recentred_minibatch(q, draw, lam, anchor, T_anchor):
    batch = [draw() for _ in range(3)]
    correction = np.mean([T(q) - T(anchor) for T in batch], axis=0)
    return (1 - lam) * q + lam * (T_anchor + correction)


@vr.update(claims=[*ORDER, "pure"], ranges={"tau": (0.05, 5)})
def soft_q_learning(q, mdp, next_state, lam, tau):
    """Haarnoja et al."""
    soft_v = tau * logsumexp(q / tau, axis=1)
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * soft_v[next_state])


def uniform_policy_backup(q, mdp):
    return mdp.r + mdp.gamma * mdp.P @ q.mean(axis=1)


@vr.update(
    claims=[*ORDER, "fixed_point", "unbiased", "variance_reduced"], operator=uniform_policy_backup
)
def variance_reduced_policy_evaluation(q, T_hat, lam, anchor, T_anchor):
    """Khamaru et al."""
    return q + lam * (T_hat(q) - T_hat(anchor) + T_anchor - q)


@vr.update(state=["q_prev"], claims=["monotone", "fixed_point", "pure"], ranges={"beta": (0, 0.9)})
def heavy_ball_q_learning(q, q_prev, T_hat, lam, beta):
    q_next = q + lam * (T_hat(q) - q) + beta * (q - q_prev)
    return q_next, q.copy()


@vr.update(
    state=["q_target"],
    claims=[*ORDER, "fixed_point"],
    ranges={"tau": (0, 1)},
    modulus=lambda lam: 1 - lam,
)
def polyak_target_table(q, q_target, T_hat, lam, tau):
    online = q + lam * (T_hat(q_target) - q)
    return online, tau * online + (1 - tau) * q_target


@vr.update(state=["q_other"], claims=["contraction", "monotone", "fixed_point"])
def maxmin_q_learning(q, q_other, T_hat, lam):
    """Lan et al."""
    q_min = np.minimum(q, q_other)
    return q + lam * (T_hat(q_min) - q), q_other.copy()


@vr.update(
    claims=["contraction", "monotone"],
    ranges={"expectile": (0.5, 0.95)},
    modulus=lambda mdp, lam, expectile: 1 - lam * (1 - expectile) * (1 - mdp.gamma),
)
def expectile_q_learning(q, T_hat, lam, expectile):
    """The asymmetric weights of Mihatsch and Neuneier."""
    delta = T_hat(q) - q
    weight = np.where(delta > 0, expectile, 1 - expectile)
    return q + lam * weight * delta


@vr.update(claims=[*ORDER, "fixed_point", "unbiased", "numerics"], ranges={"mix": (0, 1)})
def model_assisted_target(q, mdp, T_hat, lam, mix):
    planned = mdp.r + mdp.gamma * (mdp.P @ q.max(axis=1))
    return (1 - lam) * q + lam * (mix * planned + (1 - mix) * T_hat(q))


@vr.update(claims=["contraction", "monotone"], ranges={"r": (0, 1), "c": (0, 2)})
def optimistic_q_learning(q, mdp, next_state, lam, k, c):
    """Dong et al., with a Hoeffding bonus."""
    H = 1 / (1 - mdp.gamma)
    V = np.minimum(H, q.max(axis=1))
    bonus = c * H * np.sqrt(np.log(k + 1) / k)
    return (1 - lam) * q + lam * (mdp.r + bonus + mdp.gamma * V[next_state])


@vr.update(
    claims=["shift", "pure"],
    ranges={"kappa": (0, 1)},
    modulus=lambda mdp, lam, kappa: 1 - lam + lam * mdp.gamma * (1 - kappa),
)
def relative_q_learning(q, mdp, T_hat, lam, kappa):
    """Devraj and Meyn."""
    return q + lam * (T_hat(q) - kappa * mdp.gamma * np.mean(q) - q)


@vr.update(
    claims=[*ORDER, "fixed_point"],
    modulus=lambda mdp, k: 1 - (1 - mdp.gamma) / (1 + (1 - mdp.gamma) * k),
)
def q_learning_with_its_own_schedule(q, mdp, T_hat, k):
    """Wainwright's rescaled linear step."""
    eta = 1.0 / (1.0 + (1.0 - mdp.gamma) * k)
    return (1.0 - eta) * q + eta * T_hat(q)


# Transitions


@vr.transition
def watkins_step_on_a_copy(q, s, a, r, s_next, lam, gamma):
    best_next_action = int(np.argmax(q[s_next, :]))
    td_target = r + gamma * q[s_next][best_next_action]
    updated = np.copy(q)
    updated[s][a] = (1 - lam) * q[s][a] + lam * td_target
    return updated


@vr.transition(claims=[*ORDER, "one_entry", "pure"], ranges={"omega": (0.1, 20)})
def mellowmax_td(q, s, a, r, s_next, lam, gamma, omega):
    """Kim et al."""
    c = np.max(q[s_next])
    mm = c + np.log(np.mean(np.exp(omega * (q[s_next] - c)))) / omega
    q[s, a] += lam * (r + gamma * mm - q[s, a])


@vr.transition(claims=[*ORDER, "one_entry"])
def consistent_q_learning(q, s, a, r, s_next, lam, gamma):
    """Bellemare et al."""
    bootstrap = q[s, a] if s_next == s else q[s_next].max()
    q[s, a] = q[s, a] + lam * (r + gamma * bootstrap - q[s, a])


# Step sizes


@vr.stepsize(claims=SCHEDULE, ranges={"H": (1, 1000)})
def episodic_horizon_rule(k, H: int):
    """Jin et al."""
    return (H + 1) / (H + k)


@vr.stepsize(claims=SCHEDULE, ranges={"alpha0": (0.1, 1), "tau": (10, 10_000)})
def search_then_converge(k, alpha0, tau):
    """Darken and Moody."""
    return alpha0 / (1 + k / tau)


@vr.stepsize(claims=SCHEDULE, ranges={"a": (1, 100), "beta": (0.55, 1)})
def generalised_harmonic(k, a, beta):
    """George and Powell."""
    return a / (a + k**beta - 1)


@vr.stepsize(claims=["unit_interval", "mgf_recursion"], ranges={"target": (0.01, 0.5)})
def mcclain(k, target):
    """McClain's rule in closed form."""
    return target / (1 - (1 - target) ** k)


@vr.stepsize(claims=SCHEDULE)
def capped_log_over_horizon(k, gamma):
    return min(1.0, (1 + math.log(k)) / ((1 - gamma) * k))
