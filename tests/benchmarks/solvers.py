"""CPU time of `vr.solve` beside other solvers, on one thread.

    python -m tests.benchmarks.solvers [ENV/bin/python]

ENV is an environment with mdpsolver, which has no build for Python 3.15. Each library gets the
model in its own form, built beforehand. Times are medians after a warm-up call;
a call over a second is timed once.
"""

import os

os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import json
import subprocess
import sys
import tempfile
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from tests.benchmarks.timing import timed
from vrcheck.mdp.instances import random_mdp, river
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import certified, solve

TOLERANCE = 1e-8
SCALING = """
import sys, time
from pathlib import Path
import scipy.sparse
from vrcheck.algorithms.operators import variance_reduced_step
from vrcheck.mdp.load import load
from vrcheck.mdp.solve import solve
from vrcheck.simulate.api import simulate

clock = [time.process_time()]
mdp = load(sys.argv[1], gamma=0.99)
clock.append(time.process_time())
solve(mdp)
clock.append(time.process_time())
simulate(variance_reduced_step, mdp, steps=20, recenter=[100], replications=1, rng=0)
clock.append(time.process_time())
# ru_maxrss would count the parent's memory at the fork.
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
times = [b - a for a, b in zip(clock, clock[1:])]
print("load {:6.2f} s  solve {:6.3f} s  simulate {:6.2f} s  peak {:5.0f} MB".format(*times, peak))
"""


def quantecon(mdp, method):
    from quantecon.markov import DiscreteDP

    if mdp.csr is None:
        model = DiscreteDP(mdp.r, mdp.P, mdp.gamma)
    else:
        pairs = np.divmod(np.arange(mdp.r.size), mdp.r.shape[1])
        model = DiscreteDP(mdp.r.ravel(), csr_matrix(mdp.csr), mdp.gamma, *pairs)
    model.solve(method, max_iter=2)  # compiles
    return timed(lambda _: model.solve(method, epsilon=TOLERANCE, max_iter=10**5).v)


def mdpsolver(mdp, algorithm):
    indptr, columns, p = mdp.successors()
    A = mdp.r.shape[1]

    def nested(x):
        rows = [row.tolist() for row in np.split(x, indptr[1:-1])]
        return [rows[i : i + A] for i in range(0, len(rows), A)]

    problem = {"discount": mdp.gamma, "rewards": mdp.r.tolist()}
    problem |= {"tranMatProbs": nested(p), "tranMatColumns": nested(columns)}
    request = json.dumps([problem, {"algorithm": algorithm, "tolerance": TOLERANCE}])
    command = [sys.argv[1], "-m", "tests.benchmarks.mdpsolver_peer"]
    return json.loads(subprocess.check_output(command, input=request, text=True))


def pymdptoolbox(mdp, method):
    from mdptoolbox.mdp import PolicyIteration, PolicyIterationModified

    given = np.ascontiguousarray(mdp.P.transpose(1, 0, 2)), mdp.r, mdp.gamma

    def build():
        if method == "pi":
            return PolicyIteration(*given)
        return PolicyIterationModified(*given, epsilon=TOLERANCE)

    def run(solver):
        solver.run()
        return solver.V

    return timed(run, build)


def compare(title, mdp, peers):
    peers = [(peer, method) for peer, method in peers if peer is not mdpsolver or sys.argv[1:]]
    v_star = solve(mdp, tolerance=0).max(axis=1)
    ours, q = timed(lambda _: solve(mdp))
    with_bound, solution = timed(lambda _: certified(mdp))
    rows = {"vr.solve": (ours, q.max(axis=1)), "vr.certified": (with_bound, solution.q.max(axis=1))}
    rows |= {f"{peer.__name__} {method}": peer(mdp, method) for peer, method in peers}
    print(f"{title}; certified error {solution.error:.1e}")
    for name, (seconds, v) in rows.items():
        error = abs(np.array(v) - v_star).max()
        print(f"  {name:17}{seconds * 1e3:10.3f} ms {seconds / ours:7.2f}×  error {error:.0e}")


