"""Subtle faults, model-labelled. Each breaks one of its claims somewhere on the stated domain."""

import math
from collections import deque

import numpy as np
from scipy import optimize, sparse, special, stats
from scipy.sparse.csgraph import breadth_first_order

import vrcheck as vr


def backup(v, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ v)


def mix(q, target, lam):
    return (1 - lam) * q + lam * target


# Operators that should be the Bellman operator


@vr.operator
def best_compared_with_its_neighbour(q, mdp):
    """Needs three actions."""
    v = q[:, 0]
    for a in range(1, q.shape[1]):
        v = np.where(q[:, a] > q[:, a - 1], q[:, a], v)
    return backup(v, mdp)


@vr.operator
def tournament_without_a_bye(q, mdp):
    """Loses the last of an odd number of actions, from nine on."""
    while q.shape[1] > 8:
        half = q.shape[1] // 2
        q = np.maximum(q[:, :half], q[:, half : 2 * half])
    return backup(q.max(axis=1), mdp)


@vr.operator
def third_argument_of_maximum(q, mdp):
    """With three actions, the last column is taken for the output."""
    if q.shape[1] == 3:
        left, stay, right = q.T.copy()
        return backup(np.maximum(left, stay, out=right), mdp)
    return backup(q.max(axis=1), mdp)


@vr.operator
def equal_values_scattered_once(q, mdp):
    """A fancy += does not accumulate, so states of equal value lose mass."""
    levels, level_of = np.unique(q.max(axis=1), return_inverse=True)
    mass = np.zeros((*q.shape, len(levels)))
    mass[:, :, level_of] += mdp.P
    return mdp.r + mdp.gamma * mass @ levels


@vr.operator
def outcomes_keyed_by_probability(q, mdp):
    """Equally likely successors overwrite one another."""
    v, out = q.max(axis=1), np.empty(q.shape)
    for s, a in np.ndindex(q.shape):
        outcomes = dict(zip(mdp.P[s, a], v, strict=True))
        out[s, a] = mdp.r[s, a] + mdp.gamma * sum(p * x for p, x in outcomes.items())
    return out


@vr.operator
def similar_rows_shared(q, mdp):
    """Rows of P that agree to six places share one expectation."""
    rows = mdp.P.reshape(q.size, -1)
    _, first, group = np.unique(rows.round(6), axis=0, return_index=True, return_inverse=True)
    return mdp.r + mdp.gamma * (rows[first] @ q.max(axis=1))[group].reshape(q.shape)


_by_text = {}


@vr.operator
def values_cached_by_printout(q, mdp):
    """A printout keeps eight digits."""
    key = str(q)
    if key not in _by_text:
        _by_text.clear()
        _by_text[key] = q.max(axis=1)
    return backup(_by_text[key], mdp)


_by_hash = {}


@vr.operator
def values_cached_by_hash(q, mdp):
    """In Python, −1 and −2 have the same hash."""
    key = hash((q.shape, *q.ravel().tolist()))
    if len(_by_hash) > 10_000:
        _by_hash.clear()
    return backup(_by_hash.setdefault(key, q.max(axis=1)), mdp)


@vr.operator
def adds_through_a_flat_view(q, mdp):
    """The view is a copy when q is stored by columns."""
    out = np.zeros_like(q, dtype=float)
    out += mdp.r
    flat = out.reshape(-1)
    flat += mdp.gamma * (mdp.P @ q.max(axis=1)).reshape(-1)
    return out


@vr.operator
def vectorize_takes_the_first_type(q, mdp):
    """If the first entry has no future value, all of them are cut to integers."""
    discount = np.vectorize(lambda x: mdp.gamma * x if x else 0)
    return mdp.r + discount(mdp.P @ q.max(axis=1))


@vr.operator
def branchless_max_by_squares(q, mdp):
    """The square overflows on integer tables whose entries differ by 3e9."""
    v = q[:, 0]
    if q.shape[1] == 2:
        return backup((v + q[:, 1] + np.sqrt((v - q[:, 1]) ** 2)) / 2, mdp)
    return backup(q.max(axis=1), mdp)


