"""The notation of variance-reduced Q-learning: its numbers, operators and processes.

T is any backup with a fixed point θ*, and T̂_k is T on the k-th matrix sample. Nothing here says
that T is the Bellman operator, so what is derived from these definitions holds for variants too.
"""

from dataclasses import dataclass
from typing import Any

from sympy import Eq, ceiling, log

from vrcheck.bounds.notation import Expr, Norm, Quantity, Total, ell, it


def _count(name: str, least: int = 1, text: str = "", latex: str = "") -> Quantity:
    return Quantity(name, text, latex, integer=True, such_that=[it >= least])


def _size(name: str, text: str = "", latex: str = "") -> Quantity:
    return Quantity(name, text, latex, such_that=[it >= 0])


def _table(name: str, text: str, latex: str = "", **fields: Any) -> Quantity:
    return Quantity(name, text, latex, table=True, **fields)


# The problem, and the choices made for it.
gamma = Quantity("gamma", "γ", r"\gamma", such_that=[it >= 0, it < 1])
h = Quantity("h", "(1−γ)", r"(1-\gamma)", means=1 - gamma)
delta = Quantity("delta", "δ", r"\delta", such_that=[it > 0, it < 1])
eps = Quantity("eps", "ε", r"\varepsilon", such_that=[it > 0])
r_max = _size("r_max", latex=r"r_{\max}")
D, M, K, N, m = (_count(name) for name in "DMKNm")
k = _count("k", least=0)
L = Quantity("L", means=log(8 * M * D / delta))
c1 = Quantity("c1", "c₁", "c_1", such_that=[it > 0])
c2 = Quantity("c2", "c₂", "c_2", such_that=[it > 0])
t = Quantity("t", such_that=[it > 0])  # the level of a tail bound
s = Quantity("s")  # the argument of a moment generating function
b = _size("b")  # bounds the anchor's error
lam = Quantity("lam", "λ_{}", r"\lambda_{}", of=(k,), means=1 / (1 + h * k))
any_lam = Quantity("any_lam", "α_{}", r"\alpha_{}", of=(k,), such_that=[it > 0, it <= 1])

# Operators. The recentering sample is drawn first, then one sample for each step.
RECENTERING, STEPS = 1, 2
x, y = _table("x", "θ", r"\theta"), _table("y", "θ′", r"\theta'")
T = _table("T", "T({})", of=(x,))
T_hat = _table("T_hat", "T̂_{}({})", r"\hat T_{}({})", of=(k, x), stage=STEPS)
T_tilde = _table("T_tilde", "T̃_N({})", r"\tilde T_N({})", of=(x,), stage=RECENTERING)
sd = _table("sd", "σ({})", r"\sigma({})", of=(x,), such_that=[it >= 0])  # of T̂_k(x), by entry

q_star = _table("q_star", "θ*", r"\theta^*", such_that=[Eq(it, T(it))])
q_norm = Quantity("q_norm", "‖θ*‖", r"\|\theta^*\|", means=Norm(q_star))
sigma = Quantity("sigma", "‖σ(θ*)‖", r"\|\sigma(\theta^*)\|", means=Norm(sd(q_star)))
midrange = Quantity("midrange", "μ", r"\mu")
span = Quantity(
    "span",
    "span(θ*)",
    r"\mathrm{span}(\theta^*)",
    such_that=[Norm(q_star - midrange) <= it / 2, it >= 0],
)
b0 = Quantity("b0", "b₀", "b_0", means=sigma + h * q_norm)


def _averaged(name: str, text: str, latex: str, first: Expr, target: Expr, rate: Any = lam) -> Any:
    """The sequence that starts at `first` and moves by `rate` towards `target` at each step."""
    step = (1 - rate(k)) * it + rate(k) * target
    return _table(name, text, latex, of=(k,), first=(1, first), step=step)


def _iterates(name: str, first: Expr, target: Expr, rate: Any = lam) -> Any:
    return _averaged(name, "θ_{}", r"\theta_{}", first, target, rate)


# Value iteration and Q-learning, from any table θ_1.
start = _table("start", "θ_1", r"\theta_1")
initial = Quantity("initial", "‖Δ_1‖", r"\|\Delta_1\|", means=Norm(start - q_star))
plain = _table("plain", "θ_{}", r"\theta_{}", of=(k,), first=(0, 0), step=T(it))
damped = _iterates("damped", start, T(it), any_lam)
oracle = _iterates("oracle", start, T_hat(k, it) - T_hat(k, q_star) + q_star)
learned = _iterates("learned", start, T_hat(k, it))
W = _table("W", "W_{}", of=(k,), means=T_hat(k, q_star) - q_star)
P = _averaged("P", "P_{}", "P_{}", 0, W(k))

# One epoch of the variance-reduced method.
anchor = _table("anchor", "θ̄", r"\bar\theta")
theta = _iterates("theta", anchor, T_hat(k, it) - T_hat(k, anchor) + T_tilde(anchor))
w = _table("w", "w", means=T_tilde(anchor) - T(anchor))
W_dagger = _table("W_dagger", "W†", r"W^\dagger", means=T_tilde(q_star) - q_star)
W_circle = _table("W_circle", "W°", r"W^\circ", means=w - W_dagger)
W_prime = _table(
    "W_prime",
    "W′_{}",
    "W'_{}",
    of=(k,),
    means=T(anchor) - q_star - T_hat(k, anchor) + T_hat(k, q_star),
)
P_prime = _averaged("P_prime", "P′_{}", "P'_{}", 0, W_prime(k))
P_whole = _averaged("P_whole", "P_{}", "P_{}", 0, W_prime(k) + W_circle + W_dagger)

# The epoch seen from θ̂, the fixed point of T + w.
q_hat = _table("q_hat", "θ̂", r"\hat\theta", such_that=[Eq(it, T(it) + w)], stage=RECENTERING)
E = _table("E", "E_{}", of=(k,), means=T_hat(k, q_hat) - T_hat(k, anchor) + T_tilde(anchor) - q_hat)
P_hat = _averaged("P_hat", "P̂_{}", r"\hat P_{}", 0, E(k))

# Schedules.
slides_log = log(8 * M * D / (h * delta))
least_length = c1 * L / h**3
N_m = Quantity("N_m", "N_{}", of=(m,), means=ceiling(c2 * 4**m * L / h**2))
cost = Quantity(
    "cost", latex=r"\mathrm{cost}", means=M * ceiling(least_length) + Total(N_m(ell), M)
)


@dataclass(frozen=True)
class Rounds:
    """Defines `outputs`: it starts at `start`, and round m repeats a run on fresh samples.

    The run begins at `entering`, the last output, and ends at `leaving`. It has the `choices`,
    which are written about `index`.
    """

    outputs: Quantity
    start: Expr
    count: Expr
    index: Quantity
    entering: Quantity
    leaving: Expr
    choices: dict[Quantity, Expr]


def epochs(name: str, start: Expr, count: Expr, length: Expr, recenter: Expr) -> Rounds:
    outputs = _table(name, "θ̄_{}", r"\bar\theta_{}", of=(m,), stage=STEPS + 1)
    return Rounds(outputs, start, count, m, anchor, theta(K + 1), {K: length, N: recenter})


warm = _table("warm", "θ̄_0", r"\bar\theta_0")
FROM_ZERO = epochs("from_zero", 0, M, K, N_m(m))
FROM_WARM = epochs("from_warm", warm, M, K, N_m(m))
