"""The noise of one epoch against its bounds, at the proved constants."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from vrcheck.algorithms import noise
from vrcheck.algorithms.operators import Operator, Table, rescaled_linear, sup_norm
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.rounding import evaluate
from vrcheck.bounds.schedules import refining_schedule, vrql_schedule
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.arrays import fraction
from vrcheck.mdp.instances import five_state
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import b0, sigma
from vrcheck.mdp.solve import solve
from vrcheck.simulate.sampling import frequencies_of, matrix_samples
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.mean import Mean
from vrcheck.statistics.tail import Tail

from .controls import DELTA, FEWER, REUSED, displaced
from .instances import SEESAW, backup, coin

Rng = np.random.Generator


class Epoch:
    """An epoch on this MDP whose anchor is b away from θ*."""

    def __init__(self, mdp: MDP, b: Any = 1) -> None:
        self.mdp, self.q_star, self.T = mdp, solve(mdp), backup(mdp)
        self.anchor = displaced(mdp, self.q_star, b)
        self.values = {"gamma": mdp.gamma, "D": mdp.r.size, "b": b, "M": 1, "delta": DELTA}

    def first_size(self) -> int:
        """Theorem 1's N_1."""
        return vrql_schedule(self.mdp.gamma, self.mdp.r.size, DELTA, 1).recenter[0]

    def recenterings(self, n: float, runs: int, rng: Rng) -> Iterator[Operator]:
        """T̃_N in each run."""
        models = frequencies_of(self.mdp, max(1, round(n)), runs, rng)
        return map(backup, models)

    def biases(self, n: float, runs: int, rng: Rng) -> Iterator[Table]:
        """w in each run."""
        for T_tilde in self.recenterings(n, runs, rng):
            yield noise.recentering_error(self.T, self.anchor, T_tilde(self.anchor))

    def paths(self, steps: int, runs: int, rng: Rng, reused: bool = False) -> Table:
        """P′_1, ..., P′_{K+1} in each run, as (K + 1, runs, S, A)."""
        samples = matrix_samples(self.mdp, steps * runs, rng).reshape(
            steps, runs, *self.mdp.r.shape
        )
        T_hat = sampled(self.mdp, samples[[0] * steps] if reused else samples)
        noises = noise.step_noise(self.T, T_hat, self.anchor, self.q_star)
        return np.array(noise.process(noises, self.step_sizes(steps)))

    def step_sizes(self, steps: int) -> Table:
        return rescaled_linear(np.arange(1, steps + 1), self.mdp.gamma)


def on_a_coin(gamma: float) -> Epoch:
    """There W′ is ±γb, which has the largest variance that its range allows."""
    return Epoch(coin(fraction(gamma), r=SEESAW).floats())


def lemma1a(rng: Rng, runs: int, gamma: float, share: float = 1) -> Relation:
    epoch = Epoch(five_state(gamma))
    N = epoch.first_size()
    norms = [
        sup_norm(noise.anchor_noise(epoch.T, T_tilde, epoch.anchor, epoch.q_star))
        for T_tilde in epoch.recenterings(N * share, runs, rng)
    ]
    return at_most(norms, vrql.LEMMA1A(N=N, **epoch.values), "‖W°‖ ≤ its bound")


def lemma1b(rng: Rng, runs: int, gamma: float, share: float = 1) -> Relation:
    epoch = Epoch(five_state(gamma))
    N = epoch.first_size()
    T_tildes = epoch.recenterings(N * share, runs, rng)
    norms = [sup_norm(noise.optimum_noise(T_tilde, epoch.q_star)) for T_tilde in T_tildes]
    return at_most(norms, vrql.LEMMA1B(N=N, b0=b0(epoch.mdp), **epoch.values), "‖W†‖ ≤ its bound")


