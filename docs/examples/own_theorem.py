"""VRQL over other backups. `vrcheck report own_theorem.py -o out.html` gives each its theorem."""

import numpy as np

import vrcheck as vr


def mellowmax(q, mdp, omega):
    v = np.log(np.exp(omega * q).mean(axis=1)) / omega
    return mdp.r + mdp.gamma * mdp.P @ v


def epsilon_greedy(q, mdp, epsilon):
    v = (1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1)
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.update(claims=["variance_reduced"], operator=mellowmax, ranges={"omega": (0.1, 50)})
def mellow_vrql(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


@vr.update(claims=["variance_reduced"], operator=epsilon_greedy, ranges={"epsilon": (0, 1)})
def exploring_vrql(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)
