"""What one run of a law can come to."""

import os
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np

from vrcheck.claims.relation import Relation


class Vacuous(Exception):
    """The case says nothing about the law: a hypothesis fails, or it cannot be worked out."""


class Inexact(BaseException):
    """The code cannot run on exact numbers. No `except Exception` of its own may hide that."""


class Broken(Exception):
    """The subject gave no proper result. `arithmetic` if floats alone could be to blame."""

    def __init__(self, message: str, arithmetic: bool = False) -> None:
        super().__init__(message)
        self.arithmetic = arithmetic

    @staticmethod
    def by(error: Exception) -> Broken:
        frames = traceback.extract_tb(error.__traceback__)
        ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
        own = [f for f in frames if not f.filename.startswith(ours)]
        own = [f for f in own if f.filename == own[0].filename]  # not the libraries that it calls
        place = f" at {os.path.basename(own[-1].filename)}:{own[-1].lineno}" if own else ""
        domain = isinstance(error, ValueError) and str(error).startswith(("math ", "expected a"))
        return Broken(
            f"{type(error).__name__}{place}: {error}", domain or isinstance(error, ArithmeticError)
        )


@dataclass(frozen=True)
class Violation:
    """The worst entry of a relation that fails, or else how the subject broke."""

    relation: Relation | None = None
    entry: tuple[int, ...] = ()
    left: Any = None
    right: Any = None
    broken: Broken | None = None
    exact: bool = False  # the sides are the real numbers themselves

    @property
    def gap(self) -> Any:
        return 0 if self.broken else abs(self.left - self.right)


def excess(relation: Relation) -> Any:
    """By how much each entry fails."""
    difference = np.asarray(relation.left) - np.asarray(relation.right)
    return abs(difference) if relation.sign == "=" else difference


def violation(relation: Relation, slack: Any = 0, exact: bool = False) -> Violation | None:
    """A tie breaks a strict relation only where there is no slack."""
    gaps = np.asarray(excess(relation))
    if not gaps.size:
        return None
    entry = np.unravel_index(gaps.argmax(), gaps.shape)
    if gaps[entry] < slack or (gaps[entry] == slack and (relation.sign != "<" or slack)):
        return None
    left, right = (np.broadcast_to(x, gaps.shape)[entry] for x in (relation.left, relation.right))
    return Violation(relation, tuple(map(int, entry)), left, right, exact=exact)
