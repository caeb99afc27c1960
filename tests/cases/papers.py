"""Correct variants and rewritings, model-labelled. Every claim is true on its stated domain."""

import math

import numpy as np
from scipy import linalg, optimize
from scipy.special import logsumexp, rel_entr

import vrcheck as vr

ORDER = ["contraction", "monotone", "shift"]
REFERENCE = [*ORDER, "fixed_point", "matches_reference", "pure", "numerics"]
STEPS = ["unit_interval", "mgf_recursion", "robbins_monro"]

# Laws


@vr.law
def midpoint_convex(f, mdp, q, q2):
    return vr.at_most(f((q + q2) / 2, mdp), (f(q, mdp) + f(q2, mdp)) / 2)


@vr.law
def never_above_bellman(f, mdp, q):
    return vr.at_most(f(q, mdp), vr.bellman(q, mdp))


@vr.law
def never_below_bellman(f, mdp, q):
    return vr.at_most(vr.bellman(q, mdp), f(q, mdp))


@vr.law
def span_contraction(f, mdp, q, q2):
    return vr.at_most(np.ptp(f(q, mdp) - f(q2, mdp)), mdp.gamma * np.ptp(q - q2))


@vr.law
def residual_bounds_the_error(f, mdp, q, q_star):
    return vr.at_most((1 - mdp.gamma) * np.abs(q - q_star).max(), np.abs(f(q, mdp) - q).max())


@vr.law
def keeps_optimism(f, mdp, q, q_star):
    return vr.at_most(q_star, f(np.maximum(q, q_star), mdp))


# Operators


@vr.operator(
    claims=[*ORDER, "affine_in_P", "pure", midpoint_convex, never_below_bellman],
    ranges={"alpha": (0.1, 10)},
)
def sparse_bellman(q, mdp, alpha):
    """Lee, Choi and Oh: the backup regularised by Tsallis entropy."""
    z = (q - q.max(axis=1, keepdims=True)) / alpha
    ordered = np.sort(z, axis=1)[:, ::-1]
    partial = np.cumsum(ordered, axis=1)
    size = np.sum(1 + np.arange(1, z.shape[1] + 1) * ordered > partial, axis=1)
    tau = (partial[np.arange(len(z)), size - 1] - 1) / size
    pi = np.clip(z - tau[:, None], 0, None)
    v = q.max(axis=1) + alpha * (np.sum(pi * z, axis=1) + (1 - np.sum(pi**2, axis=1)) / 2)
    return mdp.r + mdp.gamma * mdp.P.dot(v)


@vr.operator(claims=[*ORDER, "pure", never_above_bellman], ranges={"alpha": (0.05, 1)})
def nested_cvar(q, mdp, alpha):
    """The mean of the worst fraction alpha of the successors."""
    v = np.amax(q, axis=-1)
    order = np.argsort(v)
    cdf = np.minimum(np.cumsum(mdp.P[..., order], axis=-1), alpha)
    weights = np.diff(cdf, axis=-1, prepend=0) / alpha
    return mdp.r + mdp.gamma * weights @ v[order]


@vr.operator(claims=[*ORDER, "pure", keeps_optimism], ranges={"radius": (0, 2)})
def extended_value_iteration(q, mdp, radius):
    """Jaksch, Ortner and Auer: the best kernel in an L1 ball, here with discounting."""
    v = q.max(1)
    ranking = np.argsort(v)
    out = np.zeros(q.shape)
    for s, a in np.ndindex(*q.shape):
        p = mdp.P[s, a].copy()
        excess = min(radius / 2, 1 - p[ranking[-1]])
        p[ranking[-1]] += excess
        for t in ranking[:-1]:
            taken = min(p[t], excess)
            p[t] -= taken
            excess -= taken
        out[s, a] = mdp.r[s, a] + mdp.gamma * np.dot(p, v)
    return out


@vr.operator(claims=[*ORDER, "pure", "numerics", never_above_bellman], ranges={"kappa": (0, 1)})
def mean_semideviation(q, mdp, kappa):
    v = q.max(axis=1)
    mean = np.einsum("ijk,k->ij", mdp.P, v)
    shortfall = (mean[:, :, np.newaxis] - v).clip(min=0)
    return mdp.r + mdp.gamma * (mean - kappa * np.einsum("ijk,ijk->ij", mdp.P, shortfall))


def free_energy(q, mdp, beta=2.0):
    prior = np.arange(1, q.shape[1] + 1)
    return mdp.r + mdp.gamma * mdp.P @ (logsumexp(beta * q, b=prior / prior.sum(), axis=1) / beta)


@vr.operator(
    claims=[*ORDER, "affine_in_P", "pure", midpoint_convex, never_above_bellman],
    ranges={"beta": (0.1, 20)},
)
def g_learning_backup(q, mdp, beta):
    """Fox, Pakman and Tishby, with a prior that favours later actions."""
    return free_energy(q, mdp, beta)


