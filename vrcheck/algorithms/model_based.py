"""The learners that estimate a time-homogeneous model and plan in it: MVP-V, MVP and Euler."""

from math import isnan, sqrt
from typing import Any, NamedTuple, Self

import numpy as np

from vrcheck.algorithms.bonuses import empirical_variance, mvp_v
from vrcheck.algorithms.episodic import Setting, greedy, records, steps_left, value
from vrcheck.mdp.arrays import Array


class Model(NamedTuple):
    """Running counts for each pair i = s·A + a, and the estimates at its last snapshot."""

    pairs: Array  # counts N, theta, phi; estimates n, r, VarR
    moves: Array  # N(i, s′)
    P: Array  # P̂(s′ | i) as [s′, i], so that sums over s′ run as vectors across pairs

    @classmethod
    def start(cls, S: int, A: int) -> Self:
        pairs = records((S * A,), "N theta phi n r VarR")
        return cls(pairs, np.zeros((S * A, S)), np.zeros((S, S * A)))

    def record(self, i: int, r: float, s_next: int) -> int:
        x = self.pairs[i]
        x.N += 1
        x.theta += r
        x.phi += r * r
        self.moves[i, s_next] += 1
        return int(x.N)

    def snapshot(self, i: int) -> None:
        x = self.pairs[i]
        x.n, x.r, x.VarR = x.N, x.theta / x.N, empirical_variance(x.theta, x.phi, x.N)
        for s_next in range(len(self.P)):
            self.P[s_next, i] = self.moves[i, s_next] / x.N

    def moments(self, v: Array, mean: Array, square: Array) -> None:
        """Write P̂·v and P̂·v² for every pair."""
        for i in range(len(mean)):
            mean[i] = square[i] = 0
        for s_next in range(len(v)):
            x = v[s_next]
            for i in range(len(mean)):
                mean[i] += self.P[s_next, i] * x
                square[i] += self.P[s_next, i] * (x * x)


class Doubling(NamedTuple):
    """The skeleton of MVP: take a snapshot whenever a count doubles, and replan after one."""

    q: Array
    v: Array
    model: Model
    sums: Array  # room for P̂·V and P̂·V²
    flag: Array
    iota: float
    scale: float
    clip: float
    constant: Any  # the bonus's own

    @classmethod
    def made(cls, setting: Setting, clip: float, constant: Any = 0.0) -> Self:
        S, A, H = setting.S, setting.A, setting.H
        q, v = np.full((H, S, A), clip), np.zeros((H + 1, S))
        memory = Model.start(S, A), np.zeros((2, S * A)), np.zeros(1, bool)
        return cls(q, v, *memory, setting.log_term(), setting.scale, clip, constant)

    def bonus(self, x: Any, mean: float, var: float) -> float:
        """b for a pair's estimates `x`, given P̂·V and 𝕍(P̂, V)."""
        raise NotImplementedError

    def act(self, h: int, s: int) -> int:
        return greedy(self.q, h, s)

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        i = s * self.q.shape[2] + a
        N = self.model.record(i, r, s_next)
        if N & (N - 1) == 0:
            self.model.snapshot(i)
            self.flag[0] = True
        return False

    def plan(self) -> bool:
        if not self.flag[0]:
            return False
        self.flag[0] = False
        H, S, A = self.q.shape
        mean, square = self.sums[0], self.sums[1]
        for h in range(H - 1, -1, -1):
            self.model.moments(self.v[h + 1], mean, square)
            for s in range(S):
                for a in range(A):
                    i = s * A + a
                    x = self.model.pairs[i]
                    if x.n > 0:
                        b = self.bonus(x, mean[i], empirical_variance(mean[i], square[i], 1))
                        self.q[h, s, a] = min(x.r + mean[i] + self.scale * b, self.clip)
                self.v[h, s] = value(self.q, h, s)
        return True


class MVPV(Doubling):
    """MVP-V (Zhou, Zhang and Du, arXiv 2301.13446): MVP with the rewards' empirical variance.

    Unconfirmed: `clip`, and that it keeps MVP's doubling. The paper's own ι is recalled as
    99(ln(3000²H⁵S⁷A⁵K⁵/δ²) + 1), about 12,000 on tiny problems; pass that as `iota` if wanted.
    """

    needs = ("homogeneous", "totally_bounded")

    @classmethod
    def start(cls, setting: Setting, *, clip: float = 1.0) -> Self:
        return cls.made(setting, clip)

    def bonus(self, x: Any, mean: float, var: float) -> float:
        return mvp_v(x.n, x.VarR, var, self.iota)


def constant_regret(setting: Setting) -> float:
    """SA(1 + ⌊log₂KH⌋)(1 + 21cι), the most that MVP-V loses on a deterministic MDP."""
    doublings = (setting.episodes * setting.H).bit_length()
    return setting.S * setting.A * doublings * (1 + 21 * setting.scale * setting.log_term())


