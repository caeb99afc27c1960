"""Updates as users write them. Those in ROUNDED use long sums or transcendental functions."""

import numpy as np
from scipy.special import logsumexp, softmax

import vrcheck as vr


def q_learning(q, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(q)


def vrql(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


def fresh_anchor_sample(q, T_hat, draw, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - draw()(anchor) + T_anchor)


def second_draw_only(q, draw, lam):
    _, second = draw(), draw()
    return (1 - lam) * q + lam * second(q)


@vr.update(state=["q_prev"])
def speedy(q, q_prev, T_hat, k):
    return q + (T_hat(q_prev) - q) / k + (1 - 1 / k) * (T_hat(q) - T_hat(q_prev)), q


@vr.update(state=["average"], output="average")
def polyak(q, average, T_hat, k):
    q = q + k**-0.7 * (T_hat(q) - q)
    return q, average + (q - average) / k


@vr.update(state=["other"])
def double(q, other, mdp, next_state, lam):
    value = other[np.arange(len(q)), q.argmax(axis=1)]
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * value[next_state]), (q + other) / 2


def reads_other_entries(q, mdp, next_state, lam):
    """It cannot be done in place."""
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * q[next_state, q.argmin(axis=1)[next_state]])


def backs_up_twice(q, T_hat, lam):
    """Its draw is wanted before the sweep that updates."""
    return (1 - lam) * q + lam * T_hat(T_hat(q))


def hysteretic(q, T_hat, lam):
    error = np.clip(T_hat(q) - q, -1, 1)
    return q + np.where(error >= 0, lam, lam / 4) * error


def one_state_in_turn(q, T_hat, lam, k):
    return q + lam * (np.arange(len(q)) == (k - 4) % len(q))[:, None] * (T_hat(q) - q)


def relative(q, T_hat, lam):
    advantage = q - q.max(axis=1, keepdims=True)
    return (1 - lam) * q + lam * (T_hat(q) + advantage / 2 - q[0, -1] / 8 - abs(q).max() ** 2 / 1e3)


@vr.update(ranges={"gamma": (0, 0.99), "mix": (0, 1)})
def mixed(q, mdp, next_state, lam, mix=0.25):
    v = mix * q.min(axis=1) + (1 - mix) * q.max(axis=1)
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * v[next_state])


def through_the_kernel(q, mdp):
    return mdp.r + mdp.gamma * mdp.P @ q.max(axis=1)


@vr.update(operator=through_the_kernel)
def one_hot(q, T_hat, lam):
    return (1 - lam) * q + lam * T_hat(q)


@vr.operator(ranges={"omega": (0.1, 50)})
def mellowmax(q, mdp, omega=5.0):
    v = np.log(np.exp(omega * q).mean(axis=1)) / omega
    return mdp.r + mdp.gamma * mdp.P @ v


mellow_vrql = vr.update(vrql, operator=mellowmax)


def soft(q, mdp, next_state, lam):
    v = (softmax(q, axis=1) * q).sum(axis=1) / 2 + logsumexp(q, axis=1) / 4
    return (1 - lam) * q + lam * (mdp.r + mdp.gamma * v[next_state])


def planned(q, mdp, T_hat, lam):
    exact = mdp.r + mdp.gamma * np.einsum("sat,t->sa", mdp.P, q.max(axis=1))
    return (1 - lam) * q + lam * (exact + T_hat(q)) / 2


def reads_zeros_of_the_kernel(q, mdp, T_hat, lam):
    return q + lam * mdp.P.max(axis=2) * (T_hat(q) - q) / (1 + ((1 - mdp.P) ** 2).mean(axis=2))


def untraceable(q, T_hat, lam):
    target = T_hat(q)
    for s in range(len(q)):
        q[s] = (1 - lam) * q[s] + lam * target[s]
    return q


EXACT = [
    *(q_learning, vrql, fresh_anchor_sample, second_draw_only, speedy, polyak, double),
    *(reads_other_entries, backs_up_twice, hysteretic, relative, mixed, one_hot),
    one_state_in_turn,
]
ROUNDED = [mellow_vrql, soft, planned, reads_zeros_of_the_kernel]


def ragged(S, A, widest=None):
    """An MDP whose rows have from one successor to `widest`."""
    rng = np.random.default_rng(0)
    P = np.zeros((S * A, S))
    for row, length in zip(P, np.linspace(widest or S, 1, S * A).astype(int), strict=True):
        row[rng.choice(S, length, replace=False)] = rng.dirichlet(np.ones(length))
    return vr.MDP(P.reshape(S, A, S), rng.uniform(-1, 1, (S, A)), 0.8)