def relaxation(mdp):
    return 1 / (1 - mdp.gamma * np.diagonal(mdp.P, axis1=0, axis2=2).min())


@vr.operator(
    claims=[*ORDER, "same_policy", "pure"],
    modulus=lambda mdp: 1 - relaxation(mdp) * (1 - mdp.gamma),
)
def successive_over_relaxation(q, mdp):
    """Kamanchi, Diddigi and Bhatnagar."""
    w, v = relaxation(mdp), q.max(axis=1)
    return w * (mdp.r + mdp.gamma * mdp.P @ v) + (1 - w) * v.reshape(-1, 1)


@vr.operator(
    claims=["shift", "same_policy", "pure", "numerics", never_above_bellman],
    ranges={"alpha": (0, 0.9)},
)
def persistent_advantage_learning(q, mdp, alpha):
    """Bellemare et al."""
    q = np.asarray(q, dtype=np.float64)
    v = q.max(axis=1)
    advantage = mdp.r + mdp.gamma * mdp.P @ v - alpha * (v[:, None] - q)
    repeated = mdp.r + mdp.gamma * np.einsum("sat,ta->sa", mdp.P, q)
    return np.maximum(advantage, repeated)


@vr.operator(claims=["contraction", "monotone", "same_policy", "pure"])
def jacobi_splitting(q, mdp):
    """Self-loops are solved for."""
    own = np.eye(len(q))[:, None, :]
    stay = (mdp.P * own).sum(-1)
    return (mdp.r + mdp.gamma * (mdp.P * (1 - own)) @ q.max(-1)) / (1 - mdp.gamma * stay)


@vr.operator(
    claims=[*ORDER, "pure", midpoint_convex],
    ranges={"trace": (0, 1), "gamma": (0, 0.99)},
    modulus=lambda mdp, trace: mdp.gamma * (1 - trace) / (1 - mdp.gamma * trace),
)
def lambda_return_of_the_uniform_policy(q, mdp, trace):
    S, A = q.shape
    chain = np.kron(mdp.P.reshape(S * A, S), np.full((1, A), 1 / A))
    residual = mdp.r.ravel() + mdp.gamma * chain @ q.ravel() - q.ravel()
    return q + linalg.solve(np.eye(S * A) - mdp.gamma * trace * chain, residual).reshape(S, A)


@vr.operator(claims=["fixed_point", "pure"], ranges={"trace": (0, 1)})
def truncated_tree_backup(q, mdp, trace, depth=3):
    """Precup, Sutton and Singh, with a greedy target and uniform behaviour."""
    pi = np.eye(q.shape[1])[q.argmax(axis=1)]
    term = mdp.r + mdp.gamma * mdp.P @ (pi * q).sum(axis=1) - q
    total = q + term
    for _ in range(depth - 1):
        term = mdp.gamma * trace * mdp.P @ (pi * term).mean(axis=1)
        total = total + term
    return total


@vr.operator(
    claims=[*ORDER, "pure", "numerics", midpoint_convex],
    ranges={"repeats": (1, 4)},
    modulus=lambda mdp, repeats: mdp.gamma**repeats,
)
def action_persistence(q, mdp, repeats: int):
    """Metelli et al."""
    q = mdp.r + mdp.gamma * np.tensordot(mdp.P, q.max(axis=1), axes=1)
    for _ in range(repeats - 1):
        q = mdp.r + mdp.gamma * (mdp.P * q.T[None]).sum(axis=2)
    return q


@vr.operator(
    claims=[*REFERENCE, "same_policy", "affine_in_P", span_contraction, residual_bounds_the_error]
)
def dueling_decomposition(q, mdp):
    value = q.mean(axis=1, keepdims=True)
    advantage = q - value
    return mdp.r + mdp.gamma * np.inner(mdp.P, value[:, 0] + advantage.max(axis=1))


@vr.operator(claims=[*ORDER, "affine_in_P", "pure", "numerics", span_contraction, midpoint_convex])
def rank_weighted(q, mdp):
    """Actions are taken with probability proportional to their rank."""
    v = np.average(np.sort(q, axis=1), axis=1, weights=np.arange(1.0, q.shape[1] + 1))
    return mdp.r + mdp.gamma * np.matmul(mdp.P, v)


@vr.operator(claims=[*ORDER, "pure", "numerics", never_above_bellman])
def worst_case_successor(q, mdp):
    """Heger's minimax criterion."""
    return mdp.r + mdp.gamma * np.where(mdp.P > 0, q.max(axis=1), np.inf).min(axis=2)