class MVP(Doubling):
    """Monotonic value propagation (Zhang, Ji and Du, COLT 2021).

    Unconfirmed: `clip`, and the term `reward_weight`·√(r̂ι/n).
    """

    needs = MVPV.needs

    @classmethod
    def start(cls, setting: Setting, *, clip: float = 1.0, reward_weight: float = sqrt(8)) -> Self:
        return cls.made(setting, clip, reward_weight)

    def bonus(self, x: Any, mean: float, var: float) -> float:
        u = self.iota / x.n
        b: float = 460 / 9 * sqrt(var * u) + self.constant * sqrt(x.r * u) + 544 / 9 * u
        return b


class OwnBonus(Doubling):
    """MVP-V with the bonus f(n, mean, var, iota) of the samples r + V(s′).

    `constant` is f, and room for the inputs on which it was undefined.
    """

    needs = MVPV.needs

    @classmethod
    def start(cls, setting: Setting, f: Any, *, clip: float = 1.0) -> Self:
        return cls.made(setting, clip, (f, np.zeros(4)))

    def bonus(self, x: Any, mean: float, var: float) -> float:
        f, undefined = self.constant
        # A bonus may assume a mean in [0, 1]. Above 1, Q is clipped whatever it adds.
        inputs = x.n, min(x.r + mean, 1.0), x.VarR + var, self.iota
        b: float = f(*inputs)
        if isnan(b) and not undefined[0]:
            undefined[0], undefined[1], undefined[2], undefined[3] = inputs
        return b


class Bracketing(NamedTuple):
    q: Array
    upper: Array
    lower: Array
    model: Model
    terms: Array  # for each pair, √(2ι/n) and the part of b that depends on no value
    width: Array  # room for U − L
    sums: Array  # room for the moments of U and of U − L
    iota: float
    scale: float
    lower_bonus: bool


class Euler(Bracketing):
    """Euler (Zanette and Brunskill, ICML 2019): upper and lower values, replanned every episode.

    The constants follow public code. Unconfirmed: that the lower values subtract b(L) and not b(U);
    `lower_bonus=0` gives the latter.
    """

    needs = ("homogeneous",)

    @classmethod
    def start(cls, setting: Setting, *, lower_bonus: float = 1.0) -> Self:
        S, A, H = setting.S, setting.A, setting.H
        tables = steps_left(H, S, A)[:H], np.zeros((H + 1, S)), np.zeros((H + 1, S))
        terms = np.array([[0.0], [np.inf]]).repeat(S * A, axis=1)  # unvisited pairs stay clipped
        iota = setting.log_term(28 * S * A * H * setting.episodes)
        room = np.zeros(S), np.zeros((4, S * A))
        return cls(*tables, Model.start(S, A), terms, *room, iota, setting.scale, bool(lower_bonus))

    def act(self, h: int, s: int) -> int:
        return greedy(self.q, h, s)

    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool:
        H, _, A = self.q.shape
        i, iota = s * A + a, self.iota
        n = self.model.record(i, r, s_next)
        self.model.snapshot(i)
        unbiased = self.model.pairs[i].VarR * n / max(n - 1, 1)
        b = (
            sqrt(2 * unbiased * iota / n)
            + (14 * iota / 3 + H * (10 * iota / 3 + sqrt(2 * iota))) / n
        )
        self.terms[0, i], self.terms[1, i] = self.scale * sqrt(2 * iota / n), self.scale * b
        return False

    def bonus(self, i: int, mean: float, square: float) -> float:
        """b(X), given P̂·X and P̂·X²."""
        roots = sqrt(empirical_variance(mean, square, 1)) + sqrt(self.sums[3, i])
        b: float = self.terms[0, i] * roots + self.terms[1, i]
        return b

    def plan(self) -> bool:
        H, S, A = self.q.shape
        U, L, sums, model = self.upper, self.lower, self.sums, self.model
        for h in range(H - 1, -1, -1):
            for s in range(S):
                self.width[s] = U[h + 1, s] - L[h + 1, s]
            model.moments(U[h + 1], sums[0], sums[1])
            model.moments(self.width, sums[2], sums[3])
            for s in range(S):
                for a in range(A):
                    i = s * A + a
                    b = self.bonus(i, sums[0, i], sums[1, i])
                    self.q[h, s, a] = min(model.pairs[i].r + sums[0, i] + b, H - h)
                i = s * A + greedy(self.q, h, s)
                mean = square = 0.0
                for s_next in range(S):
                    mean += model.P[s_next, i] * L[h + 1, s_next]
                    square += model.P[s_next, i] * L[h + 1, s_next] ** 2
                moments = (mean, square) if self.lower_bonus else (sums[0, i], sums[1, i])
                U[h, s] = value(self.q, h, s)
                L[h, s] = max(model.pairs[i].r + mean - self.bonus(i, *moments), 0)
        return True
