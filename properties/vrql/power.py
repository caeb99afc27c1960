"""Tests that a broken algorithm cannot pass: equalities, rates, and constants without slack."""

from collections.abc import Callable
from concurrent.futures import Executor
from fractions import Fraction

import numpy as np

from vrcheck.algorithms import learning, noise
from vrcheck.algorithms.estimators import plug_in
from vrcheck.algorithms.operators import Table, bellman, q_learning_step, rescaled_linear, sup_norm
from vrcheck.bounds import vrql
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Function
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.instances import azar, five_state
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared
from vrcheck.mdp.solve import solve
from vrcheck.simulate.api import simulate
from vrcheck.simulate.reference import iterates
from vrcheck.simulate.run import errors
from vrcheck.simulate.sampling import frequencies_of, generative, matrix_samples
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.exponent import Exponent
from vrcheck.statistics.mean import Mean
from vrcheck.statistics.tail import Tail

from .concentration import Epoch, Rng, on_a_coin
from .controls import CONSTANT, DELTA, DOUBLING, REUSED, SEPARATE
from .theorems import V_K, thm1

Estimator = Callable[[MDP, int, int, Rng, Executor | None], Table]  # n samples, so many runs
CLIP = 25  # squared deviations; beyond five the normal law has a millionth of its variance


def halving(
    rng: Rng,
    runs: int,
    executor: Executor | None,
    gamma: float,
    accuracy: list[int],
    growth: int = 4,
) -> Table:
    """The error in the epochs m at which 2^m is `accuracy`."""
    epochs = np.log2(accuracy).astype(int)
    return thm1(rng, runs, executor, gamma, int(epochs[-1]), growth=growth, c=1).left[:, epochs - 1]


def at_the_optimum(rng: Rng, runs: int, gamma: Fraction, step: Function = V_K) -> Relation:
    mdp = five_state(gamma)
    q_star = solve(mdp)
    options = {"steps": 10, "recenter": learning.EXACT, "q0": q_star, "driver": "exact"}
    return equal(
        simulate(step, mdp, replications=runs, rng=rng, **options).q, q_star, "θ_{K+1} = θ*"
    )


def noise_variance(
    rng: Rng, runs: int, gamma: float, k: int, scale: float = 1, reused: bool = False
) -> Relation:
    epoch = on_a_coin(gamma)
    weights = noise.process(np.eye(k), epoch.step_sizes(k))[-1]
    variance = weights @ weights * sigma_squared(epoch.mdp, epoch.anchor - epoch.q_star)[0, 0]
    squares = epoch.paths(k, runs, rng, reused)[-1, :, 0, 0] ** 2
    return equal(squares, scale * variance, "P′_{k+1}² = q_k·Var W′")


def plug_in_variance(rng: Rng, runs: int, gamma: float, N: int, share: float = 1) -> Relation:
    """N is so large that the limit is as good as reached."""
    mdp, looping = azar(gamma, starts=1, actions=1), (1, 0)
    limit = 3 * np.sqrt(4 * gamma - 1) / (16 * (1 - gamma) ** 1.5)
    deviations = (plug_ins(mdp, round(N * share), runs, rng) - solve(mdp))[:, *looping]
    return equal(np.minimum(N * (deviations / limit) ** 2, CLIP), 1, "N·error² = its limit")


def plug_ins(mdp: MDP, n: int, runs: int, rng: Rng, executor: Executor | None = None) -> Table:
    empirical = generative(mdp, rng)
    return np.array([plug_in(empirical, n) for _ in range(runs)])


def q_learnings(mdp: MDP, n: int, runs: int, rng: Rng, executor: Executor | None) -> Table:
    return simulate(learning.q_learning(n), mdp, replications=runs, rng=rng, executor=executor).q


def squared_errors(
    rng: Rng, runs: int, executor: Executor | None, estimator: Estimator, horizon: list[float]
) -> Table:
    """Errors fall as 1/√n, so at a fixed n their square grows as the samples needed do."""
    mdps = [five_state(1 - 1 / each) for each in horizon]
    columns = [errors(estimator(mdp, 20_000, runs, rng, executor), solve(mdp)) for mdp in mdps]
    return np.transpose(columns) ** 2


