"""Checks rlberry-scool's UCBVI through the learner protocol. vrcheck finds it not optimistic.

rlberry pins old libraries, so it has an environment of its own, and each learner is reached through
a pipe to a process there:

    python -m venv ENV
    ENV/bin/pip install "numpy<2" scipy pandas numba gymnasium==0.29.1 dill docopt pyyaml \\
        tqdm matplotlib pygame-ce pyopengl adastop multimethod==1.10
    ENV/bin/pip install --no-deps rlberry==0.7.3 rlberry-scool==0.7.3

    python tests/benchmarks/rlberry_ucbvi.py ENV/bin/python
"""

import json
import logging
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np


class Served:
    """What runs in rlberry's environment: its agent, stepped as its own episodes step it."""

    def start(self, P, r, H):
        from rlberry.envs import FiniteMDP
        from rlberry_scool.agents import UCBVIAgent

        self.agent = UCBVIAgent(FiniteMDP(np.array(r), np.array(P)), horizon=H)
        self.agent.set_writer(None)

    def act(self, h, s):
        return int(self.agent._get_action(s, h))

    def observe(self, h, s, a, r, s_next):
        self.agent._update(s, a, s_next, r, h)

    def plan(self):
        from rlberry_scool.agents.ucbvi.ucbvi import backward_induction_reward_sd

        x = self.agent
        backward_induction_reward_sd(x.Q, x.V, x.R_hat + x.B_sa, x.P_hat, x.gamma, x.v_max[0])

    def q(self):
        return self.agent.Q.tolist()

    def seconds_a_step(self, P, r, H, episodes):
        """The median CPU time of its own `fit`, after a run that compiles its planner."""
        times = []
        for _ in range(6):
            self.start(P, r, H)
            began = time.process_time()
            self.agent.fit(episodes)
            times.append(time.process_time() - began)
        return statistics.median(times[1:]) / (episodes * H)


def serve():
    logging.disable()
    answers, sys.stdout, served = sys.stdout, sys.stderr, Served()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(served, method)(*arguments)), file=answers, flush=True)


@contextmanager
def rlberry(python):
    """A function that calls a method of `Served` under that Python."""
    threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, __file__, "--serve"], env=os.environ | threads, **pipes) as peer:

        def ask(*call):
            print(json.dumps(call), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        yield ask


def main():
    if len(sys.argv) != 2:
        return print(__doc__)
    import vrcheck as vr
    from vrcheck.check.laws import claims_of
    from vrcheck.claims.evidence import Settings

    with rlberry(sys.argv[1]) as ask:

        class UCBVI:
            def __init__(self, mdp):
                ask("start", mdp.P[0].tolist(), mdp.r[0].tolist(), mdp.horizon)

            def act(self, h, s):
                return ask("act", h, s)

            def observe(self, h, s, a, r, s_next):
                ask("observe", h, s, a, r, s_next)

            def plan(self):
                ask("plan")

            @property
            def q(self):
                return ask("q")

        class UCBVIPlannedFirst(UCBVI):
            """Its table is zero until it first plans. This looks past that."""

            def __init__(self, mdp):
                super().__init__(mdp)
                self.plan()

        for kind in (UCBVI, UCBVIPlannedFirst):
            subject = vr.learner(kind, needs=["homogeneous", "sure_rewards"], claims=["optimism"])
            # In this process, since the pipe cannot go to a worker.
            for claim in claims_of(subject):
                evidence = claim.checks[0].run(Settings())
                print(f"{claim.id}: {evidence.verdict}")
                for label, line in evidence.details:
                    print(f"  {label:6} {line}")

        arms = vr.EpisodicMDP([[[1], [1]]], [[0.5, 1]], horizon=10)
        q = vr.play(subject, arms, episodes=1000).q[0, 0, 0].max()
        print(f"On arms that pay 1/2 and 1, with V* = 10, its Q is {q:.3g} after 1,000 episodes.")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
