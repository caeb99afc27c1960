"""The kinds of subject. Each is also its decorator."""

from vrcheck.claims.subject import Kind

operator = Kind("operator", ("q", "mdp"), ranged=("r", "q", "gamma"), options=("modulus",))

update = Kind(
    "update",
    ("q", "mdp", "lam", "k", "T_hat", "next_state", "draw", "anchor", "T_anchor"),
    ranged=("r", "q", "gamma", "lam", "k"),
    options=("modulus", "operator", "state", "output"),
)

transition = Kind(
    "transition",
    ("q", "s", "a", "r", "s_next", "lam", "gamma", "k"),
    ranged=("r", "q", "gamma", "lam", "k"),
    options=("modulus", "state"),
)

stepsize = Kind("stepsize", ("k", "gamma"), ranged=("k", "gamma"))

bonus = Kind("bonus", ("n", "mean", "var", "iota"), ranged=("n", "iota"))

algorithm = Kind(
    "algorithm",
    ("draw", "q0", "gamma", "budget", "rng"),
    ranged=("r", "gamma", "budget"),
    options=("bound",),
    required=("bound",),
)

solver = Kind(
    "solver", ("mdp",), ranged=("r", "gamma"), options=("tolerance",), required=("tolerance",)
)

learner = Kind(
    "learner",
    ("S", "A", "H", "episodes", "delta", "rng", "mdp"),
    options=("needs", "bound"),
)