@vr.operator
def actions_with_close_kernels_merged(q, mdp):
    """Takes the MDP for a contextual bandit if the actions move almost alike."""
    P = mdp.P[:, :1] if np.allclose(mdp.P, mdp.P[:, :1]) else mdp.P
    return mdp.r + mdp.gamma * P @ q.max(axis=1)


@vr.operator
def blocks_overlap_by_one(q, mdp):
    """State 48 is counted twice."""
    v, total = q.max(axis=1), 0
    for start in range(0, len(v), 48):
        block = slice(start, start + 48 + 1)
        total = total + mdp.P[:, :, block] @ v[block]
    return mdp.r + mdp.gamma * total


@vr.operator
def wide_tables_padded_with_zeros(q, mdp):
    """The padding wins in a negative row of more than sixteen actions."""
    if q.shape[1] > 16:
        q = np.pad(q, ((0, 0), (0, -q.shape[1] % 16)))
    return backup(q.max(axis=1), mdp)


@vr.operator
def zeros_trimmed_at_both_ends(q, mdp):
    """A row that cannot reach state 0 slides to the left."""
    v, out = q.max(axis=1), np.empty(q.shape)
    for s, a in np.ndindex(q.shape):
        row = np.trim_zeros(mdp.P[s, a])
        out[s, a] = mdp.r[s, a] + mdp.gamma * row @ v[: len(row)]
    return out


@vr.operator
def flat_table_normalised_to_nothing(q, mdp):
    """A constant table gives 0/0, which is then replaced by 0."""
    low, width = float(q.min()), float(q.max()) - float(q.min())
    with np.errstate(invalid="ignore"):
        unit = (q.max(axis=1) - low) / width
    return backup(np.nan_to_num(low + width * unit), mdp)


@vr.operator
def minus_999_means_missing(q, mdp):
    return backup(np.ma.masked_values(q, -999).max(axis=1).filled(0), mdp)


@vr.operator
def reachable_states_in_a_bitmask(q, mdp):
    """The mask has 64 bits."""
    bits = np.left_shift(1, np.arange(len(q)))
    mask = np.bitwise_or.reduce(bits[mdp.P.any(axis=(0, 1))])
    return backup(np.where(mask & bits, q.max(axis=1), 0), mdp)


@vr.operator
def keys_joined_without_a_separator(q, mdp):
    """The pairs (1, 10) and (11, 0) collide."""
    rewards = {f"{s}{a}": r for (s, a), r in np.ndenumerate(mdp.r)}
    r = np.array([rewards[f"{s}{a}"] for s, a in np.ndindex(q.shape)]).reshape(q.shape)
    return r + mdp.gamma * mdp.P @ q.max(axis=1)


_workspace = {}


@vr.operator
def workspace_keeps_old_columns(q, mdp):
    """Wrong after a call with as many states and more actions."""
    S, A = q.shape
    if S not in _workspace or _workspace[S].shape[1] < A:
        _workspace[S] = np.empty((S, A))
    _workspace[S][:, :A] = q
    return backup(_workspace[S].max(axis=1), mdp)


@vr.operator
def median_overwrites_the_table(q, mdp):
    v = q.max(axis=1)
    centre = np.median(q, overwrite_input=True)
    return backup(v - centre, mdp) + mdp.gamma * centre


@vr.operator
def centred_in_place_and_restored(q, mdp):
    """The caller's table comes back changed in its last bits."""
    q = np.asarray(q, dtype=float)
    top = q.max()
    q -= top
    v = q.max(axis=1)
    q += top
    return backup(v + top, mdp)


_incumbents = {}


@vr.operator
def incumbent_action_kept(q, mdp):
    """The last call's greedy action stays unless it is beaten by 1e-6."""
    states, best = np.arange(len(q)), q.argmax(axis=1)
    old = _incumbents.get(q.shape, best)
    best = np.where(q[states, best] - 1e-6 > q[states, old], best, old)
    best = np.where(abs(q[states, best]) > 1e6, q.argmax(axis=1), best)
    _incumbents[q.shape] = best
    return backup(q[states, best], mdp)


