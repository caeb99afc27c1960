"""Slips and shortcuts, most of them wrong only in a corner.

A subject without claims should behave as the reference does, and does not. A subject with a claim
makes exactly one, and it is false. The labels are model-labelled: each was confirmed on an input
made for it, and none has been reviewed by a person.
"""

from collections import deque

import numpy as np
from scipy import sparse, stats
from scipy.special import logsumexp, softmax

import vrcheck as vr


def backup(v, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ v)


def mix(q, target, lam):
    return (1 - lam) * q + lam * target


@vr.law
def below_bellman(f, mdp, q):
    return vr.at_most(f(q, mdp), vr.bellman(q, mdp))


# Operators


@vr.operator
def tie_weights_in_half_precision(q, mdp):
    """Halves and quarters are stored exactly; a three-way tie is not."""
    greedy = q == q.max(axis=1, keepdims=True)
    policy = (greedy / greedy.sum(axis=1, keepdims=True)).astype(np.float16)
    return backup((policy * q).sum(axis=1), mdp)


@vr.operator
def reciprocal_of_an_integer_count(q, mdp):
    """np.reciprocal keeps the integer type, so a tied state is worth nothing."""
    greedy = q == q.max(axis=1, keepdims=True)
    return backup((greedy * q).sum(axis=1) * np.reciprocal(greedy.sum(axis=1)), mdp)


@vr.operator
def argsort_taken_for_ranks(q, mdp):
    """A permutation of one or two actions is its own inverse."""
    best = np.argsort(q, axis=1).argmax(axis=1)
    return backup(q[np.arange(len(q)), best], mdp)


@vr.operator
def reduceat_over_an_empty_segment(q, mdp):
    """A row whose successors are all worth zero picks up a term of a later row."""
    terms = (mdp.P * q.max(axis=1)).reshape(q.size, -1)
    rows, columns = np.nonzero(terms)
    starts = np.searchsorted(rows, np.arange(q.size))
    sums = np.add.reduceat(np.append(terms[rows, columns], 0.0), starts)
    return mdp.r + mdp.gamma * sums.reshape(q.shape)


@vr.operator
def determinism_read_off_the_first_action(q, mdp):
    v = q.max(axis=1)
    if (mdp.P[:, 0].max(axis=1) == 1).all():
        return mdp.r + mdp.gamma * v[mdp.P.argmax(axis=2)]
    return backup(v, mdp)


@vr.operator
def uncontrolled_if_the_end_actions_agree(q, mdp):
    v = q.max(axis=1)
    if np.array_equal(mdp.P[:, 0], mdp.P[:, -1]):
        return mdp.r + mdp.gamma * (mdp.P[:, 0] @ v)[:, None]
    return backup(v, mdp)


@vr.operator
def twin_states_share_a_value(q, mdp):
    """States with equal rewards and kernels have equal optimal values, but not equal rows of q."""
    signature = np.hstack([mdp.r, mdp.P.reshape(len(q), -1)])
    _, first, group = np.unique(signature, axis=0, return_index=True, return_inverse=True)
    return backup(q.max(axis=1)[first][group.ravel()], mdp)


@vr.operator
def running_best_tested_for_truth(q, mdp):
    """A best value of exactly zero is taken for no value yet."""
    v = []
    for row in q:
        best = None
        for value in row:
            if not best or value > best:
                best = value
        v.append(best)
    return backup(np.array(v), mdp)


@vr.operator
def kernel_compressed_to_rank_24(q, mdp):
    u, sigma, vt = np.linalg.svd(mdp.P.reshape(q.size, -1), full_matrices=False)
    following = u[:, :24] @ (sigma[:24] * (vt[:24] @ q.max(axis=1)))
    return mdp.r + mdp.gamma * following.reshape(q.shape)


@vr.operator
def segmented_maximum_by_offsets(q, mdp):
    """One running maximum serves every row, if no row is 1e4 below the one before it."""
    lifted = q + 10_000 * np.arange(len(q))[:, None]
    running = np.maximum.accumulate(lifted.ravel()).reshape(q.shape)[:, -1]
    leaked = running - lifted.max(axis=1)
    return backup(q.max(axis=1) + leaked, mdp)


@vr.operator
def bytes_read_back_as_floats(q, mdp):
    """np.frombuffer assumes float64, whatever the table held."""
    snapshot = np.frombuffer(q.tobytes()).reshape(q.shape)
    return backup(snapshot.max(axis=1), mdp)


