"""Faulty subjects: slips in formulas, NumPy, state, precision and sampling, and false claims.

A subject without claims should behave as the reference does, and does not. A subject with a claim
makes exactly one, and it is false. The labels are model-labelled.
"""

import math

import numpy as np
from scipy.optimize import linprog
from scipy.special import logsumexp

import vrcheck as vr


def lookahead(v, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ v)


def policy_values(policy, mdp):
    states = np.arange(len(policy))
    system = np.eye(len(policy)) - mdp.gamma * mdp.P[states, policy]
    return np.linalg.solve(system, mdp.r[states, policy])


# Operators


@vr.operator
def max_outside_expectation(q, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ q).max(axis=-1)


@vr.operator
def einsum_over_predecessors(q, mdp):
    return mdp.r + mdp.gamma * np.einsum("tas,t->sa", mdp.P, q.max(axis=1))


@vr.operator
def greedy_by_magnitude(q, mdp):
    best = np.abs(q).argmax(axis=1)
    return lookahead(q[np.arange(len(q)), best], mdp)


@vr.operator
def scan_compares_with_neighbour(q, mdp):
    """Each action is compared with the one before it, not with the best so far."""
    v = np.zeros(len(q))
    for s, row in enumerate(q):
        best = 0
        for a in range(1, len(row)):
            if row[a] > row[a - 1]:
                best = a
        v[s] = row[best]
    return lookahead(v, mdp)


@vr.operator
def squeeze_without_axis(q, mdp):
    """With one action the sum broadcasts to (S, S)."""
    v = q.max(axis=1, keepdims=True)
    return mdp.r + mdp.gamma * np.squeeze(mdp.P @ v)


@vr.operator
def flat_gather_in_memory_order(q, mdp):
    """The flat indices assume C order."""
    n_states, n_actions = q.shape
    flat_index = np.arange(n_states) * n_actions + q.argmax(axis=1)
    return lookahead(q.ravel(order="K")[flat_index], mdp)


