"""CPU time a step of the nine learners beside rlberry-scool's UCBVI, at S=10, A=3, H=10.

    python -m tests.benchmarks.learners [ENV/bin/python]

ENV is rlberry's environment, made as rlberry_ucbvi.py says. One thread. Ours go through `vr.play`,
with exact regret and the check of optimism included; times are medians after a run that compiles.
"""

import statistics
import sys
import time
import tracemalloc

import numpy as np

import vrcheck as vr
from tests.benchmarks.rlberry_ucbvi import rlberry
from vrcheck.algorithms.learners import LEARNERS

S, A, H = 10, 3, 10


def seconds_a_step(name, mdp, episodes):
    vr.play(name, mdp, episodes=1)
    times = []
    for seed in range(5):
        began = time.process_time()
        vr.play(name, mdp, episodes=episodes, iota=20, rng=seed, workers=1)
        times.append(time.process_time() - began)
    return statistics.median(times) / (episodes * H)


def peak_bytes(mdp, episodes):
    tracemalloc.start()
    vr.play("mvp-v", mdp, episodes=episodes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main():
    rng = np.random.default_rng(0)
    P, r = rng.dirichlet(np.ones(S), (S, A)), rng.random((S, A)) / H
    random = vr.EpisodicMDP(P, r, H)
    sure = vr.EpisodicMDP(np.eye(S)[P.argmax(axis=2)], r, H)
    baseline = None
    if sys.argv[1:]:
        with rlberry(sys.argv[1]) as ask:
            baseline = ask("seconds_a_step", P.tolist(), r.tolist(), H, 200)
        print(f"{'rlberry-scool UCBVI':20} {baseline * 1e9:9,.1f} ns")
    for name in LEARNERS:
        episodes = 20_000 if name == "euler" else 200_000
        seconds = seconds_a_step(name, sure if name == "explorer" else random, episodes)
        ratio = f" {baseline / seconds:9,.0f}×" if baseline else ""
        print(f"{name:20} {seconds * 1e9:9,.1f} ns{ratio}", flush=True)
    for episodes in (10**5, 10**7):
        print(f"mvp-v, {episodes:,} episodes: peak of {peak_bytes(random, episodes):,} bytes")


if __name__ == "__main__":
    main()