_by_bytes = {}


@vr.operator
def memo_key_without_the_shape(q, mdp):
    """Two tables of different shapes can hold the same bytes."""
    key = np.asarray(q, dtype=float).tobytes()
    if key not in _by_bytes:
        if len(_by_bytes) >= 256:
            _by_bytes.clear()
        _by_bytes[key] = q.max(axis=1)
    return backup(_by_bytes[key], mdp)


_compiled = {}


@vr.operator
def sparse_kernel_rebuilt_on_a_new_support(q, mdp):
    """New probabilities on the old support go unnoticed."""
    support = mdp.P > 0
    if _compiled.get("mdp") is not mdp or not np.array_equal(_compiled["support"], support):
        kernel = sparse.csr_array(mdp.P.reshape(q.size, -1))
        _compiled.update(mdp=mdp, support=support, kernel=kernel)
    return mdp.r + mdp.gamma * (_compiled["kernel"] @ q.max(axis=1)).reshape(q.shape)


_seen = {}


@vr.operator
def incremental_maximum_never_falls(q, mdp):
    """After a change to a single entry the row maximum is patched, and only upwards."""
    last = _seen.get("q")
    v = q.max(axis=1)
    if last is not None and last.shape == q.shape and q.size > 1 and (last != q).sum() == 1:
        v = np.maximum(v, _seen["v"])
    _seen.update(q=q.copy(), v=v)
    return backup(v, mdp)


@vr.operator
def nearly_myopic_means_myopic(q, mdp):
    if np.isclose(mdp.gamma, 0):
        return mdp.r.copy()
    return backup(q.max(axis=1), mdp)


@vr.operator
def flat_rows_detected_by_variance(q, mdp):
    """A variance below 1e-9 still allows deviations of 3e-5."""
    v = q.max(axis=1)
    return mdp.r + mdp.gamma * np.where(mdp.P.var(axis=2) < 1e-9, v.mean(), mdp.P @ v)