@vr.operator(claims=[*ORDER, "affine_in_P", "pure", "numerics", span_contraction])
def states_aggregated_in_pairs(q, mdp):
    """An averager in Gordon's sense."""
    cluster = np.arange(len(q)) // 2
    means = np.bincount(cluster, weights=q.max(axis=1)) / np.bincount(cluster)
    return mdp.r + mdp.gamma * mdp.P @ means[cluster]


@vr.operator(
    claims=["contraction", "monotone", "fixed_point", "pure", "numerics", keeps_optimism],
    modulus=lambda: 1,
)
def never_increasing(q, mdp):
    """The monotone step of optimistic algorithms."""
    return np.fmin(q, mdp.r + mdp.gamma * mdp.P @ np.max(q, 1))


# Updates


@vr.update(claims=[*ORDER, "fixed_point", "pure", "numerics"], modulus=lambda mdp: mdp.gamma)
def phased_q_learning(q, draw, batch=3):
    """Kearns and Singh."""
    return np.stack([draw()(q) for _ in range(batch)]).mean(0)


@vr.update(
    operator=free_energy, claims=[*ORDER, "fixed_point", "unbiased", "matches_reference", "pure"]
)
def g_learning(q, T_hat, lam):
    return q - lam * (q - T_hat(q))


def optimism_index(q, mdp, weight=0.75):
    return mdp.r + mdp.gamma * mdp.P @ (weight * q.max(1) + (1 - weight) * q.min(1))


@vr.update(operator=optimism_index, claims=[*REFERENCE, "unbiased", "variance_reduced"])
def recentred_hurwicz(q, T_hat, lam, anchor, T_anchor):
    noise = T_hat(anchor) - T_anchor
    return q + lam * (T_hat(q) - noise - q)


@vr.update(
    state=["target"],
    claims=[*ORDER, "fixed_point", "pure", "numerics"],
    ranges={"tau": (0, 1)},
    modulus=lambda lam: 1 - lam,
)
def soft_target_table(q, target, T_hat, lam, tau):
    q = q + lam * (T_hat(target) - q)
    return q, tau * q + (1 - tau) * target


@vr.update(
    state=["older", "oldest"],
    claims=[*ORDER, "fixed_point", "pure", "numerics"],
    modulus=lambda mdp, lam: 1 - lam + lam * mdp.gamma / 3,
)
def averaged_targets(q, older, oldest, T_hat, lam):
    """Anschel, Baram and Shimkin, on tables."""
    average = np.mean([q, older, oldest], axis=0)
    return (1 - lam) * q + lam * T_hat(average), q.copy(), older.copy()


@vr.update(
    claims=["contraction", "monotone", "pure", "numerics"],
    ranges={"kappa": (0, 0.9)},
    modulus=lambda mdp, lam, kappa: 1 - lam * (1 - mdp.gamma) * (1 - kappa) / (1 + kappa),
)
def risk_sensitive_td(q, T_hat, lam, kappa):
    """Mihatsch and Neuneier, with the step scaled so that it stays at most 1."""
    delta = T_hat(q) - q
    return q + lam / (1 + kappa) * (1 - kappa * np.sign(delta)) * delta


@vr.update(claims=["contraction", "monotone", "pure"], modulus=lambda: 1)
def log_cosh_loss(q, T_hat, lam):
    return q + lam * np.tanh(T_hat(q) - q)


@vr.update(claims=[*ORDER, "fixed_point", "unbiased", "pure", "numerics"], ranges={"sigma": (0, 1)})
def sample_blended_with_the_model(q, mdp, next_state, lam, sigma):
    kernel = sigma * np.eye(len(q))[next_state] + (1 - sigma) * mdp.P
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * kernel @ q.max(axis=1))


@vr.update(state=["q_prev", "estimate"], claims=[*ORDER, "fixed_point", "pure", "numerics"])
def recursive_variance_reduction(q, q_prev, estimate, T_hat, lam):
    """The recursion of SARAH, applied to the backup."""
    estimate = estimate + T_hat(q) - T_hat(q_prev)
    return (1 - lam) * q + lam * estimate, q.copy(), estimate


@vr.update(claims=[*ORDER, "fixed_point", "unbiased", "variance_reduced", "pure", "numerics"])
def recentred_with_unequal_weights(q, draw, lam, anchor, T_anchor):
    gaps = []
    for _ in range(2):
        T = draw()
        gaps.append(T(q) - T(anchor))
    return (1 - lam) * q + lam * (T_anchor + np.average(gaps, axis=0, weights=[1, 3]))


@vr.update(claims=[*REFERENCE, "unbiased", "variance_reduced"])
def reference_advantage(q, mdp, next_state, lam, anchor, T_anchor):
    advantage = np.subtract(q.max(axis=1), anchor.max(axis=1), dtype=float)
    new = np.take(advantage, next_state) * mdp.gamma
    new += T_anchor
    new *= lam
    new += (1 - lam) * q
    return new