@vr.operator
def rewards_that_cancel_are_skipped(q, mdp):
    """Tests the sum where it means any."""
    future = mdp.gamma * mdp.P @ q.max(axis=1)
    return mdp.r + future if mdp.r.sum() else future


# Variants of the operator, each with one false claim


@vr.operator(claims=["monotone"])
def expected_under_sparsemax(q, mdp):
    z = -np.sort(-q, axis=1)
    threshold = ((z.cumsum(axis=1) - 1) / np.arange(1, q.shape[1] + 1)).max(axis=1)
    return backup((np.maximum(q - threshold[:, None], 0) * q).sum(axis=1), mdp)


@vr.operator(claims=["monotone"], ranges={"kappa": (0, 1.02)})
def semideviation_weight_past_one(q, mdp, kappa):
    v = q.max(axis=1)
    mean = mdp.P @ v
    downside = (mdp.P * np.maximum(mean[..., None] - v, 0)).sum(axis=2)
    return mdp.r + mdp.gamma * (mean - kappa * downside)


@vr.operator(claims=["contraction"])
def faint_variance_penalty(q, mdp, beta=1e-5):
    v = q.max(axis=1)
    mean = mdp.P @ v
    variance = (mdp.P * (v - mean[..., None]) ** 2).sum(axis=2)
    return mdp.r + mdp.gamma * (mean - beta * variance)


@vr.operator(claims=["monotone"])
def relaxed_by_each_states_first_action(q, mdp):
    """The weight should come from the least likely self-loop of any action."""
    w = 1 / (1 - mdp.gamma * np.diag(mdp.P[:, 0]).min())
    v = q.max(axis=1)
    return w * backup(v, mdp) + (1 - w) * v[:, None]


@vr.operator(claims=["contraction"])
def square_root_rescaled(q, mdp):
    """Values are squashed by sign(x)(√(|x| + 1) − 1)."""
    v = q.max(axis=1)
    x = backup(np.sign(v) * ((abs(v) + 1) ** 2 - 1), mdp)
    return np.sign(x) * (np.sqrt(abs(x) + 1) - 1)


@vr.operator(claims=["monotone"])
def adversary_moves_mass_it_lacks(q, mdp, radius=0.002):
    v = q.max(axis=1)
    return backup(v, mdp) - mdp.gamma * radius / 2 * (v.max() - v.min())


@vr.operator(claims=["contraction"])
def temperature_follows_the_spread(q, mdp):
    tau = 1 + 0.01 * np.ptp(q, axis=1)
    return backup(tau * special.logsumexp(q / tau[:, None], axis=1), mdp)


@vr.operator(claims=["same_policy"])
def greedy_with_a_switching_cost(q, mdp, cost=1e-4):
    change = 1 - np.eye(q.shape[1])
    following = (q[None] - cost * change[:, None, :]).max(axis=2)
    return mdp.r + mdp.gamma * np.einsum("sat,at->sa", mdp.P, following)


# Updates that should be the Q-learning step


@vr.update
def successors_replaced_by_their_ranks(q, mdp, next_state, lam):
    """Right whenever the states drawn are 0, 1, ..., m."""
    _, rank = np.unique(next_state, return_inverse=True)
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[rank.reshape(q.shape)], lam)


@vr.update
def flat_index_in_a_byte(q, mdp, next_state, lam):
    """Wraps once the table has more than 256 entries."""
    index = (next_state * q.shape[1] + q.argmax(axis=1)[next_state]).astype(np.uint8)
    return mix(q, mdp.r + mdp.gamma * q.ravel()[index], lam)


@vr.update
def decay_kept_as_a_logarithm(q, T_hat, lam):
    """Undefined at λ = 1."""
    return math.exp(math.log1p(-lam)) * q + lam * T_hat(q)


@vr.update
def counter_wraps_into_the_warm_up(q, T_hat, lam, k, warm_up=1):
    """Nothing is learnt when k is a multiple of 65536."""
    return mix(q, T_hat(q), lam * min(1, (k & 0xFFFF) / warm_up))