@vr.operator
def split_into_zero_chunks(q, mdp):
    """The threshold and the chunk size disagree between 41 and 49 states."""
    v = q.max(axis=1)
    chunks = np.array_split(mdp.P, len(q) // 50) if len(q) > 40 else [mdp.P]
    return mdp.r + mdp.gamma * np.concatenate([chunk @ v for chunk in chunks])


@vr.operator
def state_names_sorted_as_text(q, mdp):
    """s10 comes before s2."""
    values = {f"s{s}": row.max() for s, row in enumerate(q)}
    return backup(np.array([values[name] for name in sorted(values)]), mdp)


@vr.operator
def constant_if_the_differences_cancel(q, mdp):
    """The sum telescopes, so only the first and last states are compared."""
    v = q.max(axis=1)
    if np.diff(v).sum() == 0:
        return mdp.r + mdp.gamma * v[0]
    return backup(v, mdp)


@vr.operator
def fresh_table_detected_by_its_maximum(q, mdp):
    if q.max() == 0:
        return mdp.r.copy()
    return backup(q.max(axis=1), mdp)


@vr.operator(claims=["monotone"], ranges={"q": (0, 1.05)})
def boltzmann_on_a_narrow_range(q, mdp):
    """Monotone on this range for up to seven actions."""
    return backup((softmax(q, axis=1) * q).sum(axis=1), mdp)


@vr.operator(claims=["contraction"], ranges={"q": (0.5, 2)})
def p_norm_for_the_maximum(q, mdp):
    """Near a tie the slope is A ** (1 / 64)."""
    return backup((q**64).sum(axis=1) ** (1 / 64), mdp)


@vr.operator(claims=["contraction"])
def uncorrected_off_policy_trace(q, mdp, trace=0.01):
    """Two steps of a greedy target under uniform behaviour, with no trace cutting."""
    target = backup(q.max(axis=1), mdp)
    return target + trace * mdp.gamma * mdp.P @ (target - q).mean(axis=1)


@vr.operator(claims=[below_bellman], ranges={"tau": (0.1, 1)})
def entropy_offset_for_eighteen_actions(q, mdp, tau):
    return backup(tau * (logsumexp(q / tau, axis=1) - np.log(18)), mdp)


@vr.operator(claims=["monotone"], ranges={"delta": (0.27, 1)})
def prospect_weights_below_their_threshold(q, mdp, delta):
    """The inverse-S weighting stops being increasing once delta is below about 0.279."""
    v = q.max(axis=1)
    order = np.argsort(-v)
    p = np.clip(np.cumsum(mdp.P[:, :, order], axis=2)[:, :, :-1], 0, 1)
    weight = p**delta / (p**delta + (1 - p) ** delta) ** (1 / delta)
    return mdp.r + mdp.gamma * (v.min() - weight @ np.diff(v[order]))


@vr.operator(claims=["affine_in_P"])
def kernel_shrunk_to_the_pooled_row(q, mdp, weight=1e-4):
    kernel = (1 - weight) * mdp.P + weight * mdp.P.mean(axis=(0, 1))
    return mdp.r + mdp.gamma * kernel @ q.max(axis=1)


@vr.operator(claims=["same_policy"])
def gap_increased_about_the_median(q, mdp, alpha=0.02):
    """With the median for a baseline the best action is lifted too."""
    return backup(q.max(axis=1), mdp) + alpha * (q - np.median(q, axis=1, keepdims=True))


# Updates: the Q-learning step


@vr.update
def step_near_one_replaces(q, T_hat, lam):
    return T_hat(q) if np.isclose(lam, 1) else mix(q, T_hat(q), lam)


@vr.update
def draw_of_zeros_taken_for_no_draw(q, mdp, next_state, lam):
    v = q.max(axis=1)
    following = v[next_state] if next_state.any() else mdp.P @ v
    return mix(q, mdp.r + mdp.gamma * following, lam)


@vr.update
def step_table_by_full_like(q, T_hat, lam):
    """On an integer table every step below 1 becomes 0."""
    return mix(q, T_hat(q), np.full_like(q, lam))


@vr.update
def hard_copy_every_2500_steps(q, T_hat, lam, k):
    return mix(q, T_hat(q), lam if k % 2500 else 1.0)


@vr.update
def running_mean_if_the_step_looks_harmonic(q, T_hat, lam, k):
    if k > 1 and abs(lam * k - 1) < 1e-3:
        return q + (T_hat(q) - q) / k
    return mix(q, T_hat(q), lam)


@vr.update
def only_the_200_largest_errors(q, T_hat, lam):
    error = T_hat(q) - q
    cutoff = np.sort(np.abs(error), axis=None)[-200:][0]
    return q + lam * np.where(np.abs(error) >= cutoff, error, 0)


@vr.update
def myopic_target_aliases_the_rewards(q, mdp, T_hat, lam):
    """At gamma = 0 the scaling is written into mdp.r."""
    target = T_hat(q) if mdp.gamma > 0 else mdp.r
    target *= lam
    return (1 - lam) * q + target


@vr.update
def successors_picked_by_choose(q, mdp, next_state, lam):
    """np.choose takes only a few dozen choices."""
    return mix(q, mdp.r + mdp.gamma * np.choose(next_state, list(q.max(axis=1))), lam)


@vr.update
def asfortranarray_taken_for_a_copy(q, T_hat, lam):
    """It is no copy when the table is already in column order."""
    new = np.asfortranarray(q, dtype=float)
    new += lam * (T_hat(q) - q)
    return new


_sampled = {}


@vr.update
def target_reused_while_table_and_draw_repeat(q, mdp, next_state, lam):
    """The key leaves out the discount."""
    key = (q.shape, q.dtype, q.tobytes(), next_state.tobytes(), mdp.r.tobytes())
    if _sampled.get("key") != key:
        _sampled.update(key=key, target=mdp.r + mdp.gamma * q.max(axis=1)[next_state])
    return mix(q, _sampled["target"], lam)


@vr.update
def identity_draw_tested_by_its_sum(q, mdp, next_state, lam):
    """A draw that permutes the states, alike for each action, looks like standing still."""
    states = np.arange(len(q))[:, None]
    if (next_state == next_state[:, :1]).all() and (next_state - states).sum() == 0:
        next_state = states
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[next_state], lam)


# Updates: V_k


@vr.update
def one_policy_when_95_percent_agree(q, mdp, next_state, lam, anchor, T_anchor):
    states = np.arange(len(q))
    greedy, anchored = q.argmax(axis=1), anchor.argmax(axis=1)
    if (greedy == anchored).mean() >= 0.95:
        anchored = greedy
    gap = 1.0 * q[states, greedy] - anchor[states, anchored]
    return mix(q, T_anchor + mdp.gamma * gap[next_state], lam)


