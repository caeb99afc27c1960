"""Algorithms that break their error bounds, and the sound one that they depart from."""

from contextlib import suppress

import numpy as np

from vrcheck.claims.kinds import algorithm
from vrcheck.mdp.quantities import sigma, span
from vrcheck.mdp.solve import solve


def q_learning_bound(budget, mdp, delta):
    """Theorem 3."""
    q_star, h, t = solve(mdp), 1 - mdp.gamma, np.log(2 * mdp.r.size / delta)
    lam = 1 / (1 + h * budget)
    noise = 2 * sigma(mdp, q_star).max() * np.sqrt(t / (h**3 * budget))
    skew = mdp.gamma * span(q_star) * t * lam * np.log(np.e / lam) / (3 * h)
    return lam * abs(q_star).max() + noise + skew


def q_learning(draw, q0, gamma, budget, floor=0):
    q = q0
    for k in range(1, budget + 1):
        lam = max(1 / (1 + (1 - gamma) * k), floor)
        q = (1 - lam) * q + lam * draw()(q)
    return q


@algorithm(bound=q_learning_bound)
def harmonic_steps(draw, q0, budget):
    q = q0
    for k in range(1, budget + 1):
        q = q + (draw()(q) - q) / k
    return q


@algorithm(bound=q_learning_bound)
def steps_stop_shrinking(draw, q0, gamma, budget):
    return q_learning(draw, q0, gamma, budget, floor=0.1)


@algorithm(bound=q_learning_bound)
def reuses_one_draw(draw, q0, gamma, budget):
    T_hat = draw()
    return q_learning(lambda: T_hat, q0, gamma, budget)


@algorithm(bound=q_learning_bound)
def sometimes_gives_up(draw, q0, gamma, budget, rng):
    return q0 if rng.random() < 0.1 else q_learning(draw, q0, gamma, budget)


@algorithm(bound=lambda n, mdp, delta: q_learning_bound(n**2, mdp, delta))
def claims_a_fast_rate(draw, q0, gamma, budget):
    return q_learning(draw, q0, gamma, budget)


@algorithm(bound=q_learning_bound)
def one_draw_too_many(draw, q0, gamma, budget):
    q = q_learning(draw, q0, gamma, budget)
    with suppress(Exception):
        draw()
    return q


@algorithm(bound=q_learning_bound)
def returns_values(draw, q0, gamma, budget):
    return q_learning(draw, q0, gamma, budget).max(axis=1)


@algorithm(bound=lambda budget, mdp, delta: np.nan)
def undefined_bound(q0):
    return q0


OUT_OF_BOUNDS = [
    harmonic_steps,
    steps_stop_shrinking,
    reuses_one_draw,
    sometimes_gives_up,
    claims_a_fast_rate,
    one_draw_too_many,
    returns_values,
    undefined_bound,
]