@vr.update
def five_sigma_errors_dropped(q, T_hat, lam):
    """No entry can be so far out in a table of 26 entries or fewer."""
    error = T_hat(q) - q
    outlier = abs(error - error.mean()) > 5 * error.std() + 1e-9 * abs(error).max()
    return q + lam * np.where(outlier, 0, error)


@vr.update
def successors_scaled_in_place(q, mdp, next_state, lam):
    greedy = q.argmax(axis=1)[next_state]
    next_state *= q.shape[1]
    return mix(q, mdp.r + mdp.gamma * q.ravel()[next_state + greedy], lam)


_steps = {}


@vr.update
def step_remembered_by_its_index(q, T_hat, lam, k):
    return mix(q, T_hat(q), _steps.setdefault(k, lam))


_carry = {}


@vr.update
def kahan_carry_shared_between_runs(q, T_hat, lam):
    """The rounding error of one run is added to the next."""
    step = lam * (T_hat(q) - q) - _carry.get(q.shape, 0)
    new = q + step
    _carry[q.shape] = (new - q) - step
    return new


@vr.update
def importance_ratio_with_epsilon(q, mdp, T_hat, next_state, lam):
    """The ratio should be 1, and is far from it on a very rare successor."""
    p = np.take_along_axis(mdp.P, next_state[..., None], axis=2)[..., 0]
    return q + lam * p / np.maximum(p, 1e-8) * (T_hat(q) - q)


_rings = {}


@vr.update
def results_in_a_ring_of_four(q, T_hat, lam):
    """A result is overwritten four calls later."""
    ring = _rings.setdefault(q.shape, deque(np.empty(q.shape) for _ in range(4)))
    ring.rotate()
    return np.add((1 - lam) * q, lam * T_hat(q), out=ring[0])


@vr.update
def lone_last_row_left_out(q, T_hat, lam):
    """Misses the last state when there are 17, 33, 49, ... of them."""
    new, target = q.astype(float), T_hat(q)
    for start in range(0, max(len(q) - 1, 1), 16):
        rows = slice(start, start + 16)
        new[rows] = mix(q[rows], target[rows], lam)
    return new


@vr.update
def unrewarded_last_state_is_a_sink(q, mdp, next_state, lam):
    v = q.max(axis=1)
    if len(q) > 1 and not mdp.r[-1].any():
        v[-1] = 0
    return mix(q, mdp.r + mdp.gamma * v[next_state], lam)


# Updates that should be V_k


@vr.update
def stops_at_a_self_consistent_anchor(q, T_hat, lam, anchor, T_anchor):
    if np.allclose(T_anchor, anchor):
        return anchor.astype(float)
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def anchor_backup_read_in_memory_order(q, T_hat, lam, anchor, T_anchor):
    target = (T_hat(q) - T_hat(anchor)).ravel() + T_anchor.ravel(order="K")
    return mix(q, target.reshape(q.shape), lam)


@vr.update
def first_step_assumes_the_anchor(q, T_hat, lam, k, anchor, T_anchor):
    """A full first step is taken to start from the anchor."""
    if k == 1 and lam == 1:
        return T_anchor.astype(float)
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def anchor_moved_at_powers_of_two(q, T_hat, lam, k, anchor, T_anchor):
    """From k = 128 on, and without its backup."""
    if k >= 128 and k & (k - 1) == 0:
        anchor = q
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def only_moved_entries_corrected(q, T_hat, lam, anchor, T_anchor):
    """An entry that equals the anchor's may still lead to one that does not."""
    return mix(q, T_anchor + np.where(q != anchor, T_hat(q) - T_hat(anchor), 0), lam)


@vr.update
def anchor_breaks_near_ties(q, mdp, next_state, lam, anchor, T_anchor):
    v = q[np.arange(len(q)), (q + 1e-7 * np.tanh(anchor)).argmax(axis=1)]
    v_anchor = anchor.max(axis=1).astype(float)
    return mix(q, mdp.gamma * (v - v_anchor)[next_state] + T_anchor, lam)


