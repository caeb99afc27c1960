"""Numbers, tables and failed relations as a person would write them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from vrcheck.falsify.outcome import Violation

FEW_ENTRIES = 48
NEGATIONS = {"≤": ">", "<": "≥", "=": "≠"}


def number(x: Any, digits: int = 17, exact: bool = True) -> str:
    if isinstance(x, Fraction):
        if exact and x.denominator <= 1000 and abs(x.numerator) < 10**9:
            return str(x)
        x = x.numerator / x.denominator if abs(x) < 1e300 else float("inf") * (1 if x > 0 else -1)
    if not isinstance(x, float):
        return str(x)
    return f"{float(f'{x:.{digits}g}') + 0.0!r}".removesuffix(".0")


def value(x: Any) -> str:
    if isinstance(x, np.ndarray) and x.size > FEW_ENTRIES:
        return f"({'×'.join(map(str, x.shape))} array)"
    if isinstance(x, np.ndarray):
        return value(x.tolist())
    if isinstance(x, list | tuple):
        return f"[{', '.join(map(value, x))}]"
    if hasattr(x, "P") and hasattr(x, "r"):
        parts = {part: getattr(x, part, None) for part in ("P", "r", "gamma", "horizon", "start")}
        return f"({named({part: y for part, y in parts.items() if y is not None})})"
    return number(x)


def named(values: Mapping[str, Any]) -> str:
    greek = {"gamma": "γ", "lam": "λ", "draw0": "next_state"}
    return ", ".join(
        f"{greek.get(name, name.rstrip('′'))}={value(x)}" for name, x in values.items()
    )


def lines(found: Violation, statement: str, place: str) -> Sequence[tuple[str, str]]:
    """What the law needs, and both sides to as many digits as tell them apart."""
    if found.relation is None:
        return ("needs", statement), ("got", str(found.broken))
    for digits in range(6, 18):
        left, right = (number(x, digits, found.exact) for x in (found.left, found.right))
        apart = len({number(x, digits, exact=False) for x in (found.left, found.right)}) > 1
        if apart or found.left == found.right:
            break
    needs = (found.relation.says or statement) + (f"   at {place}" if place else "")
    return ("needs", needs), ("got", f"{left} {NEGATIONS[found.relation.sign]} {right}")
