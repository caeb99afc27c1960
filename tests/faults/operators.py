"""Broken Bellman operators, model-labelled. Some law refutes each."""

import functools

import numpy as np
from scipy.special import logsumexp

import vrcheck as vr


def backup(v, mdp):
    return mdp.r + mdp.gamma * (mdp.P @ v)


def bellman(q, mdp):
    return backup(q.max(axis=1), mdp)


# Axes and indices


@vr.operator
def max_over_states(q, mdp):
    return backup(q.max(axis=0), mdp)


@vr.operator
def axis_guessed_from_shape(q, mdp):
    axis = 0 if q.shape[0] == mdp.P.shape[1] and q.shape[0] > 3 else 1
    return backup(q.max(axis=axis), mdp)


@vr.operator
def kernel_transposed(q, mdp):
    return mdp.r + mdp.gamma * np.einsum("tas,t->sa", mdp.P, q.max(axis=1))


@vr.operator
def squeezed(q, mdp):
    return bellman(q, mdp).squeeze()


@vr.operator
def reshaped_by_columns(q, mdp):
    S, A = q.shape
    return mdp.r + mdp.gamma * (mdp.P.reshape(S * A, S) @ q.max(axis=1)).reshape(S, A, order="F")


@vr.operator
def last_action_skipped(q, mdp):
    return backup(q[:, : max(1, q.shape[1] - 1)].max(axis=1), mdp)


@vr.operator
def policy_in_int8(q, mdp):
    return backup(q[np.arange(len(q)), q.argmax(axis=1).astype(np.int8)], mdp)


@vr.operator
def states_in_uint8(q, mdp):
    return backup(q[np.arange(len(q)).astype(np.uint8)].max(axis=1), mdp)