@vr.update(
    claims=["shift", "pure", "numerics"],
    ranges={"share": (0, 1)},
    modulus=lambda mdp, lam, share: 1 - lam + lam * mdp.gamma * (1 - share),
)
def relative_q_learning(q, mdp, T_hat, lam, share):
    """Devraj and Meyn."""
    return q + lam * (T_hat(q) - share * mdp.gamma * q.mean() - q)


# Transitions


@vr.transition(claims=[*ORDER, "one_entry", "pure"], ranges={"omega": (0.1, 20)})
def mellowmax_step(q, s, a, r, s_next, lam, gamma, omega):
    soft = (np.logaddexp.reduce(omega * q[s_next]) - math.log(q.shape[1])) / omega
    q[s, a] = (1 - lam) * q[s, a] + lam * (r + gamma * soft)
    return q


@vr.transition(claims=[*REFERENCE, "unbiased", "one_entry"])
def semi_gradient_on_one_hot_features(q, s, a, r, s_next, lam, gamma):
    phi = np.outer(np.arange(q.shape[0]) == s, np.arange(q.shape[1]) == a).astype(float)
    return q + lam * (r + gamma * q[s_next].max() - np.vdot(phi, q)) * phi


@vr.transition(
    state=["q_other"], claims=["contraction", "monotone", "fixed_point", "one_entry", "pure"]
)
def maxmin_q_learning(q, q_other, s, a, r, s_next, lam, gamma):
    """Lan et al."""
    q[s][a] += lam * (r + gamma * np.minimum(q, q_other)[s_next].max() - q[s][a])
    return q, q_other


@vr.transition(claims=[*ORDER, "one_entry", "pure"])
def hoeffding_optimism(q, s, a, r, s_next, lam, gamma, k, c=0.5):
    q[s, a] = (1 - lam) * q[s, a] + lam * (r + gamma * max(q[s_next]) + c / math.sqrt(k))
    return q


# Step sizes


@vr.stepsize(claims=STEPS, ranges={"tau": (1, 1000)})
def search_then_converge(k, tau):
    """Darken and Moody."""
    return 1 / (1 + k / tau)


@vr.stepsize(claims=STEPS)
def whole_horizon(k, gamma):
    horizon = math.ceil(1 / (1 - gamma))
    return (horizon + 1) / (horizon + k)


@vr.stepsize(claims=["unit_interval", "mgf_recursion"], ranges={"target": (0.01, 0.5)})
def mcclain(k, target):
    """McClain's rule in closed form, with a first step of 1/(2 − target)."""
    return target / (1 - (1 - target) ** (k + 1))


@vr.stepsize(claims=STEPS)
def logarithm_over_k(k):
    return (1 + math.log(k)) / k


# Solvers


@vr.solver(tolerance=1e-3)
def primal_linear_program(mdp):
    S, A = mdp.r.shape
    rows = mdp.gamma * mdp.P.reshape(S * A, S) - np.repeat(np.eye(S), A, axis=0)
    free = {"bounds": (None, None), "options": {"presolve": False}}  # it fails on long chains
    v = optimize.linprog(np.ones(S), A_ub=rows, b_ub=-mdp.r.ravel(), **free).x
    while True:  # The program is solved only to its own tolerances.
        v, old = np.max(mdp.r + mdp.gamma * mdp.P @ v, axis=1), v
        if np.abs(v - old).max() <= 1e-4 * (1 - mdp.gamma):
            return v


@vr.solver(tolerance=1e-5)
def macqueen_bounds(mdp):
    """Stops on the span, and answers with the middle of MacQueen's bounds."""
    v, factor = np.zeros(len(mdp.r)), mdp.gamma / (1 - mdp.gamma)
    while True:
        new = (mdp.r + mdp.gamma * mdp.P @ v).max(axis=1)
        low, high = (new - v).min(), (new - v).max()
        if factor * (high - low) <= 1e-5:
            return new + factor * (low + high) / 2
        v = new


# Bonuses


@vr.bonus(claims=["coverage"])
def kl_ucb(n, mean, iota):
    """Garivier and Cappé. The bisection answers with its upper end."""
    low, high = mean, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        if n * (rel_entr(mean, middle) + rel_entr(1 - mean, 1 - middle)) > iota:
            high = middle
        else:
            low = middle
    return high - mean


@vr.bonus(claims=["coverage"])
def multiplicative_chernoff(n, mean, iota):
    return (2 * mean * iota / n) ** 0.5 + 2 * iota / n


@vr.bonus(claims=["coverage"])
def ucb_v(n, var, iota):
    """Audibert, Munos and Szepesvári."""
    x = iota + math.log(3)
    return math.sqrt(2 * var * x / n) + 3 * x / n
