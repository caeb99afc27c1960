"""Broken updates of one transition, model-labelled. Some law refutes each."""

import numpy as np

import vrcheck as vr


@vr.transition
def minus_for_a_product(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma - q[s_next].max() - q[s, a])
    return q


@vr.transition
def whole_row(q, s, a, r, s_next, lam, gamma):
    q[s] += lam * (r + gamma * q[s_next].max() - q[s, a])
    return q


@vr.transition
def argmax_for_max(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * q[s_next].argmax() - q[s, a])
    return q


@vr.transition
def bootstraps_from_its_own_state(q, s, a, r, lam, gamma):
    q[s, a] += lam * (r + gamma * q[s].max() - q[s, a])
    return q


@vr.transition
def decays_before_it_reads(q, s, a, r, s_next, lam, gamma):
    q[s, a] *= 1 - lam
    q[s, a] += lam * (r + gamma * q[s_next].max())
    return q


@vr.transition
def state_0_is_terminal(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + (gamma * q[s_next].max() if s_next else 0) - q[s, a])
    return q


@vr.transition
def misplaced_bracket(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * (q[s_next].max() - q[s, a]))
    return q


@vr.transition
def no_reward_no_update(q, s, a, r, s_next, lam, gamma):
    if r:
        q[s, a] += lam * (r + gamma * q[s_next].max() - q[s, a])
    return q


@vr.transition
def best_starts_at_zero(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * max(0, *q[s_next]) - q[s, a])
    return q


@vr.transition
def other_entries_decay(q, s, a, r, s_next, lam, gamma):
    new = q * (1 - 1e-9)
    new[s, a] = q[s, a] + lam * (r + gamma * np.max(q[s_next]) - q[s, a])
    return new


@vr.transition
def writes_to_a_copy(q, s, a, r, s_next, lam, gamma):
    q[[s]][0, a] += lam * (r + gamma * q[s_next].max() - q[s, a])
    return q


_traces = {}


@vr.transition
def keeps_the_last_error(q, s, a, r, s_next, lam, gamma):
    error = r + gamma * q[s_next].max() - q[s, a]
    q[s, a] += lam * (error + 1e-3 * _traces.get("error", 0))
    _traces["error"] = np.clip(error, -1, 1)
    return q