def every_path(rng: Rng, runs: int, gamma: Fraction, K: int, step: Function = V_K) -> Relation:
    mdp, b = five_state(gamma), Fraction(1, 8)
    epoch = Epoch(mdp, b)
    lams = [rescaled_linear(k, gamma) for k in range(1, K + 1)]
    sides = []
    for model in frequencies_of(mdp, 1000, runs, rng):
        samples, T_anchor = matrix_samples(mdp, K, rng), bellman(epoch.anchor, model)
        path = iterates(step, mdp, epoch.anchor, samples, anchor=epoch.anchor, T_anchor=T_anchor)
        noises = noise.step_noise(epoch.T, sampled(mdp, samples), epoch.anchor, epoch.q_star)
        *past, last = map(sup_norm, noise.process(noises, lams))
        bias = sup_norm(noise.recentering_error(epoch.T, epoch.anchor, T_anchor))
        limit = vrql.EQ7_SHARP.exact(gamma=gamma, K=K, b=b, bias=bias, past=sum(past), last=last)
        sides.append((sup_norm(path[-1] - epoch.q_star), limit))
    found, limits = np.transpose(sides)
    return at_most(found, limits, "‖θ_{K+1} − θ*‖ ≤ its bound")


def _exponent(estimator: Estimator, within: tuple[float, float], other: Estimator) -> Exponent:
    cases = [{"estimator": estimator, "horizon": [5, 8, 12.5, 20]}]
    controls = {"the other of Q-learning and the plug-in": {"estimator": other}}
    return Exponent(
        squared_errors, within, cases=cases, controls=controls, along="horizon", runs=2048
    )


CALIBRATED = Tail(
    thm1,
    DELTA,
    cases=grid(gamma=[0.8], M=[8], c=[1]),
    controls=SEPARATE | CONSTANT | DOUBLING,
    calibrated=True,
    along="epoch",
)
EXACT_GAMMAS = [Fraction(1, 2), Fraction(4, 5)]

CLAIMS = [
    Claim(
        "vrql.thm1.calibrated",
        [CALIBRATED],
        "On the five-state instance, Theorem 1's bound holds even at the unproved c₁ = c₂ = 1",
    ),
    Claim(
        "vrql.thm1.halving",
        [
            Exponent(
                halving,
                (-1.1, -0.9),
                cases=grid(gamma=[0.8], accuracy=[[2**m for m in range(3, 9)]]),
                controls=CONSTANT | DOUBLING,
                calibrated=True,
                along="accuracy",
            )
        ],
        "At c₁ = c₂ = 1 the error halves in each epoch: it is proportional to 1/accuracy = 2^−m",
    ),
    Claim(
        "vrql.oracle.stays",
        [Tail(at_the_optimum, 0, cases=grid(gamma=EXACT_GAMMAS), controls=SEPARATE, runs=32)],
        "With θ̄ = θ* and exact recentering, an epoch returns θ* exactly",
    ),
    Claim(
        "vrql.eq8.variance",
        [
            Mean(
                noise_variance,
                (0, 0.8**2),  # |P′| ≤ γb
                cases=grid(gamma=[0.8], k=[50]),
                controls=REUSED | {"a variance claimed 25% too large": {"scale": 1.25}},
                runs=20_000,
            )
        ],
        "Var P′_{k+1} = q_k·Var W′, where q_k is the sum of the squared weights of the W′_i",
    ),
    Claim(
        "vrql.plug_in.variance",
        [
            Mean(
                plug_in_variance,
                (0, CLIP),
                cases=grid(gamma=[0.8], N=[10**10]),
                controls={"half the samples": {"share": 0.5}, "twice the samples": {"share": 2}},
                runs=4096,
            )
        ],
        "For one looping state, √N·sd of the plug-in tends to 3√(4γ − 1)/(16(1 − γ)^(3/2))",
    ),
    Claim(
        "vrql.ql.exponent",
        [_exponent(q_learnings, (3.7, 4.5), other=plug_ins)],
        "On the five-state instance, Q-learning's samples grow as about 1/(1 − γ)⁴",
    ),
    Claim(
        "vrql.plug_in.exponent",
        [_exponent(plug_ins, (2.7, 3.4), other=q_learnings)],
        "On the five-state instance, the plug-in's samples grow as about 1/(1 − γ)³",
    ),
    Claim(
        "vrql.eq7.paths",
        [
            Tail(
                every_path,
                0,
                cases=grid(gamma=EXACT_GAMMAS, K=[1, 8]),
                controls={"no control variate": {"step": q_learning_step}},
                runs=32,
            )
        ],
        f"{vrql.EQ7_SHARP.text}, in exact arithmetic on simulated paths",
    ),
]