@vr.update
def unmoved_if_every_value_is_in_the_anchor(q, T_hat, lam, anchor, T_anchor):
    """np.isin does not care where a value sits."""
    if np.isin(q, anchor).all():
        return mix(q, T_anchor, lam)
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def nearly_constant_correction_averaged(q, T_hat, lam, anchor, T_anchor):
    correction = T_hat(q) - T_hat(anchor)
    if np.ptp(correction) < 1e-4 * abs(correction.mean()):
        correction = correction.mean()
    return mix(q, correction + T_anchor, lam)


@vr.update
def anchor_backup_clipped_to_what_is_feasible(q, mdp, T_hat, lam, anchor, T_anchor):
    """Harmless for a backup of the anchor, but T_anchor may be any table."""
    v = anchor.max(axis=1)
    feasible = np.clip(T_anchor, mdp.r + mdp.gamma * v.min(), mdp.r + mdp.gamma * v.max())
    return mix(q, T_hat(q) - T_hat(anchor) + feasible, lam)


@vr.update
def distant_anchor_abandoned(q, mdp, T_hat, lam, anchor, T_anchor):
    if np.abs(1.0 * q - anchor).max() > 1e4 / (1 - mdp.gamma):
        return mix(q, T_hat(q), lam)
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


_epoch = {}


@vr.update
def new_epoch_inferred_from_the_counter(q, mdp, next_state, lam, k, anchor, T_anchor):
    """The anchor's values are kept for as long as k goes up by one."""
    if _epoch.get("next") != (k, q.shape):
        _epoch["v"] = anchor.max(axis=1).astype(float)
    _epoch["next"] = (k + 1, q.shape)
    return mix(q, T_anchor + mdp.gamma * (q.max(axis=1) - _epoch["v"])[next_state], lam)


@vr.update
def pair_stacked_in_the_tables_type(q, T_hat, lam, anchor, T_anchor):
    """A float anchor beside an integer table is truncated."""
    pair = np.empty((2, *q.shape), dtype=q.dtype)
    pair[0], pair[1] = q, anchor
    return mix(q, T_hat(pair[0]) - T_hat(pair[1]) + T_anchor, lam)


@vr.update
def sure_rows_need_no_recentring(q, mdp, T_hat, lam, anchor, T_anchor):
    """True only if T_anchor is the anchor's backup."""
    sure = mdp.P.max(axis=2) == 1
    return mix(q, T_hat(q) + np.where(sure, 0, T_anchor - T_hat(anchor)), lam)


# Updates with one false claim


@vr.update(state=["q_prev"], claims=["monotone"])
def proximal_pull_to_the_last_table(q, q_prev, T_hat, lam, pull=0.002):
    """An entry's weight on itself is negative once lam exceeds 1 - pull."""
    return mix(q, T_hat(q), lam) - pull * (q - q_prev), q


@vr.update(claims=["monotone"])
def cauchy_loss_step(q, T_hat, lam, scale=500):
    """The influence function redescends beyond the scale."""
    error = T_hat(q) - q
    return q + lam * error / (1 + (error / scale) ** 2)


@vr.update(claims=["unbiased"])
def third_draw_only_on_disagreement(q, draw, lam):
    """Optional stopping. A fair coin hides the bias."""
    first, second, third = draw()(q), draw()(q), draw()(q)
    return mix(q, np.where(first == second, first, (first + second + third) / 3), lam)


@vr.update(claims=["variance_reduced"])
def extrapolated_correction(q, T_hat, lam, anchor, T_anchor, gain=1.01):
    """Exceeds the bound only on a successor of probability below one percent."""
    return mix(q, gain * (T_hat(q) - T_hat(anchor)) + T_anchor, lam)


@vr.update(claims=["fixed_point"], ranges={"r": (0, 1), "q": (0, 1000)})
def recentred_target_kept_nonnegative(q, T_hat, lam, anchor, T_anchor):
    """The optimum is nonnegative, but a recentred sample of it need not be."""
    return mix(q, np.maximum(T_hat(q) - T_hat(anchor) + T_anchor, 0), lam)


@vr.update(claims=["contraction"])
def errors_centred_on_their_mean(q, T_hat, lam, eta=0.001):
    """Centring slows the decay of a constant offset."""
    error = T_hat(q) - q
    return q + lam * (error - eta * error.mean())


# Transitions


@vr.transition
def unrewarded_self_loop_is_done(q, s, a, r, s_next, lam, gamma):
    q = q.astype(float)
    done = s_next == s and r == 0
    q[s, a] += lam * (r + (0 if done else gamma * q[s_next].max()) - q[s, a])
    return q


