"""The learners that split V into a reference and an advantage, and update Q in stages."""

from math import ceil, log2, sqrt
from typing import Any, Self

from vrcheck.algorithms.bonuses import empirical_variance, next_stage
from vrcheck.algorithms.episodic import (
    ModelFree,
    Setting,
    horizon_until_end,
    records,
    steps_left,
    value,
)


class Staged(ModelFree):
    """The skeleton of UCB-Advantage.

    An entry keeps lifetime sums of the reward (theta, phi) and of the reference (mu, sigma), and
    sums over the stage (m visits) of the value (upsilon) and of the advantage (gain, gains).
    """

    needs: tuple[str, ...] = ()

    @classmethod
    def made(cls, setting: Setting, iota: float, first: float, *constants: float) -> Self:
        """`first` is the visit that first updates a reference. `constants` begins with b̄'s, then
        the largest number of updates."""
        S, A, H = setting.S, setting.A, setting.H
        initial = {"v": steps_left(H, S), "ref": horizon_until_end(H, S), "due": first}
        states = records((H + 1, S), "v ref visits due updates", **initial)
        entries = records((H, S, A), "n theta phi mu sigma stage m upsilon gain gains", stage=H)
        return cls(steps_left(H, S, A)[:H], states, entries, iota, setting.scale, constants)

    def split_bonus(self, x: Any, reward: float, reference: float, advantage: float) -> float:
        """b for an entry's record `x` and its three variances."""
        raise NotImplementedError

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        x, here, ahead = self.entries[h, s, a], self.states[h, s], self.states[h + 1, s_next]
        v, f = ahead.v, ahead.ref
        x.n, x.theta, x.phi = x.n + 1, x.theta + r, x.phi + r * r
        x.mu, x.sigma = x.mu + f, x.sigma + f * f
        x.m, x.upsilon = x.m + 1, x.upsilon + v
        x.gain, x.gains = x.gain + (v - f), x.gains + (v - f) ** 2
        ended: bool = x.m == x.stage
        if ended:
            self.q[h, s, a] = min(self.q[h, s, a], self.estimate(x))
            here.v = value(self.q, h, s)
            self.begin_stage(x)
        here.visits += 1
        if here.visits >= here.due and here.updates < self.constants[1]:
            here.ref, here.due, here.updates = here.v, 4 * here.due, here.updates + 1
        return ended

    def estimate(self, x: Any) -> float:
        H, c, r = len(self.q), self.scale, x.theta / x.n
        b_bar = self.constants[0] * H * sqrt(self.iota / x.m)
        b = self.split_bonus(
            x,
            empirical_variance(x.theta, x.phi, x.n),
            empirical_variance(x.mu, x.sigma, x.n),
            empirical_variance(x.gain, x.gains, x.m),
        )
        plain, split = x.upsilon / x.m + c * b_bar, x.mu / x.n + x.gain / x.m + c * b
        estimate: float = r + min(plain, split)
        return estimate

    def begin_stage(self, x: Any) -> None:
        x.stage = next_stage(int(x.stage), len(self.q))
        x.m = x.upsilon = x.gain = x.gains = 0


class UCBAdvantageV(Staged):
    """UCB-Advantage-V (Zhou, Zhang and Du, arXiv 2301.13446), with capped doubling.

    A reference is updated at the visits N_i = ⌈`threshold`·4^i·SAH³ι⌉ for i = 1, ..., `updates`.
    By default `updates` is i* = ⌈¼log₂(K/(H⁵S³A))⌉, and `math.inf` is uncapped doubling.

    Unconfirmed: `threshold`; `hoeffding`, in b̄ = `hoeffding`·H√(ι/ň); and that it keeps
    UCB-Advantage's stages. The paper's own ι is recalled as 99(ln(7000²(HSAK)⁵/δ²) + 1).
    """

    @classmethod
    def start(
        cls,
        setting: Setting,
        *,
        threshold: float = 60_000.0,
        updates: float | None = None,
        hoeffding: float = 2.0,
    ) -> Self:
        S, A, H, iota = setting.S, setting.A, setting.H, setting.log_term()
        if updates is None:
            updates = float(max(0, ceil(log2(setting.episodes / (H**5 * S**3 * A)) / 4)))
        return cls.made(setting, iota, threshold * 4 * S * A * H**3 * iota, hoeffding, updates)

    def split_bonus(self, x: Any, reward: float, reference: float, advantage: float) -> float:
        H, u, w = len(self.q), self.iota / x.n, self.iota / x.m
        roots = 4 * sqrt(reference * u) + 4 * sqrt(advantage * w) + 2 * sqrt(reward * u)
        b: float = roots + 90 * H * w
        return b


class UCBAdvantage(Staged):
    """UCB-Advantage (Zhang, Zhou and Ji, NeurIPS 2020), whose reference is updated once.

    That is at visit ⌈`threshold`·SAH⁶ι⌉, with ι = ln(2/δ). The paper leaves its constants open, so
    all four are unconfirmed. The term √(ι/n) in b is added here, for random rewards.
    """

    @classmethod
    def start(
        cls,
        setting: Setting,
        *,
        threshold: float = 1.0,
        hoeffding: float = 2.0,
        variance_weight: float = 2.0,
        range_weight: float = 5.0,
    ) -> Self:
        iota = setting.log_term(2)
        first = threshold * setting.S * setting.A * setting.H**6 * iota
        return cls.made(setting, iota, first, hoeffding, 1.0, variance_weight, range_weight)

    def split_bonus(self, x: Any, reward: float, reference: float, advantage: float) -> float:
        H, u, w = len(self.q), self.iota / x.n, self.iota / x.m
        _, _, variance_weight, range_weight = self.constants
        roots = sqrt(reference * u) + sqrt(advantage * w)
        b: float = variance_weight * roots + range_weight * H * (u + w + u**0.75 + w**0.75)
        return b + sqrt(u)
