"""The notation of variance-reduced Q-learning: its numbers, operators and processes.

T is any backup with a fixed point θ*, and T̂_k is T on the k-th matrix sample. Nothing here says
that T is the Bellman operator, so what is derived from these definitions holds for variants too.
"""

from typing import Any

from sympy import Eq, ceiling, log

from vrcheck.bounds.notation import Expr, MeanOf, Norm, Quantity, Repeats, Samples, Total, ell, it


def count(name: str, least: int = 1, text: str = "", latex: str = "") -> Quantity:
    return Quantity(name, text, latex, integer=True, such_that=[it >= least])


def _table(name: str, text: str, latex: str = "", **fields: Any) -> Quantity:
    return Quantity(name, text, latex, table=True, **fields)


UNIT = (it > 0, it <= 1)

# The problem, and the choices made for it.
gamma = Quantity("gamma", "γ", r"\gamma", such_that=[it >= 0, it < 1])
h = Quantity("h", "(1−γ)", r"(1-\gamma)", means=1 - gamma, such_that=UNIT)
delta = Quantity("delta", "δ", r"\delta", such_that=[it > 0, it < 1])
eps = Quantity("eps", "ε", r"\varepsilon", such_that=[it > 0])
D, M, K, N, m = (count(name) for name in "DMKNm")
k = count("k", least=0)


def level(name: str, text: str, latex: str, epochs: Expr, failure: Expr) -> Quantity:
    """The level of the tail bounds that keeps so many epochs within a failure probability."""
    return Quantity(name, text, latex, means=log(8 * epochs * D / failure), such_that=[it >= 2])


L = level("L", "L", "L", M, delta)
c1 = Quantity("c1", "c₁", "c_1", such_that=[it > 0])
c2 = Quantity("c2", "c₂", "c_2", such_that=[it > 0])
t = Quantity("t", such_that=[it > 0])  # the level of a tail bound
s = Quantity("s")  # the argument of a moment generating function
b = Quantity("b", such_that=[it >= 0])  # bounds the anchor's error
lam = Quantity("lam", "λ_{}", r"\lambda_{}", of=(k,), means=1 / (1 + h * k), such_that=UNIT)
any_lam = Quantity("any_lam", "α_{}", r"\alpha_{}", of=(k,), such_that=UNIT)

# Operators. The recentering sample is drawn first, then one sample for each step.
RECENTERING, STEPS = 1, 2
x, y = _table("x", "θ", r"\theta"), _table("y", "θ′", r"\theta'")
T = _table("T", "T({})", of=(x,))
sd = _table("sd", "σ({})", r"\sigma({})", of=(x,), such_that=[it >= 0])
T_hat = _table(
    "T_hat", "T̂_{}({})", r"\hat T_{}({})", of=(k, x), stage=STEPS, drawn=Samples(T, sd, D)
)
T_tilde = _table(
    "T_tilde", "T̃_N({})", r"\tilde T_N({})", of=(x,), stage=RECENTERING, drawn=MeanOf(T_hat, N)
)
r = _table("r", "r", means=T(0))
r_max = Quantity("r_max", latex=r"r_{\max}", such_that=[it >= 0, Norm(r) <= it])

# For the Bellman operator alone: P^π y and R^π y, where π is greedy for x.
follow = _table("follow", "P^[{}]({})", "P^{[{}]}({})", of=(x, y), averaging=True)
resolvent = _table(
    "resolvent",
    "R^[{}]({})",
    "R^{[{}]}({})",
    of=(x, y),
    such_that=[Eq(it, y + gamma * follow(x, it))],
)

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


def averaged(name: str, text: str, latex: str, first: Expr, target: Expr, rate: Any = lam) -> Any:
    """The sequence that starts at `first` and moves by `rate` towards `target` at each step."""
    step = (1 - rate(k)) * it + rate(k) * target
    return _table(name, text, latex, of=(k,), first=(1, first), step=step)


def _iterates(name: str, first: Expr, target: Expr, rate: Any = lam) -> Any:
    return averaged(name, "θ_{}", r"\theta_{}", first, target, rate)


# Value iteration and Q-learning, from any table θ_1.
start = _table("start", "θ_1", r"\theta_1")
initial = Quantity("initial", "‖Δ_1‖", r"\|\Delta_1\|", means=Norm(start - q_star))
plain = _table("plain", "θ_{}", r"\theta_{}", of=(k,), first=(0, 0), step=T(it))
damped = _iterates("damped", start, T(it), any_lam)
oracle = _iterates("oracle", start, T_hat(k, it) - T_hat(k, q_star) + q_star)
learned = _iterates("learned", start, T_hat(k, it))
W = _table("W", "W_{}", of=(k,), means=T_hat(k, q_star) - q_star)
P = averaged("P", "P_{}", "P_{}", 0, W(k))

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
P_prime = averaged("P_prime", "P′_{}", "P'_{}", 0, W_prime(k))
P_whole = averaged("P_whole", "P_{}", "P_{}", 0, W_prime(k) + W_circle + W_dagger)

# The epoch seen from θ̂, the fixed point of T + w.
q_hat = _table("q_hat", "θ̂", r"\hat\theta", such_that=[Eq(it, T(it) + w)])
E = _table("E", "E_{}", of=(k,), means=T_hat(k, q_hat) - T_hat(k, anchor) + T_tilde(anchor) - q_hat)
P_hat = averaged("P_hat", "P̂_{}", r"\hat P_{}", 0, E(k))

# Schedules.
slides_log = log(8 * M * D / (h * delta))
least_length = c1 * L / h**3
least_recentering = c2 * 4**m * L / h**2
N_m = Quantity("N_m", "N_{}", of=(m, c2, L), means=ceiling(least_recentering))


def cost(epochs: Expr = M, level: Expr = L, recentering: Expr = c2) -> Expr:
    """The matrix samples of VRQL."""
    return epochs * ceiling(c1 * level / h**3) + Total(N_m(ell, recentering, level), epochs)


# θ̄_m of VRQL, from `warm`, with K steps an epoch and N_m = ⌈c₂4^m L/(1 − γ)²⌉.
warm = _table("warm", "θ̄_0", r"\bar\theta_0")
output = _table(
    "output",
    "θ̄_{}",
    r"\bar\theta_{}",
    of=(m, warm, K, c2, L),
    first=(0, warm),
    drawn=Repeats(anchor, theta(K + 1), ((N, N_m(m, c2, L)),)),
)