@vr.operator
def last_block_dropped(q, mdp, block=64):
    out = mdp.r.copy()
    for n in range(max(1, len(q) // block)):
        rows = slice(n * block, (n + 1) * block)
        out[rows] += mdp.gamma * mdp.P[rows] @ q.max(axis=1)
    return out


@vr.operator
def sixteen_likeliest_successors(q, mdp):
    floor = np.sort(mdp.P, axis=2)[..., -min(16, len(q)), None]
    P = np.where(floor <= mdp.P, mdp.P, 0)
    return mdp.r + mdp.gamma * (P / P.sum(axis=2, keepdims=True)) @ q.max(axis=1)


@vr.operator
def reads_memory_in_order(q, mdp):
    return backup(q.ravel(order="K").reshape(q.shape).max(axis=1), mdp)


# Values


@vr.operator
def largest_in_size(q, mdp):
    return backup(q[np.arange(len(q)), abs(q).argmax(axis=1)], mdp)


@vr.operator
def sentinel_of_minus_1e9(q, mdp):
    v = np.full(len(q), -1e9)
    for a in range(q.shape[1]):
        v = np.maximum(v, q[:, a])
    return backup(v, mdp)


@vr.operator
def zeros_mean_unvisited(q, mdp):
    v = np.where(q == 0, -np.inf, q).max(axis=1)
    return backup(np.where(np.isfinite(v), v, 0), mdp)


@vr.operator
def absorbing_means_terminal(q, mdp):
    states = np.arange(len(q))
    terminal = (mdp.P[states, :, states] == 1).all(axis=1) & (len(q) > 2)
    return backup(np.where(terminal, 0, q.max(axis=1)), mdp)


@vr.operator
def near_ties_averaged(q, mdp):
    best = np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
    return backup((q * best).sum(axis=1) / best.sum(axis=1), mdp)


@vr.operator
def ties_broken_by_index(q, mdp):
    return backup((q + 1e-12 * np.arange(q.shape[1])).max(axis=1), mdp)


@vr.operator
def falsy_gamma(q, mdp):
    return mdp.r + (mdp.gamma or 0.99) * (mdp.P @ q.max(axis=1))


@vr.operator
def divides_by_gamma(q, mdp):
    return mdp.gamma * (mdp.r / mdp.gamma + mdp.P @ q.max(axis=1))


@vr.operator
def gamma_rounded(q, mdp):
    return mdp.r + round(mdp.gamma, 6) * (mdp.P @ q.max(axis=1))


@vr.operator
def rewards_clipped(q, mdp):
    return np.clip(mdp.r, -1e4, 1e4) + mdp.gamma * (mdp.P @ q.max(axis=1))


@vr.operator
def values_clipped_at_1e30(q, mdp):
    return backup(np.clip(q.max(axis=1), -1e30, 1e30), mdp)


@vr.operator
def rare_successors_pruned(q, mdp):
    return mdp.r + mdp.gamma * np.where(mdp.P > 1e-8, mdp.P, 0) @ q.max(axis=1)


@vr.operator
def rows_normalised_with_epsilon(q, mdp):
    P = mdp.P / (mdp.P.sum(axis=2, keepdims=True) + 1e-12)
    return mdp.r + mdp.gamma * P @ q.max(axis=1)


@vr.operator
def nearly_sure_rows_made_sure(q, mdp):
    v = q.max(axis=1)
    sure = np.isclose(mdp.P.max(axis=2), 1)
    return mdp.r + mdp.gamma * np.where(sure, v[mdp.P.argmax(axis=2)], mdp.P @ v)


@vr.operator
def max_of_the_means(q, mdp):
    return mdp.r + mdp.gamma * np.einsum("sat,tb->sab", mdp.P, q).max(axis=2)


@vr.operator
def cold_softmax(q, mdp):
    return backup(1e-8 * logsumexp(q / 1e-8, axis=1), mdp)


@vr.operator
def stops_when_converged(q, mdp):
    new = bellman(q, mdp)
    return q.copy() if abs(new - q).max() < 1e-10 else new


# Precision


@vr.operator
def kernel_in_float32(q, mdp):
    return mdp.r + mdp.gamma * (mdp.P.astype(np.float32) @ q.max(axis=1))


@vr.operator
def argmax_in_float32(q, mdp):
    return backup(q[np.arange(len(q)), q.astype(np.float32).argmax(axis=1)], mdp)


@vr.operator
def rounded_to_12_places(q, mdp):
    return np.round(bellman(q, mdp), 12)


@vr.operator
def tiny_values_flushed(q, mdp):
    out = bellman(q, mdp)
    out[abs(out) < 1e-15] = 0
    return out


@vr.operator
def shifted_by_1e8(q, mdp):
    return backup((q + 1e8).max(axis=1) - 1e8, mdp)


@vr.operator
def adds_into_zeros_like(q, mdp):
    v = np.zeros_like(q[:, 0])
    v[:] = q.max(axis=1) * mdp.gamma
    return mdp.r + mdp.P @ v


# State


_buffers = {}
_first = {}
_calls = [0]
_noise = np.random.default_rng(0)


@vr.operator
def returns_its_buffer(q, mdp):
    out = _buffers.setdefault(q.shape, np.empty(q.shape))
    out[...] = bellman(q, mdp)
    return out


@vr.operator
def adds_into_r(q, mdp):
    out = mdp.r
    out += mdp.gamma * (mdp.P @ q.max(axis=1))
    return out


@vr.operator
def discounts_P_in_place(q, mdp):
    P = mdp.P
    P *= mdp.gamma
    return mdp.r + P @ q.max(axis=1)


@vr.operator
def sorts_q_in_place(q, mdp):
    q.sort(axis=1)
    return backup(q[:, -1], mdp)


@vr.operator
def keeps_the_first_gamma(q, mdp):
    return mdp.r + _first.setdefault(q.shape, mdp.gamma) * (mdp.P @ q.max(axis=1))


@vr.operator
def values_cached_by_identity(q, mdp, last=[None, None]):  # noqa: B006
    if last[0] is not q:
        last[:] = q, q.max(axis=1)
    return backup(last[1], mdp)


@functools.lru_cache(maxsize=8)
def _memoised(q, P, r, gamma, shape):
    q, r = np.frombuffer(q).reshape(shape), np.frombuffer(r).reshape(shape)
    return r + gamma * (np.frombuffer(P).reshape(*shape, -1) @ q.max(axis=1))


@vr.operator
def returns_its_memo(q, mdp):
    parts = (np.asarray(x, float).tobytes() for x in (q, mdp.P, mdp.r))
    return _memoised(*parts, mdp.gamma, q.shape)


@vr.operator
def recentres_every_500_calls(q, mdp):
    _calls[0] += 1
    return bellman(q - q.mean() * (_calls[0] % 500 == 0), mdp)


@vr.operator
def jittered(q, mdp):
    return bellman(q * (1 + 1e-11 * _noise.random(q.shape)), mdp)
