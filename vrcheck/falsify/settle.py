"""A fixed point of a map on tables, in floats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vrcheck.falsify.outcome import Vacuous
from vrcheck.trace.rounding import UNIT

MEMORY = 6


def settle(f: Callable[[Any], Any], x: Any, scale: float, steps: int = 60) -> Any:
    """Anderson's acceleration of x ← f(x), until only rounding at this scale is left.

    A far larger table does not count: rounding alone would hold it still.
    """
    past: list[tuple[Any, Any]] = []
    best = np.inf
    for _ in range(steps):
        y = f(x)
        residual, size = abs(y - x).max(), abs(x).max()
        if residual <= 4 * UNIT * size and size <= 16 * scale:
            return x
        if not residual < 1e150:
            break
        if residual > best:  # the greedy actions have changed, and the past misleads
            past = []
        best = residual
        past = [*past[-MEMORY:], (y.ravel(), (y - x).ravel())]
        x = y
        if len(past) > 1:
            images, residuals = (np.diff(each, axis=0) for each in zip(*past, strict=True))
            weights = np.linalg.lstsq(residuals.T, past[-1][1], rcond=None)[0]
            x = y - (weights @ images).reshape(y.shape)
    raise Vacuous
