"""Broken versions of the Q-learning step and of V_k, model-labelled. Some law refutes each."""

import numpy as np

import vrcheck as vr


def mix(q, target, lam):
    return (1 - lam) * q + lam * target


# The step


@vr.update
def weights_swapped(q, T_hat, lam):
    return lam * q + (1 - lam) * T_hat(q)


@vr.update
def step_floored(q, T_hat, lam):
    return mix(q, T_hat(q), max(lam, 1e-8))


@vr.update
def step_capped(q, T_hat, lam):
    return mix(q, T_hat(q), min(lam, 1 - 1e-6))


@vr.update
def step_through_odds(q, T_hat, lam):
    odds = lam / (1 - lam)
    return (q + odds * T_hat(q)) / (1 + odds)


@vr.update
def step_in_float32(q, T_hat, lam):
    return mix(q, T_hat(q), float(np.float32(lam)))


@vr.update
def first_step_skipped(q, T_hat, lam, k):
    return mix(q, T_hat(q), lam * (k > 1))


@vr.update
def halved_every_1000_steps(q, T_hat, lam, k):
    return mix(q, T_hat(q), lam / 2 if k % 1000 == 0 else lam)


@vr.update
def frozen_late(q, T_hat, lam, k):
    return q.copy() if k > 2**20 else mix(q, T_hat(q), lam)


@vr.update
def small_errors_ignored(q, T_hat, lam):
    error = T_hat(q) - q
    return q + lam * np.where(abs(error) > 1e-12, error, 0)


@vr.update
def errors_clipped_at_1e6(q, T_hat, lam):
    return q + lam * np.clip(T_hat(q) - q, -1e6, 1e6)


@vr.update
def kept_within_the_horizon(q, T_hat, lam, mdp):
    limit = abs(mdp.r).max() / (1 - mdp.gamma)
    return np.clip(mix(q, T_hat(q), lam), -limit, limit)


# Sampling


@vr.update
def likeliest_successor(q, mdp, lam):
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[mdp.P.argmax(axis=2)], lam)


@vr.update
def one_successor_for_all_actions(q, mdp, next_state, lam):
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[next_state[:, :1]], lam)


@vr.update
def same_action_next(q, mdp, next_state, lam):
    return mix(q, mdp.r + mdp.gamma * q[next_state, np.arange(q.shape[1])], lam)


@vr.update
def self_loops_end_the_episode(q, mdp, next_state, lam):
    done = next_state == np.arange(len(q))[:, None]
    return mix(q, mdp.r + mdp.gamma * ~done * q.max(axis=1)[next_state], lam)


@vr.update
def successors_in_int8(q, mdp, next_state, lam):
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[next_state.astype(np.int8)], lam)


@vr.update
def rare_successors_redrawn(q, mdp, next_state, lam):
    rare = np.take_along_axis(mdp.P, next_state[..., None], 2)[..., 0] < 1e-6
    next_state = np.where(rare, mdp.P.argmax(axis=2), next_state)
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[next_state], lam)


@vr.update
def swept_in_place(q, mdp, next_state, lam):
    q = q.astype(float)
    for s in range(len(q)):
        q[s] = mix(q[s], mdp.r[s] + mdp.gamma * q.max(axis=1)[next_state[s]], lam)
    return q


@vr.update(claims=["unbiased"])
def best_of_two_draws(q, draw, lam):
    return mix(q, np.maximum(draw()(q), draw()(q)), lam)


@vr.update(claims=["unbiased"])
def median_of_three_draws(q, draw, lam):
    return mix(q, np.median([draw()(q) for _ in range(3)], axis=0), lam)


@vr.update(claims=["unbiased"])
def batch_divided_by_one_more(q, draw, lam, n=16):
    return mix(q, sum(draw()(q) for _ in range(n)) / (n + 1), lam)


@vr.update(claims=["unbiased"])
def one_draw_applied_twice(q, T_hat, lam):
    return mix(q, T_hat(T_hat(q)), lam)


@vr.update
def draws_its_own_sample(q, mdp, lam):
    u = np.random.default_rng().random((*q.shape, 1))
    next_state = (u > mdp.P.cumsum(axis=2)[..., :-1]).sum(axis=2)
    return mix(q, mdp.r + mdp.gamma * q.max(axis=1)[next_state], lam)


# Recentering


@vr.update
def backs_up_the_difference(q, T_hat, lam, anchor, T_anchor, mdp):
    return mix(q, T_hat(q - anchor) - mdp.r + T_anchor, lam)


@vr.update
def decays_towards_the_anchor(q, T_hat, lam, anchor, T_anchor):
    return mix(anchor, T_hat(q) - T_hat(anchor) + T_anchor, lam)


@vr.update
def correction_outside_the_step(q, T_hat, lam, anchor, T_anchor):
    return mix(q, T_hat(q), lam) + T_anchor - T_hat(anchor)


@vr.update
def recentres_with_the_model(q, T_hat, lam, anchor, mdp):
    return mix(q, T_hat(q) - T_hat(anchor) + vr.bellman(anchor, mdp), lam)


@vr.update
def zero_anchor_means_none(q, T_hat, lam, anchor, T_anchor):
    return mix(q, T_hat(q) + (T_anchor - T_hat(anchor) if anchor.any() else 0), lam)


@vr.update
def anchor_under_the_greedy_policy(q, mdp, next_state, lam, anchor, T_anchor):
    states, greedy = np.arange(len(q)), q.argmax(axis=1)
    return mix(q, mdp.gamma * (q - anchor)[states, greedy][next_state] + T_anchor, lam)


@vr.update
def anchor_in_float32(q, T_hat, lam, anchor, T_anchor):
    return mix(q, T_hat(q) - T_hat(anchor.astype(np.float32)) + T_anchor, lam)


@vr.update
def correction_clipped(q, T_hat, lam, anchor, T_anchor):
    return mix(q, T_hat(q) + np.clip(T_anchor - T_hat(anchor), -1e3, 1e3), lam)


# State


_last = {}


@vr.update
def steps_in_place(q, T_hat, lam):
    q += lam * (T_hat(q) - q)
    return q


@vr.update
def moves_the_anchor(q, T_hat, lam, anchor, T_anchor):
    out = mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)
    anchor[...] = q
    return out


@vr.update
def anchor_backup_cached(q, T_hat, lam, anchor, T_anchor):
    if _last.get("anchor") is not anchor:
        _last.update(anchor=anchor, backup=T_hat(anchor))
    return mix(q, T_hat(q) - _last["backup"] + T_anchor, lam)


@vr.update
def cast_back_to_the_table(q, T_hat, lam):
    return mix(q, T_hat(q), lam).astype(q.dtype)


@vr.update(state=["average"], output="average")
def forgets_its_second_table(q, average, T_hat, lam):
    return mix(q, T_hat(q), lam)


@vr.update(state=["average"], output="average")
def averages_in_place(q, average, T_hat, lam, k):
    average += (q - average) / k
    return mix(q, T_hat(q), lam), average