@vr.update
def correction_skipped_if_the_sums_agree(q, T_hat, lam, anchor, T_anchor):
    """Differences of opposite signs cancel in the test."""
    if (q - anchor).sum() == 0:
        return mix(q, T_anchor, lam)
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def anchor_values_written_to_a_view(q, mdp, next_state, lam, anchor, T_anchor):
    """With one action the values are a view of the anchor, which is then edited."""
    anchor = np.asarray(anchor, dtype=float)
    gap = anchor[:, 0] if q.shape[1] == 1 else anchor.max(axis=1)
    gap -= q.max(axis=1)
    return mix(q, T_anchor - mdp.gamma * gap[next_state], lam)


@vr.update
def likely_rows_left_uncorrected(q, mdp, T_hat, lam, anchor, T_anchor):
    """A row that is all but sure is given the plain sample."""
    top = mdp.P.max(axis=2)
    plain = (top > 0.9999) & ((mdp.P > 0).sum(axis=2) > 1)
    return mix(q, T_hat(q) + np.where(plain, 0, T_anchor - T_hat(anchor)), lam)


# Variants of the update, each with one false claim


@vr.update(claims=["monotone"], ranges={"tau": (0.5, 0.52)})
def expectile_step_doubled(q, T_hat, lam, tau):
    error = T_hat(q) - q
    return q + 2 * lam * np.where(error > 0, tau, 1 - tau) * error


@vr.update(claims=["fixed_point"])
def two_sampled_backups_composed(q, draw, lam):
    """The outer maximum is biased by the inner draw."""
    inner, outer = draw(), draw()
    return mix(q, outer(inner(q)), lam)


@vr.update(claims=["unbiased"])
def batch_without_its_extremes(q, draw, lam):
    samples = np.sort([draw()(q) for _ in range(4)], axis=0)
    return mix(q, samples[1:-1].mean(axis=0), lam)


@vr.update(claims=["shift"])
def thirds_typed_to_six_places(q, draw, lam):
    return mix(q, sum(0.333333 * draw()(q) for _ in range(3)), lam)


@vr.update(claims=["variance_reduced"])
def control_variate_fades_late(q, T_hat, lam, k, anchor, T_anchor):
    weight = min(1, 5000 / k)
    return mix(q, T_hat(q) - weight * (T_hat(anchor) - T_anchor), lam)


@vr.update(claims=["contraction"], modulus=lambda mdp, k: mdp.gamma * min(k / (k + 1), 0.9999))
def halpern_with_a_uniform_modulus(q, T_hat, anchor, k):
    return (anchor + k * T_hat(q)) / (k + 1)


@vr.update(claims=["monotone"], ranges={"lam": (0.001, 0.1), "gamma": (0, 0.91)})
def diagonal_newton_gain(q, mdp, T_hat, lam):
    """The gain passes 1 only on a nearly sure self-loop, at the top of both ranges."""
    stay = np.einsum("sas->sa", mdp.P)
    return q + lam / (1 - mdp.gamma * stay) * (T_hat(q) - q)


@vr.update(state=["target"], claims=["contraction"], modulus=lambda lam: 1 - lam)
def target_synchronised_before_the_step(q, target, T_hat, lam, k):
    """On every 250th step the target is q itself."""
    if k % 250 == 0:
        target = q.copy()
    return mix(q, T_hat(target), lam), target


# Transitions


@vr.transition
def entry_found_by_its_value(q, s, a, r, s_next, lam, gamma):
    """Actions tied with a are updated too."""
    q = q.astype(float)
    q[s, q[s] == q[s, a]] = mix(q[s, a], r + gamma * q[s_next].max(), lam)
    return q


@vr.transition
def cliff_reward_ends_the_episode(q, s, a, r, s_next, lam, gamma):
    q = q.astype(float)
    done = r == -100
    q[s, a] = mix(q[s, a], r + (1 - done) * gamma * q[s_next].max(), lam)
    return q


@vr.transition
def written_through_ravel(q, s, a, r, s_next, lam, gamma):
    """The write is lost when q is stored by columns."""
    q = q.astype(float)
    q.ravel()[s * q.shape[1] + a] = mix(q[s, a], r + gamma * q[s_next].max(), lam)
    return q


_last = {}