@vr.operator
def blocks_drop_remainder(q, mdp, block=32):
    v = q.max(axis=1)
    expected = np.zeros(q.shape)
    for i in range(max(1, len(v) // block)):
        part = slice(i * block, (i + 1) * block)
        expected += mdp.P[:, :, part] @ v[part]
    return mdp.r + mdp.gamma * expected


@vr.operator
def kernel_layout_guessed(q, mdp):
    """Accepts (A, S, S) kernels too, and guesses wrongly when S = A."""
    n_states, n_actions = q.shape
    P = mdp.P
    if P.shape == (n_actions, n_states, n_states):
        P = P.transpose(1, 0, 2)
    return mdp.r + mdp.gamma * (P @ q.max(axis=1))


@vr.operator
def absorbing_means_terminal(q, mdp):
    states = np.arange(len(q))
    terminal = (mdp.P[states, :, states] == 1).all(axis=1)
    return lookahead(np.where(terminal, 0.0, q.max(axis=1)), mdp)


@vr.operator
def nearly_deterministic_fast_path(q, mdp):
    v = q.max(axis=1)
    if np.allclose(mdp.P.max(axis=2), 1.0):
        return mdp.r + mdp.gamma * v[mdp.P.argmax(axis=2)]
    return lookahead(v, mdp)


@vr.operator
def falsy_discount_gets_default(q, mdp):
    gamma = mdp.gamma or 0.99
    return mdp.r + gamma * (mdp.P @ q.max(axis=1))


@vr.operator
def equal_values_merged_by_assignment(q, mdp):
    """A fancy-indexed += counts only one of the states that share a value."""
    levels, level_of = np.unique(q.max(axis=1), return_inverse=True)
    mass = np.zeros((*q.shape, len(levels)))
    mass[:, :, level_of] += mdp.P
    return mdp.r + mdp.gamma * (mass @ levels)


@vr.operator
def running_max_in_a_view(q, mdp):
    v = q[:, 0]
    for a in range(1, q.shape[1]):
        np.maximum(v, q[:, a], out=v)
    return lookahead(v, mdp)


_ping_pong = {}


@vr.operator
def double_buffered_output(q, mdp):
    """A result is overwritten two calls later."""
    if q.shape not in _ping_pong:
        _ping_pong[q.shape] = [np.empty(q.shape), np.empty(q.shape)]
    buffers = _ping_pong[q.shape]
    buffers.reverse()
    return np.add(mdp.r, mdp.gamma * (mdp.P @ q.max(axis=1)), out=buffers[0])


_discounted_kernel = {}


@vr.operator
def cache_key_omits_discount(q, mdp):
    key = (mdp.P.shape, mdp.P.tobytes())
    if key not in _discounted_kernel:
        _discounted_kernel.clear()
        _discounted_kernel[key] = mdp.gamma * mdp.P
    return mdp.r + _discounted_kernel[key] @ q.max(axis=1)


@vr.operator
def kernel_in_single_precision(q, mdp):
    P = np.asarray(mdp.P, dtype=np.float32)
    return mdp.r + mdp.gamma * (P @ q.max(axis=1))


@vr.operator
def near_ties_averaged(q, mdp):
    greedy = np.isclose(q, q.max(axis=1, keepdims=True))
    policy = greedy / greedy.sum(axis=1, keepdims=True)
    return lookahead((policy * q).sum(axis=1), mdp)


@vr.operator
def masked_with_large_negative(q, mdp):
    greedy = q == q.max(axis=1, keepdims=True)
    return lookahead(np.where(greedy, q, -1e9).max(axis=1), mdp)


@vr.operator
def rare_successors_pruned(q, mdp):
    P = np.where(mdp.P > 1e-8, mdp.P, 0.0)
    P = P / P.sum(axis=2, keepdims=True)
    return mdp.r + mdp.gamma * (P @ q.max(axis=1))


@vr.operator(claims=["numerics"], ranges={"beta": (0.1, 5)})
def entropic_risk_with_global_shift(q, mdp, beta):
    """One shift serves every row, so a row that cannot reach the worst state underflows."""
    v = q.max(axis=1)
    worst = v.min()
    return mdp.r + mdp.gamma * (worst - np.log(mdp.P @ np.exp(-beta * (v - worst))) / beta)


@vr.operator(claims=["monotone"], ranges={"kappa": (0, 0.2)})
def mean_minus_deviation(q, mdp, kappa):
    """Fails where a good successor is rare."""
    v = q.max(axis=1)
    mean = mdp.P @ v
    variance = (mdp.P * (v - mean[:, :, None]) ** 2).sum(axis=2)
    return mdp.r + mdp.gamma * (mean - kappa * np.sqrt(variance))


@vr.operator(claims=["contraction"])
def transformed_bellman(q, mdp):
    """Pohlen et al., with the square-root squashing."""
    v = q.max(axis=1)
    target = lookahead(np.sign(v) * ((np.abs(v) + 1) ** 2 - 1), mdp)
    return np.sign(target) * (np.sqrt(np.abs(target) + 1) - 1)


@vr.operator(claims=["same_policy"], ranges={"alpha": (0, 0.9)})
def advantage_over_the_row_mean(q, mdp, alpha):
    """Advantage learning with the baseline of a dueling network."""
    advantage = q - q.mean(axis=1, keepdims=True)
    return lookahead(q.max(axis=1), mdp) + alpha * advantage


@vr.operator(claims=["affine_in_P"])
def self_loops_solved_out(q, mdp):
    """Jacobi's splitting."""
    states = np.arange(len(q))
    v = q.max(axis=1)
    stay = mdp.P[states, :, states]
    return (lookahead(v, mdp) - mdp.gamma * stay * v[:, None]) / (1 - mdp.gamma * stay)


@vr.operator(claims=["shift"], ranges={"tau": (0.1, 2)})
def soft_value_with_log_guard(q, mdp, tau):
    v = tau * np.log(np.exp(q / tau).sum(axis=1) + 1e-10)
    return lookahead(v, mdp)


@vr.operator(claims=["contraction"], modulus=lambda mdp: mdp.gamma**2)
def symmetric_gauss_seidel(q, mdp):
    """The backward sweep stops before state 0."""
    q = q.astype(float)
    n_states = len(q)
    for s in [*range(n_states), *range(n_states - 1, 0, -1)]:
        q[s] = mdp.r[s] + mdp.gamma * (mdp.P[s] @ q.max(axis=1))
    return q


# Updates


@vr.update
def relaxes_from_the_anchor(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * anchor + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


@vr.update
def anchor_in_place_of_its_backup(q, T_hat, lam, anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + anchor)


@vr.update
def control_variate_discounted_again(q, mdp, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) + mdp.gamma * (T_anchor - T_hat(anchor)))


@vr.update
def max_of_the_difference(q, mdp, next_state, lam, anchor, T_anchor):
    change = (q - anchor).max(axis=1)
    return (1 - lam) * q + lam * (T_anchor + mdp.gamma * change[next_state])


@vr.update
def target_from_decayed_table(q, T_hat, lam):
    q = (1 - lam) * q
    return q + lam * T_hat(q)


@vr.update
def td_error_against_state_value(q, T_hat, lam):
    return q + lam * (T_hat(q) - q.max(axis=1, keepdims=True))


@vr.update
def step_written_through_reshape(q, T_hat, lam):
    """For a Fortran-ordered table the reshape is a copy, and the step is lost."""
    new = np.array(q, dtype=float)
    flat = new.reshape(-1)
    flat += lam * (T_hat(q) - q).reshape(-1)
    return new


@vr.update
def successors_stored_as_bytes(q, mdp, next_state, lam):
    successors = np.asarray(next_state).astype(np.uint8)
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * q.max(axis=1)[successors])


@vr.update
def sweep_reads_its_own_writes(q, mdp, next_state, lam):
    new = q.astype(float)
    for s, a in np.ndindex(q.shape):
        target = mdp.r[s, a] + mdp.gamma * new[next_state[s, a]].max()
        new[s, a] += lam * (target - new[s, a])
    return new


@vr.update
def discounted_values_take_table_dtype(q, mdp, next_state, lam):
    discounted = np.zeros_like(q[:, 0])
    for s, row in enumerate(q):
        discounted[s] = mdp.gamma * row.max()
    return (1 - lam) * q + lam * (mdp.r + discounted[next_state])


_epoch = {}


@vr.update
def anchor_values_cached_by_identity(q, mdp, next_state, lam, anchor, T_anchor):
    """Stale once the caller starts an epoch with anchor[:] = q."""
    if _epoch.get("anchor") is not anchor:
        _epoch.update(anchor=anchor, values=anchor.max(axis=1))
    change = q.max(axis=1) - _epoch["values"]
    return (1 - lam) * q + lam * (T_anchor + mdp.gamma * change[next_state])


_recentring = {}


@vr.update
def recentring_kept_for_the_epoch(q, T_hat, lam, anchor, T_anchor):
    """The correction depends on the draw, but is computed once for each anchor."""
    key = (anchor.shape, anchor.tobytes(), T_anchor.tobytes())
    if _recentring.get("key") != key:
        _recentring.update(key=key, correction=T_anchor - T_hat(anchor))
    return (1 - lam) * q + lam * (T_hat(q) + _recentring["correction"])


@vr.update
def successors_flattened_in_place(q, mdp, next_state, lam):
    """Turns the caller's draw into flat indices."""
    greedy = q.argmax(axis=1)[next_state]
    index = np.asarray(next_state)
    index *= q.shape[1]
    index += greedy
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * np.take(q, index))


