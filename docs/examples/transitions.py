"""Updates of one transition at a time, as most tabular code has them."""

import numpy as np

import vrcheck as vr


@vr.transition
def q_learning(q, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * np.max(q[s_next]) - q[s, a])


@vr.transition(claims=["contraction", "monotone", "shift", "one_entry"], ranges={"eps": (0, 1)})
def expected_sarsa(q, s, a, r, s_next, lam, gamma, eps):
    following = (1 - eps) * q[s_next].max() + eps * q[s_next].mean()
    q[s, a] += lam * (r + gamma * following - q[s, a])


@vr.transition(state=["q_b"], claims=["fixed_point", "one_entry", "pure"])
def double_q_learning(q, q_b, s, a, r, s_next, lam, gamma):
    q[s, a] += lam * (r + gamma * q_b[s_next, np.argmax(q[s_next])] - q[s, a])