def storm(mdp):
    """The discount becomes a jump to a sink, with probability 1 − γ."""
    import stormpy
    from stormpy import Rational, models

    S, A = mdp.r.shape
    matrix = stormpy.datastructures.SparseMatrixBuilder[Rational](
        force_dimensions=False, has_custom_row_grouping=True
    )
    for row, law in enumerate(mdp.rows):
        if row % A == 0:
            matrix.new_row_group(row)
        for t in np.flatnonzero(law):
            matrix.add_next_value(row, int(t), Rational(str(mdp.gamma * law[t])))
        matrix.add_next_value(row, S, Rational(str(1 - mdp.gamma)))
    matrix.new_row_group(S * A)
    matrix.add_next_value(S * A, S, Rational("1"))
    labels = models.StateLabeling(S + 1)
    for label, state in (("init", 0), ("sink", S)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    rewards = [Rational(str(x)) for x in [*mdp.r.flat, 0]]
    reward = models.SparseRewardModel[Rational](optional_state_action_reward_vector=rewards)
    parts = models.SparseModelComponents[Rational](matrix.build(), labels, {"r": reward})
    model, formula = models.SparseMdp[Rational](parts), 'Rmax=? [F "sink"]'
    query = stormpy.parse_properties(formula)[0]
    seconds, result = timed(lambda _: stormpy.model_checking(model, query))
    return seconds, [Fraction(str(result[s]).split()[0]) for s in range(S)]


def compare_exact(S, A):
    rng = np.random.default_rng(0)
    P = rng.multinomial(1000, np.ones(S) / S, (S, A)) * Fraction(1, 1000)
    mdp = MDP(P, rng.integers(0, 101, (S, A)) * Fraction(1, 100), Fraction(99, 100))
    (ours, q), (theirs, v) = timed(lambda _: solve(mdp)), storm(mdp)
    print(
        f"Exact, S={S} A={A}: vr.solve {ours * 1e3:.2f} ms, Storm {theirs * 1e3:.2f} ms, "
        f"{theirs / ours:.1f}×; equal values: {q.max(axis=1).tolist() == v}"
    )


def scale(S, suffix):
    """Load, solve and simulate in a fresh process: A = 10, with 10 successors."""
    mdp = random_mdp(S, 10, 0.99, successors=10, rng=0)
    indptr, successors, p = mdp.successors()
    row = np.repeat(np.arange(mdp.r.size), np.diff(indptr))
    columns = {"state": row // 10, "action": row % 10, "next_state": successors}
    columns |= {"probability": p, "reward": mdp.r.take(row)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"model{suffix}"
        if suffix == ".npz":
            np.savez(path, **columns)
        else:
            with path.open("w") as file:
                print(*columns, sep=",", file=file)
                file.writelines(
                    map("{},{},{},{:.9g},{:.6g}\n".format, *columns.values(), strict=True)
                )
        print(f"S={S:<7,} {suffix}  ", end="", flush=True)
        subprocess.run([sys.executable, "-c", SCALING, path], check=True)


def main(large=10_000, exact=100):
    warnings.simplefilter("ignore")
    sparse = [(quantecon, "mpi"), (mdpsolver, "mpi"), (mdpsolver, "pi")]
    every = [(quantecon, "pi"), *sparse, (pymdptoolbox, "pi"), (pymdptoolbox, "mpi")]
    compare("S=5 A=2, γ=0.99", random_mdp(5, 2, 0.99, rng=0), every)
    compare("S=200 A=5, dense, γ=0.99", random_mdp(200, 5, 0.99, rng=0), every)
    model = random_mdp(large, 10, 0.99, successors=10, rng=0)
    compare(f"S={large:,} A=10, 10 successors, γ=0.99", model, sparse)
    for S in (large // 10, large):
        compare(f"Chain of {S:,}, γ=0.999", river(S, 0.999), every[:3])
    compare_exact(5, 2)
    compare_exact(exact, 5)
    for suffix in (".npz", ".csv"):
        scale(large, suffix)
        scale(10 * large, suffix)


if __name__ == "__main__":
    main()