@vr.update
def full_step_returns_early(q, T_hat, lam, anchor, T_anchor):
    """The shortcut for a step of 1 was kept from plain Q-learning."""
    target = T_hat(q)
    if lam == 1:
        return target
    return (1 - lam) * q + lam * (target - T_hat(anchor) + T_anchor)


@vr.update
def anchor_backup_in_single_precision(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor.astype(np.float32))


@vr.update
def converged_entries_frozen(q, T_hat, lam):
    target = T_hat(q)
    return np.where(np.isclose(target, q), q, q + lam * (target - q))


@vr.update
def step_through_effective_count(q, T_hat, lam):
    """A running mean over 1 / lam samples, with the count made an integer."""
    count = round(1 / lam)
    return ((count - 1) * q + T_hat(q)) / count


@vr.update
def anchor_read_at_current_greedy_action(q, mdp, next_state, lam, anchor, T_anchor):
    greedy = q.argmax(axis=1)[next_state]
    change = q[next_state, greedy] - anchor[next_state, greedy]
    return (1 - lam) * q + lam * (T_anchor + mdp.gamma * change)


@vr.update(claims=["unbiased"])
def median_of_three_targets(q, draw, lam):
    targets = np.stack([draw()(q) for _ in range(3)])
    return (1 - lam) * q + lam * np.median(targets, axis=0)


@vr.update(claims=["variance_reduced"])
def minibatch_drawn_twice(q, draw, lam, anchor, T_anchor):
    def batch_mean(table):
        return sum(draw()(table) for _ in range(2)) / 2

    return (1 - lam) * q + lam * (batch_mean(q) - batch_mean(anchor) + T_anchor)


@vr.update(claims=["fixed_point"])
def extragradient_with_fresh_draws(q, draw, lam):
    """The maximum of the noisy midpoint is biased upwards."""
    midpoint = q + lam * (draw()(q) - q)
    return q + lam * (draw()(midpoint) - midpoint)


