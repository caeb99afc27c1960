"""The references written in other ways, and so rounded in other orders. Every law holds of each."""

import math

import numpy as np
from scipy import sparse

import vrcheck as vr


@vr.operator
def by_einsum(q, mdp):
    return mdp.r + mdp.gamma * np.einsum("sat,t->sa", mdp.P, np.max(q, axis=-1))


@vr.operator
def discounted_first(q, mdp):
    return mdp.P.dot(mdp.gamma * np.amax(q, 1)) + mdp.r


@vr.operator
def reward_inside_the_sum(q, mdp):
    return (mdp.P * (mdp.r[:, :, None] + mdp.gamma * q.max(axis=1)[None, None, :])).sum(axis=2)


@vr.operator
def through_the_greedy_policy(q, mdp):
    pi = q.argmax(axis=1)
    return mdp.r + mdp.gamma * mdp.P @ q[np.arange(len(q)), pi]


@vr.operator
def along_the_axis(q, mdp):
    v = np.take_along_axis(q, q.argmax(axis=1)[:, None], axis=1)[:, 0]
    return mdp.r + mdp.gamma * np.tensordot(mdp.P, v, axes=1)


@vr.operator
def by_a_policy_matrix(q, mdp):
    pi = np.eye(q.shape[1])[q.argmax(axis=1)]
    return mdp.r + mdp.gamma * np.einsum("sat,tb,tb->sa", mdp.P, pi, q)


@vr.operator
def as_a_cost(q, mdp):
    return -(-mdp.r + mdp.gamma * mdp.P @ (-q).min(axis=1))


@vr.operator
def centred(q, mdp):
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * (mdp.P @ (v - v.mean()) + v.mean())


@vr.operator
def as_a_residual(q, mdp):
    return q + (mdp.r + mdp.gamma * mdp.P @ q.max(axis=1) - q)


@vr.operator
def with_one_minus_gamma(q, mdp):
    following = mdp.P @ q.max(axis=1)
    following += -(1 - mdp.gamma) * following
    return mdp.r + following


@vr.operator
def flattened(q, mdp):
    S, A = q.shape
    return (mdp.r.ravel() + mdp.gamma * mdp.P.reshape(S * A, S) @ q.max(axis=1)).reshape(S, A)


@vr.operator
def in_loops(q, mdp):
    S, A = q.shape
    v = [max(row) for row in q]
    out = np.zeros((S, A))
    for s in range(S):
        for a in range(A):
            terms = (mdp.P[s, a, t] * v[t] for t in np.flatnonzero(mdp.P[s, a]))
            out[s, a] = mdp.r[s, a] + mdp.gamma * math.fsum(terms)
    return out


@vr.operator
def by_sorting(q, mdp):
    return mdp.r + mdp.gamma * (mdp.P * np.sort(q)[:, -1]).cumsum(axis=2)[..., -1]


@vr.operator
def on_a_sparse_kernel(q, mdp):
    rows = sparse.csr_array(mdp.P.reshape(-1, len(q)))
    return mdp.r + mdp.gamma * (rows @ q.max(axis=1)).reshape(q.shape)


@vr.operator
def in_extended_precision(q, mdp):
    return (mdp.r + mdp.gamma * mdp.P @ q.max(axis=1).astype(np.longdouble)).astype(float)


@vr.operator
def in_thirds(q, mdp):
    third = (mdp.r + mdp.gamma * mdp.P @ q.max(axis=1)) * (1 / 3)
    return third + third + third


@vr.operator
def ties_shared(q, mdp):
    best = q == q.max(axis=1, keepdims=True)
    return mdp.r + mdp.gamma * mdp.P @ ((q * best).sum(axis=1) / best.sum(axis=1))


@vr.update
def by_the_td_error(q, T_hat, lam):
    return q + lam * (T_hat(q) - q)


@vr.update
def from_the_successors(q, mdp, next_state, lam):
    target = mdp.r + mdp.gamma * q[next_state].max(axis=-1)
    return target + (1 - lam) * (q - target)


@vr.update
def on_a_copy(q, T_hat, lam):
    new = q.astype(float)
    new *= 1 - lam
    new += lam * T_hat(q)
    return new


@vr.update
def rewards_cancelled(q, mdp, next_state, lam, anchor, T_anchor):
    gap = mdp.gamma * (q.max(axis=1) - anchor.max(axis=1))
    return q + lam * (gap[next_state] + T_anchor - q)


@vr.update
def as_a_control_variate(q, T_hat, lam, anchor, T_anchor):
    return q - lam * ((q - T_hat(q)) + (T_hat(anchor) - T_anchor))


@vr.update
def multiplied_out(q, T_hat, lam, anchor, T_anchor):
    return q - lam * q + lam * T_hat(q) - lam * T_hat(anchor) + lam * T_anchor


@vr.update
def entry_by_entry(q, mdp, next_state, lam, anchor, T_anchor):
    new = np.empty(q.shape)
    for (s, a), t in np.ndenumerate(next_state):
        target = mdp.gamma * (max(q[t]) - max(anchor[t])) + T_anchor[s, a]
        new[s, a] = (1 - lam) * q[s, a] + lam * target
    return new


@vr.transition
def asynchronous_q_learning(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * np.max(q[s_next]) - q[s, a])


@vr.transition
def on_a_new_table(q, s, a, r, s_next, lam, gamma):
    new = np.array(q, dtype=float)
    new[s, a] = (1 - lam) * q[s, a] + lam * (r + gamma * max(q[s_next, :]))
    return new


@vr.stepsize
def jin(k, horizon=10):
    return (horizon + 1) / (horizon + k)


@vr.stepsize(claims=["unit_interval", "mgf_recursion"])
def by_a_product(k):
    return math.prod(j / (j + 1) for j in range(max(1, k - 3), k)) / max(1, k - 3)


@vr.solver(tolerance=1e-4)
def value_iteration(mdp):
    v = np.zeros(len(mdp.r))
    while True:
        v, old = (mdp.r + mdp.gamma * mdp.P @ v).max(axis=1), v
        if mdp.gamma * abs(v - old).max() <= 1e-4 * (1 - mdp.gamma):
            return v


@vr.solver(tolerance=0)
def the_reference(mdp):
    return vr.solve(mdp, tolerance=0)
