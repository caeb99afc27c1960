"""The numbers that a subject's code mentions."""

import math
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from vrcheck.claims.subject import Subject
from vrcheck.trace.wrapper import Wrapper

MOST = 24


def marks(subject: Subject | None) -> tuple[float, ...]:
    roots = [subject.function, subject.options.get("operator")] if subject else []
    found = [float(x) for root in roots for x in numbers_in(root, set()) if abs(x) < 1e100]
    return tuple(x for x in dict.fromkeys(found) if x not in (0, 1, -1, 2))[:MOST]


def numbers_in(x: Any, seen: set[int]) -> Iterator[float]:
    """Through the helpers that share the function's module."""
    if id(x) in seen:
        return
    seen.add(id(x))
    inside: list[Any] = []
    if isinstance(x, int | float) and abs(x) < math.inf:
        yield x
    elif isinstance(x, tuple):
        inside = list(x)
    elif isinstance(x, CodeType):
        inside = list(x.co_consts)
    elif isinstance(x, Wrapper):
        inside = [x.function]
    elif isinstance(x, FunctionType):
        named = [x.__globals__.get(name) for name in x.__code__.co_names]
        local = [y for y in named if getattr(y, "__module__", x.__module__) == x.__module__]
        inside = [x.__code__, x.__defaults__, *(x.__kwdefaults__ or {}).values(), *local]
    for each in inside:
        yield from numbers_in(each, seen)