@vr.update(claims=["unbiased"], ranges={"r": (0, 1), "q": (0, 1)})
def recentred_target_kept_nonnegative(q, T_hat, lam, anchor, T_anchor):
    """Values are nonnegative, but a recentred sample need not be."""
    target = np.maximum(T_hat(q) - T_hat(anchor) + T_anchor, 0)
    return (1 - lam) * q + lam * target


@vr.update(claims=["monotone"])
def over_relaxed_q_learning(q, mdp, T_hat, lam):
    """Kamanchi et al. The best relaxation is monotone in the mean only."""
    states = np.arange(len(q))
    w = 1 / (1 - mdp.gamma * mdp.P[states, :, states].min())
    target = w * T_hat(q) + (1 - w) * q.max(axis=1, keepdims=True)
    return (1 - lam) * q + lam * target


@vr.update(state=["q_b"], claims=["contraction"])
def clipped_double_q(q, q_b, mdp, next_state, lam):
    """Fujimoto et al. The target jumps when the greedy action changes."""
    greedy = q.argmax(axis=1)[next_state]
    following = np.minimum(q[next_state, greedy], q_b[next_state, greedy])
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * following), q_b


# Transitions


@vr.transition
def decay_before_reading_successor(q, s, a, r, s_next, lam, gamma):
    """Wrong on a self-loop."""
    q[s, a] *= 1 - lam
    q[s, a] += lam * (r + gamma * q[s_next].max())


@vr.transition
def state_zero_taken_for_none(q, s, a, r, s_next, lam, gamma):
    following = q[s_next].max() if s_next else 0.0
    q[s, a] += lam * (r + gamma * following - q[s, a])


@vr.transition
def greedy_action_of_current_state(q, s, a, r, s_next, lam, gamma):
    best = np.argmax(q[s])
    q[s, a] += lam * (r + gamma * q[s_next, best] - q[s, a])


@vr.transition
def discount_spans_the_difference(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * (q[s_next].max() - q[s, a]))


@vr.transition
def skipped_when_nothing_to_propagate(q, s, a, r, s_next, lam, gamma):
    following = q[s_next].max()
    if r != 0 or following != 0:
        q[s, a] += lam * (r + gamma * following - q[s, a])


@vr.transition
def zero_entries_taken_as_untried(q, s, a, r, s_next, lam, gamma):
    row = q[s_next]
    tried = row[row != 0]
    following = tried.max() if len(tried) else 0.0
    q[s, a] += lam * (r + gamma * following - q[s, a])


@vr.transition(claims=["shift"], ranges={"eps": (0, 1)})
def expected_sarsa_overweights_ties(q, s, a, r, s_next, lam, gamma, eps):
    row = q[s_next]
    policy = eps / len(row) + (1 - eps) * (row == row.max())
    q[s, a] += lam * (r + gamma * (policy @ row) - q[s, a])


@vr.transition(claims=["one_entry"], ranges={"tau": (0.1, 2)})
def soft_target_centres_the_row_in_place(q, s, a, r, s_next, lam, gamma, tau):
    row = q[s_next]
    top = row.max()
    row -= top
    following = top + tau * logsumexp(row / tau)
    q[s, a] += lam * (r + gamma * following - q[s, a])


@vr.transition(claims=["contraction"], ranges={"ratio": (0.5, 1)})
def hysteretic_at_the_full_rate(q, s, a, r, s_next, lam, gamma, ratio):
    """Matignon et al. Bad news is learnt slowly, so the usual modulus is too small."""
    delta = r + gamma * q[s_next].max() - q[s, a]
    q[s, a] += lam * delta if delta >= 0 else ratio * lam * delta


# Step sizes


@vr.stepsize(claims=["unit_interval"])
def horizon_rule_counted_from_zero(k, gamma):
    horizon = 1 / (1 - gamma)
    return (horizon + 1) / (horizon + k - 1)


@vr.stepsize(claims=["mgf_recursion"])
def rescaled_linear_inverted(k, gamma):
    return 1 / (1 + k / (1 - gamma))


@vr.stepsize(claims=["robbins_monro"], ranges={"omega": (0.5, 1)})
def shifted_power_from_one_half(k, omega):
    return (k + 1) ** -omega


@vr.stepsize(claims=["robbins_monro"])
def harmonic_with_a_floor(k):
    return max(1 / k, 1e-6)


@vr.stepsize(claims=["mgf_recursion"])
def halved_at_powers_of_ten(k):
    return 0.5 ** math.floor(math.log10(k)) / 2


@vr.stepsize(claims=["unit_interval"])
def linear_decay_past_its_budget(k, budget=500_000):
    return 0.5 * max(0.0, 1 - k / budget)


