"""A sound UCBVI as a user would write it, and learners that each break one law."""

import numpy as np

from vrcheck.claims.kinds import learner


class UCBVI:
    """Hoeffding bonuses on the target r + V*(s′), which lies in [0, H − h]."""

    def __init__(self, S, A, H, episodes, delta):
        self.iota = np.log(S * A * H * episodes / delta)
        self.left = np.arange(H, 0.0, -1)
        self.q = np.ones((H, S, A)) * self.left[:, None, None]
        self.n, self.paid = np.zeros((2, H, S, A))
        self.moves = np.zeros((H, S, A, S))

    def act(self, h, s):
        return self.q[h, s].argmax()

    def observe(self, h, s, a, r, s_next):
        self.n[h, s, a] += 1
        self.paid[h, s, a] += r
        self.moves[h, s, a, s_next] += 1

    def bonus(self, h, n):
        return self.left[h] * np.sqrt(self.iota / (2 * n))

    def cap(self, h):
        return self.left[h]

    def plan(self):
        v = np.zeros(self.q.shape[1])
        for h in reversed(range(len(self.q))):
            n = np.maximum(self.n[h], 1)
            q = (self.paid[h] + self.moves[h] @ v) / n + self.bonus(h, n)
            self.q[h] = np.where(self.n[h] > 0, np.minimum(q, self.cap(h)), self.left[h])
            v = self.q[h].max(axis=1)


@learner(claims=["optimism"])
class BonusWithoutRoot(UCBVI):
    def bonus(self, h, n):
        return self.left[h] / n


@learner(claims=["optimism"])
class CapOneShort(UCBVI):
    def cap(self, h):
        return max(self.left[h] - 1, 1)


@learner(claims=["capped"])
class CapAtHorizon(UCBVI):
    def cap(self, h):
        return self.left[0]


@learner(claims=["deterministic_regret"])
class Greedy:
    def __init__(self, S, A, H):
        self.q = np.zeros((H, S, A))

    def act(self, h, s):
        return self.q[h, s].argmax()

    def observe(self, h, s, a, r, s_next):
        self.q[h, s, a] = r + (self.q[h + 1, s_next].max() if h + 1 < len(self.q) else 0)


@learner(claims=["deterministic_regret"], bound=lambda S, A, H: S * A * H)
class EpsilonGreedy(Greedy.function):
    def __init__(self, S, A, H, rng):
        super().__init__(S, A, H)
        self.rng = rng

    def act(self, h, s):
        explore = self.rng.random() < 0.1
        return self.rng.integers(self.q.shape[2]) if explore else super().act(h, s)


BROKEN = [BonusWithoutRoot, CapOneShort, CapAtHorizon, Greedy, EpsilonGreedy]
