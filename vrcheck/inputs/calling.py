"""How an update's sampled operators are made, whatever its numbers are."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from vrcheck.algorithms.operators import Operator, Table, sampled_bellman
from vrcheck.claims.subject import Function, parameters_of

names_of = cache(lambda function: tuple(parameters_of(function)))


def call(function: Function, offered: Mapping[str, Any]) -> Any:
    """Call a function with the inputs that it names."""
    return function(**{name: offered[name] for name in names_of(function) if name in offered})


def sampled(
    mdp: Any, next_state: Table, operator: Callable[[Table, Any], Table] | None = None
) -> Operator:
    """T̂ on one draw: the Bellman operator's, or `operator` on the draw's one-hot kernel."""
    if operator is None:
        return lambda q: sampled_bellman(q, mdp, next_state)
    certain = mdp.following(next_state)
    return lambda q: operator(q, certain)
