"""`vr.simulate` beside hand-tuned VRQL: python -m tests.benchmarks.simulation [--all] [--toy]

Needs jax, and Linux for the affinity of threads. Speeds are CPU time on one thread, but for the
second core, which is timed by the clock. The update is a plain function, as a user writes it.
"""

import os

os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np

import vrcheck as vr
from tests.benchmarks.vrql_baselines import BASELINES, WORKLOADS, ns_per_update, random_mdp

GAMMA = 0.9
ROUNDS = 3


def step(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


def mellowmax(q, mdp, omega=5.0):
    v = np.log(np.exp(omega * q).mean(axis=1)) / omega
    return mdp.r + mdp.gamma * mdp.P @ v


def as_baseline(update, mdp):
    """With the baselines' signature. A user makes the MDP once."""

    def run(P, r, gamma, K, N, epochs, replications, seed):
        options = {"recenter": [N] * epochs, "replications": replications, "rng": seed}
        return vr.simulate(update, mdp, steps=K, workers=1, driver="vector", **options).q

    return run


def seconds(call, clock=time.process_time, repeats=1):
    def once():
        start = clock()
        call()
        return clock() - start

    return min(once() for _ in range(repeats))


def quickest(*measures):
    """The least of each. They take turns, so that a slow spell of the machine favours none."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return map(min, zip(*rounds, strict=True))


def compiling(models):
    print("First call, in seconds: tracing, compiling and one step. The first also imports LLVM.")
    for name, (_, _, mdp, _) in models.items():
        for label, update in ("max", step), ("mellowmax", vr.update(step, operator=mellowmax)):
            run = partial(vr.simulate, update, mdp, steps=1, recenter=["exact"], replications=8)
            print(f"  {name:7} {label:10} {seconds(partial(run, workers=1)):.3f}")


def second_core(models, updates):
    print("Two workers against one, at 32 replications")
    for name, (_, r, mdp, _) in models.items():
        steps = 2 * updates // (32 * r.size)
        run = partial(vr.simulate, step, mdp, recenter=[100], replications=32)
        runs = (partial(run, steps=steps, workers=n) for n in (1, 2))
        one, two = quickest(*(partial(seconds, run, time.perf_counter, 2) for run in runs))
        print(f"  {name:7} {one:.2f} s / {two:.2f} s = {one / two:.2f}×")


def memory(mdp, updates):
    print("Peak memory allocated, against the number of steps")
    for steps in updates // 4000, updates // 40:
        tracemalloc.start()
        vr.simulate(
            step, mdp, steps=steps, recenter=[100], replications=8, checkpoints=20, workers=1
        )
        print(f"  {steps:>12,} steps  {tracemalloc.get_traced_memory()[1] / 1e6:.2f} MB")
        tracemalloc.stop()


def inner_loop(models, baselines):
    print("ns for each entry of a step, with set-up and recentring left out")
    for name, (P, r, mdp, replications) in models.items():
        runs = {
            "vr.simulate": as_baseline(step, mdp),
            "with mellowmax": as_baseline(vr.update(step, operator=mellowmax), mdp),
        }
        # Blending 200 successors takes JAX long to compile, and longer to run than a plain loop.
        runs |= {x: BASELINES[x] for x in (["numba_scalar"] if name == "dense" else baselines)}
        measures = (partial(ns_per_update, run, P, r, replications, 1) for run in runs.values())
        times = list(quickest(*measures))
        for label, ns in zip(runs, times, strict=True):
            print(f"  {name:7} {label:14} {ns:6.2f}  {ns / times[0]:5.1f}×", flush=True)


def whole_runs(models, steps):
    print(f"Seconds for two epochs of {steps:,} steps with N = 1,000, already compiled")
    for name, (P, r, mdp, replications) in models.items():
        ours, theirs = (
            seconds(partial(run, P, r, GAMMA, steps, 1000, 2, replications, 0), repeats=2)
            for run in (as_baseline(step, mdp), BASELINES["jax_splitmix"])
        )
        print(f"  {name:7} {ours:.3f} against jax_splitmix's {theirs:.3f}  {theirs / ours:5.1f}×")


def main():
    parser = argparse.ArgumentParser(description="Time vr.simulate beside the baselines.")
    parser.add_argument("--all", action="store_true", help="every baseline, not only the fastest")
    parser.add_argument("--toy", action="store_true", help="only see that the benchmark runs")
    options = parser.parse_args()
    workloads = {**WORKLOADS, "dense": (200, 5, 200, 32)}
    updates = 10**6 if options.toy else 10**9
    models = {}
    for name in ["tiny"] if options.toy else workloads:
        S, A, successors, replications = workloads[name]
        P, r = random_mdp(S, A, successors)
        models[name] = P, r, vr.MDP(P, r, GAMMA), replications
    sparse = {name: model for name, model in models.items() if name in WORKLOADS}

    compiling(models)
    second_core(sparse, updates)
    memory(models["tiny"][2], updates)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # JAX's threads start after this
    inner_loop(models, list(BASELINES) if options.all else ["jax_splitmix"])
    whole_runs(sparse, updates // 10**5)


if __name__ == "__main__":
    main()
