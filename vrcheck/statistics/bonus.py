"""A user's bonus, called on floats for the search and read over the reals to confirm a hit."""

import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from vrcheck.claims import pulse
from vrcheck.claims.subject import Subject
from vrcheck.mdp.arrays import fraction
from vrcheck.statistics.experiment import Array, Violation
from vrcheck.statistics.few_points import MARGIN
from vrcheck.trace.build import number, recording
from vrcheck.trace.exact import ACCURACY, Undecided, Undefined, real_value
from vrcheck.trace.graph import Node, Untraceable
from vrcheck.trace.purity import Rebuilder, locating
from vrcheck.trace.symbol import lift, symbol

MILD_IOTA = 100  # below it neither e^ι nor e^−ι, nor their squares, leave the floats
MILD_N = 64  # above it a power of n may pass 2⁶³, where NumPy's integers end
NUDGE = 2.0**-20


class Bonus:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.named = (*subject.inputs, *subject.parameters)
        self.values = 0  # how many finite ones the search has seen

    @cached_property
    def formula(self) -> Node | None:
        symbols = {name: symbol(name, (), "real") for name in self.named}
        with suppress(Untraceable), locating(), recording():
            returned = pulse.watched(Rebuilder({}).admit(self.subject.function))(**symbols)
            if (node := number(lift(returned), "real")).axes == ():
                return node
        return None

    @cached_property
    def names_infinity(self) -> bool:
        code = getattr(self.subject.function, "__code__", None)
        return code is None or not {"inf", math.inf}.isdisjoint(code.co_names + code.co_consts)

    def grows_with_n(self, parameters: Mapping[str, float]) -> bool:
        """Whether a call's cost may grow with n, as that of 2**n, range(n) and np.ones(n) does.

        On a vast float those fail at once, where on a large integer they would never end.
        """
        try:
            self._quietly({"n": 1e15, "mean": 0.5, "var": 0.25, "iota": 1.0, **parameters})
        except Exception as error:
            return isinstance(error, OverflowError | MemoryError) or "as an integer" in str(error)
        return False

    def limits(self, inputs: Mapping[str, Any]) -> Array:
        """mean + bonus at each row of the inputs; nan where the bonus may be undefined."""
        mean = inputs["mean"]
        columns = [np.broadcast_to(inputs[name], mean.shape).tolist() for name in self.named]
        values = np.full(len(mean), math.nan)
        with np.errstate(all="ignore"):
            for i, *row in zip(range(len(mean)), *columns, strict=True):
                pulse.beat()
                with suppress(Exception):
                    values[i] = self._float(dict(zip(self.named, row, strict=True)))
        pulse.rest()
        self.values += int((~np.isnan(values)).sum())
        limits: Array = mean + values
        return limits

    def at_most(self, inputs: Mapping[str, Any]) -> Fraction | None:
        """A number no less than the bonus at exact inputs, or None if floats cannot tell.

        Raises Violation if the bonus has no value there.
        """
        real = None
        if self.formula is not None:
            exact = {name: fraction(x) for name, x in inputs.items()}
            try:
                real = real_value(self.formula, exact, scale=1)[0].item()
            except Undefined:
                raise Violation("its value is undefined") from None
            except Undecided:
                return None
        floats = {name: float(x) if isinstance(x, Fraction) else x for name, x in inputs.items()}
        try:
            value = self._quietly(floats)
        except Exception as error:
            if (real is not None and type(error) is _NotReal) or self._excused(error, floats):
                return None
            said = str(error) if isinstance(error, Violation) else f"it raises {error!r}"
            raise Violation(said) from None
        with suppress(Exception):  # a power of n may have wrapped around in 64 bits
            value = max(value, self._quietly({**floats, "n": float(floats["n"])}))
        if value == math.inf:
            return None
        if real is None:
            return Fraction(value) + Fraction(MARGIN) * (1 + abs(Fraction(value))) / 2
        return max(Fraction(value), real + Fraction(ACCURACY) * (1 + abs(real)))

    def _quietly(self, inputs: Mapping[str, Any]) -> float:
        with np.errstate(all="ignore"):
            return pulse.watched(self._float)(inputs)

    def _float(self, inputs: Mapping[str, Any]) -> float:
        value = self._call(inputs)
        if not isinstance(value, float):
            if np.shape(value) != ():
                raise Violation(f"it returns shape {np.shape(value)}, not a number")
            if not isinstance(value := np.asarray(value).item(), Real):
                raise (_NotReal if isinstance(value, complex) else Violation)(
                    f"it returns {value!r}"
                )
        if not -math.inf < value <= math.inf or (value == math.inf and self._divides(inputs)):
            raise _NotReal(f"it returns {value}")
        return float(value)

    def _divides(self, inputs: Mapping[str, Any]) -> bool:
        """An infinite bonus covers everything, unless it comes of a division by zero."""
        if self.formula is not None:
            return True  # or may: its exact value decides
        try:
            with np.errstate(divide="raise"):
                self._call(inputs)
        except FloatingPointError:
            return not self.names_infinity  # np.where computes the branch that it drops
        return False

    def _call(self, inputs: Mapping[str, Any]) -> Any:
        return self.subject.function(**{name: inputs[name] for name in self.named})

    def _excused(self, error: Exception, inputs: Mapping[str, Any]) -> bool:
        """Whether overflow, underflow or the rounding of `var` may be all that is wrong."""
        arithmetic = isinstance(error, ArithmeticError | ValueError | _NotReal)
        if isinstance(error, OverflowError) or (arithmetic and inputs["iota"] > MILD_IOTA):
            return True
        nearby = [{"var": inputs["var"] * (1 + step)} for step in (-NUDGE, NUDGE) if arithmetic]
        nearby += [{"n": float(inputs["n"])}] if inputs["n"] > MILD_N else []
        for change in nearby:
            try:
                with np.errstate(all="ignore", over="raise", under="raise"):
                    pulse.watched(self._float)({**inputs, **change})
            except Exception as again:
                if not isinstance(again, FloatingPointError):
                    continue
            return True
        return False


class _NotReal(Violation):
    """The floats gave no real number, which the reals yet might."""