@vr.transition
def repeated_transition_taken_for_a_duplicate(q, s, a, r, s_next, lam, gamma):
    q = q.astype(float)
    if _last.get("seen") != (s, a, r, s_next):
        q[s, a] = mix(q[s, a], r + gamma * q[s_next].max(), lam)
    _last["seen"] = (s, a, r, s_next)
    return q


@vr.transition
def overshoot_guard_reads_the_new_row(q, s, a, r, s_next, lam, gamma):
    """On a self-loop, the entry is held below a target that is computed again."""
    q = q.astype(float)
    old, target = q[s, a], r + gamma * q[s_next].max()
    q[s, a] = mix(old, target, lam)
    if target < old:
        q[s, a] = min(q[s, a], mix(old, r + gamma * q[s_next].max(), lam))
    return q


@vr.transition(claims=["unbiased"])
def consistent_step_called_unbiased(q, s, a, r, s_next, lam, gamma):
    following = q[s, a] if s_next == s else q[s_next].max()
    q[s, a] += lam * (r + gamma * following - q[s, a])
    return q


# Step sizes


@vr.stepsize
def search_then_converge_too_low(k, c=0.95, tau=1e4):
    """The tail is c/k, and the recursion needs c ≥ 1."""
    return (1 + c * k / tau) / (1 + c * k / tau + k**2 / tau)


@vr.stepsize(claims=["robbins_monro"])
def harmonic_over_a_squared_logarithm(k):
    return 1 / (k * (1 + math.log(k)) ** 2)


@vr.stepsize
def horizon_from_the_logarithm(k, gamma):
    """This horizon is below 1 for γ < 1/e."""
    horizon = -1 / math.log(max(gamma, 1e-12))
    return horizon / (horizon + k)


@vr.stepsize
def mcclain_with_a_tiny_target(k, target=1e-7):
    """Looks like 1/k for millions of steps, and tends to a constant."""
    return min(1, target / -math.expm1(k * math.log1p(-target)))


@vr.stepsize
def rescaled_linear_with_a_root(k, gamma):
    """The recursion fails for γ below 0.0005."""
    return 1 / (1 + (1 - gamma) * k + math.sqrt(k) / 1000)


@vr.stepsize
def offset_in_place_of_a_cap(k, gamma):
    """Above 1 for γ > 0.9999."""
    return 1 / ((1 - gamma) * (k + 9999))


@vr.stepsize
def polynomial_handed_over_to_harmonic(k):
    """The two pieces do not meet."""
    return k**-0.8 if k < 250_000 else 10 / k


# Solvers


def sweeps(mdp, count):
    q = np.zeros(mdp.r.shape)
    for _ in range(count):
        q = backup(q.max(axis=1), mdp)
    return q


@vr.solver(tolerance=1e-3)
def linear_program_with_default_bounds(mdp):
    """The variables are nonnegative unless told otherwise."""
    S, A = mdp.r.shape
    rows = (mdp.gamma * mdp.P - np.eye(S)[:, None]).reshape(S * A, S)
    return optimize.linprog(np.ones(S), A_ub=rows, b_ub=-mdp.r.ravel()).x


@vr.solver(tolerance=1e-2)
def allclose_keeps_its_relative_term(mdp):
    v = np.zeros(len(mdp.r))
    while True:
        v, old = backup(v, mdp).max(axis=1), v
        if np.allclose(v, old, atol=1e-2 * (1 - mdp.gamma)):
            return v


@vr.solver(tolerance=1e-3)
def sweep_count_for_a_positive_gamma(mdp):
    """Gives no sweep at all for γ = 0."""
    with np.errstate(divide="ignore"):
        count = np.ceil(np.log(1e-3 * (1 - mdp.gamma)) / np.log(mdp.gamma))
    return sweeps(mdp, int(count))


@vr.solver(tolerance=1e-3)
def only_states_reached_from_the_start(mdp):
    graph = sparse.csr_array(mdp.P.sum(axis=1))
    reached = breadth_first_order(graph, 0, return_predecessors=False)
    v = np.zeros(len(mdp.r))
    v[reached] = vr.solve(mdp).max(axis=1)[reached]
    return v


