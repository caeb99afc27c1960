"""Compiles the episode loop for one class of learner with numba.

numba caches nothing that takes a compiled function as an argument. So the loop calls the learner's
methods, and numba is taught to look a method up on the named tuple's class while it compiles.
"""

import hashlib
import inspect
import threading
from collections.abc import Iterator
from functools import cache
from inspect import Parameter
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.extending import overload_method, register_jitable

from vrcheck.algorithms.model_based import Model
from vrcheck.simulate.play_kernel import Ledger, World, play_episodes

# Learners allocate nothing, and counting references to their arrays would cost more than a step.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
INLINED = {**OPTIONS, "forceinline": True}

_compiling = threading.Lock()


def kernel(learner: type) -> Any:
    """`play_episodes` for this class of learner, compiled on its first call ever."""
    with _compiling:
        return _kernel(learner)


@cache
def _kernel(learner: type) -> Any:
    methods = [
        (name, member)
        for owner in (*learner.__mro__, Model, World, Ledger)
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType) and not name.startswith("_")
    ]
    helpers = {helper for _, method in methods for helper in _helpers(method)}
    for name, method in methods:
        _teach_method(name, method.__code__.co_argcount)
    for helper in helpers:
        _teach_function(helper)

    # numba's cache watches only the loop's own file, so its name carries a digest of the others.
    sources = sorted({inspect.getfile(f) for f in (*helpers, *(method for _, method in methods))})
    digest = hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
    loop = FunctionType(play_episodes.__code__, play_episodes.__globals__)
    loop.__qualname__ = f"play_{learner.__name__}_{digest[:16]}"
    return numba.njit(cache=True, nogil=True, **OPTIONS)(loop)


def _helpers(function: FunctionType) -> Iterator[FunctionType]:
    """The Python functions that a function names, directly or through others."""
    for name in function.__code__.co_names:
        if isinstance(named := function.__globals__.get(name), FunctionType):
            yield named
            yield from _helpers(named)


@cache
def _teach_method(name: str, arguments: int) -> None:
    """Methods that share a name must take equally many arguments, since numba keeps the first."""

    def look_up(*types: Any) -> Any:
        return getattr(types[0].instance_class, name, None)

    by_position = [Parameter(f"x{i}", Parameter.POSITIONAL_OR_KEYWORD) for i in range(arguments)]
    look_up.__signature__ = inspect.Signature(by_position)  # type: ignore[attr-defined]
    overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=INLINED)(look_up)


@cache
def _teach_function(function: FunctionType) -> None:
    register_jitable(**INLINED)(function)