def lemma2(rng: Rng, runs: int, gamma: float, K: int, reused: bool = False) -> Relation:
    epoch = on_a_coin(gamma)
    norms = abs(epoch.paths(K, runs, rng, reused)).max(axis=(2, 3))
    G = evaluate(vrql.G, {"gamma": gamma, "K": K, "past": norms[:-1].sum(0), "last": norms[-1]})
    return at_most(G, vrql.LEMMA2(K=K, **epoch.values), "G ≤ its bound")


def eq8(rng: Rng, runs: int, gamma: float, k: int, reused: bool = False) -> Relation:
    epoch, tilts = on_a_coin(gamma), np.array([-4, -1, 1, 4])
    entry = epoch.paths(k - 1, runs, rng, reused)[-1, :, 0]
    limits = [vrql.EQ8(s=s, k=k, **epoch.values) for s in tilts.tolist()]
    return at_most(np.exp(tilts * entry), np.exp(limits), "exp(sP′_k) ≤ exp(its bound)")


def lemma4(rng: Rng, runs: int, gamma: float, m: int, share: float = 1) -> Relation:
    mdp = five_state(gamma)
    values = {"gamma": gamma, "r_max": sup_norm(mdp.r), "m": m}
    epoch = Epoch(mdp, b=2 * vrql.EQ9(**values))  # as near as the epoch before promises
    N = refining_schedule(gamma, mdp.r.size, DELTA, m).recenter[-1]
    solutions = (solve(noise.perturbed(mdp, w)) for w in epoch.biases(N * share, runs, rng))
    errors = [sup_norm(q_hat - epoch.q_star) for q_hat in solutions]
    limit = vrql.LEMMA4(N=N, D=mdp.r.size, M=m, delta=DELTA, **values)
    return at_most(errors, limit, "‖θ̂ − θ*‖ ≤ its bound")


def lemma5(rng: Rng, runs: int, gamma: float, N: int, share: float = 1) -> Relation:
    epoch = Epoch(five_state(gamma))
    limit = partial(vrql.LEMMA5, N=N, q_norm=sup_norm(epoch.q_star), **epoch.values)
    sigmas, where = np.unique(sigma(epoch.mdp, epoch.q_star), return_inverse=True)
    limits = np.array([limit(sigma_entry=each) for each in sigmas])[where]
    return at_most(abs(np.array([*epoch.biases(N * share, runs, rng)])), limits, "|w| ≤ its bound")


def tail(bound: Bound, experiment: Any, cases: list[dict[str, Any]], **options: Any) -> Tail:
    """At the bound's own failure probability. An experiment in epoch m has M = m."""
    chances = (bound.probability(M=case.get("m", 1), delta=DELTA) for case in cases)
    cases = [{**case, "delta": chance} for case, chance in zip(cases, chances, strict=True)]
    return Tail(experiment, cases=cases, **options)


# At γ = 0.4 the five-state instance tosses a fair coin, on which Hoeffding's bound is tightest.
GAMMAS = [0.4, 0.9]

CLAIMS = [
    vrql.LEMMA1A.claim(tail(vrql.LEMMA1A, lemma1a, grid(gamma=GAMMAS), controls=FEWER)),
    vrql.LEMMA1B.claim(tail(vrql.LEMMA1B, lemma1b, grid(gamma=GAMMAS), controls=FEWER)),
    vrql.LEMMA2.claim(
        tail(vrql.LEMMA2, lemma2, grid(gamma=[0.8], K=[1000, 10]), controls=REUSED, runs=512)
    ),
    Claim(vrql.EQ8.id, [Mean(eq8, cases=grid(gamma=[0.9], k=[20, 2]), controls=REUSED, runs=4096)]),
    Claim(
        vrql.LEMMA4.id,
        [tail(vrql.LEMMA4, lemma4, grid(gamma=GAMMAS, m=[1, 4]), controls=FEWER, runs=512)],
    ),
    vrql.LEMMA5.claim(tail(vrql.LEMMA5, lemma5, grid(gamma=GAMMAS, N=[10**4, 10]), controls=FEWER)),
]