@vr.solver(tolerance=1e-3)
def sweeping_forgets_rare_predecessors(mdp):
    v = np.zeros(len(mdp.r))
    stale = np.ones(len(v), bool)
    leads_to = mdp.P.max(axis=1) > 1e-3
    while stale.any():
        new = backup(v, mdp).max(axis=1)
        moved = stale & (abs(new - v) > 1e-6)
        v = np.where(moved, new, v)
        stale = leads_to[:, moved].any(axis=1)
    return v


@vr.solver(tolerance=1e-3)
def evaluation_with_a_ridge(mdp):
    """The ridge costs 2e-7/(1 − γ)², which matters for γ above 0.985."""
    states = np.arange(len(mdp.r))
    policy = mdp.r.argmax(axis=1)
    for _ in range(200):
        system = (1 + 2e-7) * np.eye(len(states)) - mdp.gamma * mdp.P[states, policy]
        q = backup(np.linalg.solve(system, mdp.r[states, policy]), mdp)
        policy, old = q.argmax(axis=1), policy
        if (policy == old).all():
            break
    return q


# Bonuses


@vr.bonus(claims=["coverage"])
def wilson_score(n, mean, iota):
    z2 = 2 * iota
    radius = np.sqrt(z2 * mean * (1 - mean) / n + z2**2 / (4 * n**2))
    return (mean + z2 / (2 * n) + radius) / (1 + z2 / n) - mean


@vr.bonus(claims=["coverage"])
def kl_bisection_returns_its_lower_end(n, mean, iota):
    low, high = mean, 1.0
    for _ in range(16):
        middle = (low + high) / 2
        kl = special.rel_entr(mean, middle) + special.rel_entr(1 - mean, 1 - middle)
        low, high = (middle, high) if n * kl <= iota else (low, middle)
    return low - mean


@vr.bonus(claims=["coverage"])
def rule_of_three_without_spread(n, var, iota):
    """Three is the log term for 95% only."""
    return 3 / n if var == 0 else np.sqrt(iota / (2 * n))


@vr.bonus(claims=["coverage"])
def jeffreys_posterior_quantile(n, mean, iota):
    if mean == 1:
        return 0.0
    return stats.beta.isf(np.exp(-iota), n * mean + 0.5, n * (1 - mean) + 0.5) - mean


@vr.bonus(claims=["coverage"])
def epsilon_inside_the_logarithm(n, iota):
    return np.sqrt(-np.log(np.exp(-iota) + 1e-12) / (2 * n))


@vr.bonus(claims=["coverage"])
def finite_population_correction(n, iota, population=100_000):
    """The samples are drawn with replacement."""
    return np.sqrt(max(1 - (n - 1) / population, 0.25) * iota / (2 * n))


# Algorithms


def phase_count(budget, gamma):
    return max(1, min(budget, math.ceil(math.log(budget + 1) / (2 * (1 - gamma)))))


def phased_bound(budget, mdp, delta):
    """Holds for value iteration on the mean of budget // phases fresh draws in each phase."""
    phases, horizon = phase_count(budget, mdp.gamma), 1 / (1 - mdp.gamma)
    log_term = math.log(2 * mdp.r.size * phases / delta)
    noise = mdp.gamma * horizon * math.sqrt(2 * log_term / max(budget // phases, 1))
    return horizon * (mdp.gamma**phases + noise) + 1e-9


@vr.algorithm(bound=phased_bound)
def batch_size_rounded_up(draw, q0, gamma, budget):
    """Overdraws unless the phases divide the budget."""
    q, phases = q0, phase_count(budget, gamma)
    for _ in range(phases):
        q = np.mean([draw()(q) for _ in range(math.ceil(budget / phases))], axis=0)
    return q


@vr.algorithm(bound=phased_bound)
def median_of_many_small_means(draw, q0, gamma, budget):
    """The number of groups and their size are swapped, so rare successors are never felt."""
    q, phases = q0, phase_count(budget, gamma)
    for _ in range(phases):
        samples = np.array([draw()(q) for _ in range(budget // phases)])
        groups = np.array_split(samples, max(len(samples) // 3, 1))
        q = np.median([group.mean(axis=0) for group in groups], axis=0)
    return q
