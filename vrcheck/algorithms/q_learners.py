"""Optimistic Q-learning, which updates on every visit: UCB-H, UCB-B and early settling."""

from math import sqrt
from typing import Any, Self

import numpy as np

from vrcheck.algorithms.bonuses import empirical_variance, hoeffding, learning_rate
from vrcheck.algorithms.episodic import ModelFree, Setting, horizon_until_end, records, value


class QLearning(ModelFree):
    """The skeleton of Jin, Allen-Zhu, Bubeck and Jordan (NeurIPS 2018). Only V is clipped."""

    needs = ("sure_rewards",)

    @classmethod
    def made(cls, setting: Setting, fields: str, *constants: float) -> Self:
        S, A, H = setting.S, setting.A, setting.H
        tables = np.full((H, S, A), float(H)), records((H + 1, S), "v", v=horizon_until_end(H, S))
        return cls(
            *tables, records((H, S, A), fields), setting.log_term(), setting.scale, constants
        )

    def bonus(self, x: Any, v: float, alpha: float) -> float:
        """b_t for an entry's record `x`, on the visit that saw the next value v."""
        raise NotImplementedError

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        H, x, v = len(self.q), self.entries[h, s, a], self.states[h + 1, s_next].v
        x.t += 1
        alpha = learning_rate(x.t, H)
        b = self.scale * self.bonus(x, v, alpha)
        self.q[h, s, a] = (1 - alpha) * self.q[h, s, a] + alpha * (r + v + b)
        self.states[h, s].v = min(value(self.q, h, s), H)
        return True


class UCBH(QLearning):
    """Q-learning with a Hoeffding bonus. The paper leaves its constant open: it is `scale`."""

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls.made(setting, "t")

    def bonus(self, x: Any, v: float, alpha: float) -> float:
        return hoeffding(x.t, len(self.q), self.iota)


class UCBB(QLearning):
    """Q-learning with a Bernstein bonus. The paper leaves `c1` and `c2` open."""

    @classmethod
    def start(cls, setting: Setting, *, c1: float = 1.0, c2: float = 1.0) -> Self:
        return cls.made(setting, "t total squares beta", c1, c2)

    def bonus(self, x: Any, v: float, alpha: float) -> float:
        (H, S, A), (c1, c2), u = self.q.shape, self.constants, self.iota / x.t
        x.total += v
        x.squares += v * v
        W = empirical_variance(x.total, x.squares, x.t)
        bernstein = sqrt(H * (W + H) * u) + sqrt(float(H) ** 7 * S * A) * u
        before, x.beta = x.beta, min(c1 * bernstein, c2 * hoeffding(x.t, H, self.iota))
        b: float = (x.beta - (1 - alpha) * before) / (2 * alpha)
        return b


class EarlySettled(ModelFree):
    """Q-EarlySettled-Advantage (Li, Shi, Chen, Gu and Chi, NeurIPS 2021).

    The constant of its bonuses is `scale`. A reference settles once the upper and lower values
    are within `settled`. Unconfirmed: the whole form, which is recalled and differs from a third
    party's code in subtracting b in QL and in leaving QL out of the minimum.
    """

    needs = ("sure_rewards",)

    @classmethod
    def start(cls, setting: Setting, *, settled: float = 1.0) -> Self:
        S, A, H = setting.S, setting.A, setting.H
        top = horizon_until_end(H, S)
        states = records((H + 1, S), "v ref lower open", v=top, ref=top, open=1)
        entries = records((H, S, A), "t QU QL QR m1 m2 m3 m4 B", QU=H, QR=H)
        q = np.full((H, S, A), float(H))
        return cls(q, states, entries, setting.log_term(), setting.scale, (settled,))

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        H, c, iota = len(self.q), self.scale, self.iota
        x, here, ahead = self.entries[h, s, a], self.states[h, s], self.states[h + 1, s_next]
        x.t += 1
        t, v, f = x.t, ahead.v, ahead.ref
        alpha, b = learning_rate(t, H), c * hoeffding(t, H, iota)
        x.QU += alpha * (r + v + b - x.QU)
        x.QL += alpha * (r + ahead.lower - b - x.QL)

        x.m1 += (f - x.m1) / t
        x.m2 += (f * f - x.m2) / t
        x.m3 += alpha * (v - f - x.m3)
        x.m4 += alpha * ((v - f) ** 2 - x.m4)
        reference, advantage = empirical_variance(x.m1, x.m2, 1), empirical_variance(x.m3, x.m4, 1)
        before, x.B = x.B, c * sqrt(iota / t) * (sqrt(reference) + sqrt(H * advantage))
        b = x.B + (1 - alpha) * (x.B - before) / alpha + c * H * H * iota / sqrt(t * sqrt(t))
        x.QR += alpha * (r + v - f + x.m1 + b - x.QR)

        self.q[h, s, a] = min(self.q[h, s, a], x.QU, x.QR)
        here.v = value(self.q, h, s)
        here.lower = max(here.lower, x.QL)  # the other actions' QL were counted when they changed
        apart = here.v - here.lower > self.constants[0]
        if apart or here.open:
            here.ref, here.open = here.v, apart
        return True
