"""A user's bonus as a C function, so that one compiled MVP-V serves every bonus."""

import ctypes
import math
import warnings
from functools import cached_property, partial
from types import FunctionType
from typing import Any, NoReturn

lazy import numba

from vrcheck.claims import kinds
from vrcheck.claims.subject import Function, Subject, name_of, parameters_of
from vrcheck.errors import InvalidInput

INPUTS = kinds.bonus.inputs
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * len(INPUTS))


class BonusCode:
    """Compiled by numba if it can be, and otherwise called back. Make it once for many runs.

    The function names any of n, mean, var and iota. Bind other parameters with `functools.partial`.
    """

    def __init__(self, function: Function) -> None:
        if not callable(function):
            raise InvalidInput(f"bonus must be a function of {', '.join(INPUTS)}.")
        if isinstance(function, Subject):
            function = function.function
        self.function, self.interrupted = function, False
        self.inputs = kinds.bonus(function).inputs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function,)

    @cached_property
    def compiled(self) -> Any:
        return _compile(self.function)

    @cached_property
    def pointer(self) -> Any:
        """Its value is NaN where the function raises."""
        return CALLBACK(self.compiled.address if self.compiled else self._guarded)

    def blame(self, inputs: list[float]) -> NoReturn:
        """Say what went wrong on the inputs that gave NaN."""
        if self.interrupted:
            self.interrupted = False
            raise KeyboardInterrupt
        where = ", ".join(f"{name}={x:.6g}" for name, x in zip(INPUTS, inputs, strict=True))
        try:
            outcome = f"is {self._call(*inputs)}"
        except Exception as error:
            outcome = f"raises {error!r}"
        raise InvalidInput(f"The bonus {name_of(self.function)} {outcome} at {where}.")

    def _call(self, n: float, *others: float) -> float:
        offered = dict(zip(INPUTS, (int(n), *others), strict=True))
        return float(self.function(**{name: offered[name] for name in self.inputs}))

    def _guarded(self, *inputs: float) -> float:
        try:
            return self._call(*inputs)
        except BaseException as error:  # ctypes would print it and go on
            self.interrupted |= isinstance(error, KeyboardInterrupt)
            return math.nan


def _compile(function: Function) -> Any:
    parameters = parameters_of(function)
    if isinstance(function, partial) and not function.args:
        function = function.func
    function = getattr(function, "py_func", function)  # one that the user compiled already
    if not isinstance(function, FunctionType):
        return None
    # numba has no call by **, so the call is written out. These names are identifiers.
    passed = ", ".join(f"{name}={name}" for name in parameters)
    scope = {name: p.default for name, p in parameters.items()} | {"_f": numba.njit(function)}
    caller = numba.njit(eval(f"lambda {', '.join(INPUTS)}: _f({passed})", scope))

    def guarded(n: float, mean: float, var: float, iota: float) -> Any:
        try:
            return caller(n, mean, var, iota)
        except Exception:
            return math.nan

    try:
        with warnings.catch_warnings(action="ignore"):
            return numba.cfunc("f8(f8, f8, f8, f8)")(guarded)
    except Exception:  # numba has many ways of saying that it cannot
        return None