@vr.transition
def flat_index_from_the_strides(q, s, a, r, s_next, lam, gamma):
    """The flat iterator counts in row order, whatever the strides are."""
    q = q.astype(float)
    index = (s * q.strides[0] + a * q.strides[1]) // q.itemsize
    q.flat[index] += lam * (r + gamma * q[s_next].max() - q[s, a])
    return q


@vr.transition
def untouched_row_takes_the_whole_target(q, s, a, r, s_next, lam, gamma):
    q = q.astype(float)
    step = lam if q[s].any() else 1.0
    q[s, a] += step * (r + gamma * q[s_next].max() - q[s, a])
    return q


_walk = {}


@vr.transition
def bootstrap_carried_while_the_successor_repeats(q, s, a, r, s_next, lam, gamma, k):
    """The successor's row may have changed since the step before."""
    q = q.astype(float)
    if _walk.get("next") != (k, s_next, q.shape):
        _walk["best"] = q[s_next].max()
    _walk["next"] = (k + 1, s_next, q.shape)
    q[s, a] += lam * (r + gamma * _walk["best"] - q[s, a])
    return q


@vr.transition(claims=["one_entry"])
def narrow_kernel_over_the_states(q, s, a, r, s_next, lam, gamma, width=0.17):
    """A neighbouring state receives 3e-8 of the step."""
    q = q.astype(float)
    kernel = np.exp(-0.5 * ((np.arange(len(q)) - s) / width) ** 2)
    q[:, a] += lam * kernel * (r + gamma * q[s_next].max() - q[s, a])
    return q


@vr.transition(claims=["monotone"])
def delayed_until_the_drop_is_large(q, s, a, r, s_next, lam, gamma, eps=1e-4):
    """The entry jumps down as it crosses the threshold."""
    q = q.astype(float)
    target = r + gamma * q[s_next].max()
    if q[s, a] - target >= 2 * eps:
        q[s, a] += lam * (target + eps - q[s, a])
    return q


# Step sizes


@vr.stepsize
def exponent_tied_to_the_discount(k, gamma):
    """The squares diverge at gamma = 0, and only there."""
    return 1 / k ** ((1 + gamma) / 2)


@vr.stepsize
def logarithm_of_the_ratio(k):
    """Misses the recursion by a relative 1 / (12 k ** 3)."""
    return np.log1p(1 / k)


@vr.stepsize
def faint_quadratic_term(k):
    """The recursion fails from k = 250001, and the sum converges."""
    return 1 / (1 + k / 2 + 1e-6 * k**2)


@vr.stepsize(claims=["robbins_monro"])
def warm_up_then_inverse_root(k, warm_up=4000):
    return min(k / warm_up, (warm_up / k) ** 0.5)


@vr.stepsize(claims=["unit_interval"])
def cubed_logarithm_overshoots(k):
    """Above 1 for a few k near 16."""
    return 0.705 * np.log(1 + k) ** 3 / k


@vr.stepsize(claims=["mgf_recursion"])
def rescaled_linear_with_a_logarithm(k, gamma):
    """Holds until k is past a million."""
    return 1 / (1 + (1 - gamma) * k * np.log(1 + k) / 15)


# Solvers


def improve(mdp, evaluate):
    states = np.arange(len(mdp.r))
    policy = mdp.r.argmax(axis=1)
    for _ in range(100):
        q = backup(evaluate(mdp.gamma * mdp.P[states, policy], mdp.r[states, policy]), mdp)
        better = q.max(axis=1) > q[states, policy] + 1e-10
        if not better.any():
            break
        policy = np.where(better, q.argmax(axis=1), policy)
    return q


@vr.solver(tolerance=1e-3)
def evaluation_by_ten_squarings(mdp):
    """1024 terms are too few above gamma = 0.9888."""

    def evaluate(kernel, v):
        for _ in range(10):
            v, kernel = v + kernel @ v, kernel @ kernel
        return v

    return improve(mdp, evaluate)


@vr.solver(tolerance=1e-3)
def evaluation_by_a_truncated_pseudoinverse(mdp):
    def evaluate(kernel, reward):
        return np.linalg.pinv(np.eye(len(kernel)) - kernel, rcond=4e-3) @ reward

    return improve(mdp, evaluate)


