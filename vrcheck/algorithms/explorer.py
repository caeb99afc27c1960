"""The learner for deterministic MDPs, which needs no bonus: try each pair once, then plan."""

from typing import NamedTuple, Self

import numpy as np

from vrcheck.algorithms.episodic import Setting, greedy, records, steps_left, value
from vrcheck.mdp.arrays import Array


class Atlas(NamedTuple):
    q: Array
    edges: Array  # (S, A) records: tried, r, to
    routes: Array  # (S,) records: the distance to an untried action, and the first action
    flag: Array


class Explorer(Atlas):
    """Take a shortest known route to an untried action if time allows, and else the best one.

    The idea is from the slides of arXiv 2301.13446; the details are ours. `q` values an untried
    action at the most that it could pay.
    """

    needs = ("homogeneous", "deterministic")

    @classmethod
    def start(cls, setting: Setting) -> Self:
        S, A, H = setting.S, setting.A, setting.H
        memory = records((S, A), "tried r to"), records((S,), "distance action")
        return cls(steps_left(H, S, A)[:H], *memory, np.zeros(1, bool))

    def act(self, h: int, s: int) -> int:
        route = self.routes[s]
        return int(route.action) if h + route.distance < len(self.q) else greedy(self.q, h, s)

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        edge = self.edges[s, a]
        if not edge.tried:
            edge.tried, edge.r, edge.to = 1, r, s_next
            self.flag[0] = True
        return False

    def plan(self) -> bool:
        if not self.flag[0]:
            return False
        self.flag[0] = False
        H, S, A = self.q.shape
        for s in range(S):
            self.routes[s].distance = H
        # Sweep j settles the states at distance j, breadth first, and Q at step H − 1 − j.
        for j in range(H):
            h = H - 1 - j
            for s in range(S):
                for a in range(A):
                    edge, route = self.edges[s, a], self.routes[s]
                    to = int(edge.to)
                    distance = self.routes[to].distance + 1 if edge.tried else 0
                    if distance == j and route.distance == H:
                        route.distance, route.action = j, a
                    if edge.tried:
                        self.q[h, s, a] = edge.r + (value(self.q, h + 1, to) if j else 0)
        return True
