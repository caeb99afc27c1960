"""How many returns does Monte Carlo evaluation need? Run `vrcheck check own_derivation.py`."""

from sympy import Ge, log, sqrt

from vrcheck.bounds.symbols import D, N, delta, eps, h, k
from vrcheck.derive import (
    Bound,
    MeanOf,
    Norm,
    Quantity,
    Samples,
    chernoff,
    derivation,
    hoeffding,
    it,
    sample_mean,
)

# Each of D pairs has independent returns in [0, 1/(1 − γ)]. The estimate is the mean of N.
value = Quantity("value", "Q", table=True)
spread = Quantity("spread", "σ", r"\sigma", table=True)
returns = Quantity(
    "returns",
    "G_{}",
    of=(k,),
    table=True,
    stage=1,
    drawn=Samples(mean=value, sd=spread, entries=D),
    such_that=[it >= 0, it <= 1 / h],
)
estimate = Quantity("estimate", "Q̂", r"\hat Q", table=True, stage=1, drawn=MeanOf(returns, N))

level = log(2 * D / delta)
ERROR = Bound("monte_carlo.error", Norm(estimate - value), sqrt(level / (2 * N)) / h, failure=delta)
COUNT = Bound(
    "monte_carlo.count", ERROR.quantity, eps, [Ge(N, level / (2 * (h * eps) ** 2))], delta
)


@derivation(ERROR)
def error(d):
    half = 1 / (2 * h)
    one = hoeffding(d, "one return", lambda n: returns(n) - value, centre=half, radius=half)
    mean = sample_mean(d, "the mean of N", one, estimate)
    return chernoff(d, "all pairs at once", ERROR.quantity, level, mean)


@derivation(COUNT)
def count(d):
    squared = d.step("N is large enough", ERROR.limit**2 <= eps**2)
    small = d.step("its root", ERROR.limit <= eps, squared)
    return d.step("the error", COUNT.relation, d.cite(error), small)