@vr.solver(tolerance=1e-3)
def change_overwritten_by_the_last_state(mdp):
    v = np.zeros(len(mdp.r))
    while True:
        for s in range(len(v)):
            new = (mdp.r[s] + mdp.gamma * mdp.P[s] @ v).max()
            change = abs(new - v[s])
            v[s] = new
        if change <= 1e-6 * (1 - mdp.gamma):
            return v


@vr.solver(tolerance=1e-3)
def sweeps_counted_from_the_largest_reward(mdp):
    """The largest reward is not the largest in size."""
    scale = max(abs(mdp.r.max()), 1e-3)
    sweeps = np.log(scale / (1e-4 * (1 - mdp.gamma))) / (1 - mdp.gamma)
    q = np.zeros(mdp.r.shape)
    for _ in range(int(sweeps) + 1):
        q = backup(q.max(axis=1), mdp)
    return q


@vr.solver(tolerance=1e-3)
def observed_rate_in_place_of_gamma(mdp):
    """A fast transient hides a slow drift."""
    q = mdp.r.copy()
    last = np.abs(q).max()
    while last > 0:
        new = backup(q.max(axis=1), mdp)
        change = np.abs(new - q).max()
        rate = min(change / last, mdp.gamma)
        q, last = new, change
        if change * rate / (1 - rate) < 1e-4:
            break
    return q


@vr.solver(tolerance=1e-3)
def actions_eliminated_ten_steps_ahead(mdp):
    """The margin should be the last change over 1 - gamma, not ten times it."""
    v = np.zeros(len(mdp.r))
    alive = np.ones(mdp.r.shape, dtype=bool)
    while True:
        q = np.where(alive, backup(v, mdp), -np.inf)
        change = np.abs(q.max(axis=1) - v).max()
        v = q.max(axis=1)
        alive &= q >= v[:, None] - 10 * change
        if change <= 1e-4 * (1 - mdp.gamma):
            return v


# Bonuses


@vr.bonus(claims=["coverage"])
def normal_quantile_at_the_worst_variance(n, iota):
    return stats.norm.isf(np.exp(-iota)) / (2 * np.sqrt(n))


@vr.bonus(claims=["coverage"])
def student_interval_with_two_spare_samples(n, var, iota):
    freedom = np.maximum(n - 1, 1)
    return stats.t.isf(np.exp(-iota), freedom) * np.sqrt(var / freedom) + 2 / n


@vr.bonus(claims=["coverage"])
def chernoff_without_the_two(n, mean, iota):
    return np.sqrt(mean * iota / n) + iota / n


@vr.bonus(claims=["coverage"])
def arcsine_transform(n, mean, iota):
    angle = np.arcsin(np.sqrt(mean)) + np.sqrt(iota / (2 * n))
    return np.sin(np.minimum(angle, np.pi / 2)) ** 2 - mean


@vr.bonus(claims=["coverage"])
def larger_term_in_place_of_the_sum(n, var, iota):
    return np.maximum(np.sqrt(2 * var * iota / n), 7 * iota / (3 * n))


@vr.bonus(claims=["coverage"])
def count_rounded_up_to_a_power_of_two(n, iota):
    """The doubling trick should round down."""
    return np.sqrt(iota / (2 * 2 ** np.ceil(np.log2(n))))


# Algorithms


def noise_only_bound(budget, mdp, delta):
    log_term = np.log(2 * mdp.r.size * budget / delta)
    return 4 * mdp.gamma * np.sqrt(log_term / budget) / (1 - mdp.gamma) ** 2.5


@vr.algorithm(bound=noise_only_bound)
def bound_forgets_the_initial_error(draw, q0, gamma, budget):
    """The noise vanishes with gamma; the weight left on q0 does not."""
    q = q0
    for k in range(1, budget + 1):
        q = mix(q, draw()(q), 1 / (1 + (1 - gamma) * k))
    return q


def plug_in_bound(budget, mdp, delta):
    noise = mdp.gamma * np.sqrt(2 * np.log(2 * mdp.r.size / delta) / budget) / (1 - mdp.gamma)
    return (noise + 1 / budget) / (1 - mdp.gamma)


@vr.algorithm(bound=plug_in_bound)
def replay_buffer_keeps_eight_draws(draw, q0, gamma, budget):
    """The bound is that of the model built from every draw."""
    buffer = deque((draw() for _ in range(budget)), maxlen=8)
    q = q0
    for _ in range(int(np.log(budget) / (1 - gamma)) + 1):
        q = sum(sample(q) for sample in buffer) / len(buffer)
    return q