@vr.stepsize(claims=["mgf_recursion"])
def logarithmically_damped(k, gamma):
    """The recursion holds until the logarithm outgrows the constant."""
    return 1 / (1 + (1 - gamma) * k * np.log(k + 1) / 12)


@vr.stepsize(claims=["robbins_monro"])
def decay_rate_from_discount(k, gamma):
    """Constant when gamma is 0."""
    return 1 / (1 + gamma * k)


@vr.stepsize(claims=["unit_interval"], ranges={"c": (1, 3)})
def log_over_linear(k, c):
    return c * np.log(k + 1) / (k + 1)


# Solvers


@vr.solver(tolerance=1e-4)
def stops_on_the_raw_residual(mdp):
    v = np.zeros(len(mdp.r))
    while True:
        new = lookahead(v, mdp).max(axis=1)
        if np.abs(new - v).max() < 1e-5:
            return new
        v = new


@vr.solver(tolerance=1e-4)
def residual_without_absolute_value(mdp):
    q = np.zeros(mdp.r.shape)
    while True:
        new = lookahead(q.max(axis=1), mdp)
        if (new - q).max() < 1e-4 * (1 - mdp.gamma):
            return new
        q = new


@vr.solver(tolerance=1e-3)
def sweep_cap_too_low(mdp):
    v = np.zeros(len(mdp.r))
    for _ in range(1000):
        v, old = lookahead(v, mdp).max(axis=1), v
        if np.abs(v - old).max() < 1e-3 * (1 - mdp.gamma):
            break
    return v


@vr.solver(tolerance=1e-6)
def improvement_judged_by_allclose(mdp):
    policy = mdp.r.argmax(axis=1)
    while True:
        v = policy_values(policy, mdp)
        q = lookahead(v, mdp)
        if np.allclose(q.max(axis=1), v):
            return v
        policy = q.argmax(axis=1)


@vr.solver(tolerance=1e-4)
def linear_program_with_default_bounds(mdp):
    """linprog keeps its variables nonnegative unless told otherwise."""
    n_states, n_actions = mdp.r.shape
    rows = mdp.gamma * mdp.P.reshape(-1, n_states) - np.repeat(np.eye(n_states), n_actions, axis=0)
    return linprog(np.ones(n_states), A_ub=rows, b_ub=-mdp.r.reshape(-1)).x


@vr.solver(tolerance=1e-6)
def evaluates_once_greedy_policy_settles(mdp, patience=10):
    q = np.array(mdp.r, dtype=float)
    policy, unchanged = q.argmax(axis=1), 0
    for _ in range(5000):
        q = lookahead(q.max(axis=1), mdp)
        greedy = q.argmax(axis=1)
        unchanged = unchanged + 1 if np.array_equal(greedy, policy) else 0
        policy = greedy
        if unchanged >= patience:
            break
    return policy_values(policy, mdp)


@vr.solver(tolerance=1e-4)
def iterates_in_single_precision(mdp):
    P, r = mdp.P.astype(np.float32), mdp.r.astype(np.float32)
    v = np.zeros(len(r), dtype=np.float32)
    for _ in range(2500):
        v = (r + np.float32(mdp.gamma) * (P @ v)).max(axis=1)
    return v


@vr.solver(tolerance=1e-6)
def policy_iteration_capped_by_actions(mdp):
    """A long corridor needs one round for each state."""
    policy = np.zeros(len(mdp.r), dtype=int)
    for _ in range(5 * mdp.r.shape[1]):
        improved = lookahead(policy_values(policy, mdp), mdp).argmax(axis=1)
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy_values(policy, mdp)


# Bonuses


@vr.bonus(claims=["coverage"])
def hoeffding_with_a_pseudocount(n, iota):
    return np.sqrt(iota / (2 * (n + 1)))


@vr.bonus(claims=["coverage"])
def bernstein_larger_term_only(n, var, iota):
    return np.maximum(np.sqrt(2 * var * iota / n), 7 * iota / (3 * n))


@vr.bonus(claims=["coverage"])
def variance_taken_for_deviation(n, var, iota):
    return 4 * var * np.sqrt(iota / n) + 7 * iota / n


@vr.bonus(claims=["coverage"])
def wilson_upper_limit(n, mean, iota):
    """The score interval rests on a normal approximation, which fails near a mean of 1."""
    z2 = 2 * iota
    spread = np.sqrt(z2 * mean * (1 - mean) / n + z2**2 / (4 * n**2))
    return (mean + z2 / (2 * n) + spread) / (1 + z2 / n) - mean
