"""Whether a case refutes a law.

Floats only nominate. A law about real numbers is refuted when the subject's own code breaks it in
floats and again in exact numbers, each time by more than rounding could. Where no exact run is
possible, floats must break it by a far wider bound, with nothing overflowing or underflowing.
"""

import math
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from vrcheck.claims.law import Law
from vrcheck.claims.relation import Relation, equal
from vrcheck.errors import InvalidInput
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Floats, Problem, largest
from vrcheck.falsify.outcome import Broken, Inexact, Vacuous, Violation, excess, violation
from vrcheck.falsify.probe import Probe
from vrcheck.trace.rounding import TINY
lazy from vrcheck.falsify.exactly import exactly

QUICK_ENTRIES = 2_000  # of the kernel: exact runs up to here take milliseconds
EXACT_ENTRIES = 150_000


class Trial(Floats):
    """One run of the law in floats."""

    def for_law(self, name: str) -> Any:
        return Probe(self) if name == "code" else super().for_law(name)

    def run(self, wide: bool = False) -> Violation | None:
        """Raises Vacuous."""
        try:
            with np.errstate(all="ignore", over="call", under="call", call=self.strain):
                return self.compare(wide)
        except Broken as broken:
            if self.strained:
                raise Vacuous from None
            return Violation(broken=broken)
        except Vacuous, InvalidInput:
            raise
        except Exception as error:  # in the law's own lines
            raised = Broken.by(error)
            if raised.arithmetic or self.strained:
                raise Vacuous from None
            raise InvalidInput(f"the law {self.problem.law.name} raised {raised}") from error

    def compare(self, wide: bool) -> Violation | None:
        for relation in self.relations(self.problem.law):
            worst = np.max(excess(relation))
            if worst < 0 or (worst == 0 and relation.sign != "<"):
                continue
            if self.problem.law.floats:
                return violation(relation)
            if not math.isfinite(worst):
                raise Vacuous
            sides = relation.left, relation.right
            if relation.sign == "<" and not wide:
                return violation(relation)
            if worst > self.rounding * largest(relation.left):
                slack = self.wide_slack(*sides) if wide else self.slack(*sides) + TINY
                if found := violation(relation, slack):
                    return found
        return None


def defined(f: Any) -> Relation:
    return equal(0 * f(), 0)


def judge(problem: Problem, case: Case, entries: int = QUICK_ENTRIES) -> Violation | None:
    """Raises Vacuous."""
    seen = Trial(problem, case).run()
    return confirm(problem, case, seen, entries) if seen else None


def confirm(problem: Problem, case: Case, seen: Violation, entries: int) -> Violation | None:
    if problem.law.floats and seen.broken and seen.broken.arithmetic:
        with suppress(Vacuous):  # it counts if the value is undefined over the reals too
            return seen if judge(replace(problem, law=Law(defined)), case, entries) else None
        return None
    if problem.law.floats or (seen.broken and not seen.broken.arithmetic):
        return seen
    if case.entries <= entries:
        try:
            return exact_run(problem, case, seen)
        except Inexact:
            pass
    return wide_run(problem, case)


def exact_run(problem: Problem, case: Case, seen: Violation) -> Violation | None:
    # Python raises on 1/0 even where the graph leaves the quotient unused.
    raised = seen.broken is not None and seen.broken.__cause__ is not None
    try:
        with exactly(replace(problem, trace=None) if raised else problem, case) as world:
            return world.violation()
    except Vacuous:
        return None
    except Broken as broken:
        if problem.trace is None or raised:
            raise Inexact from None
        return seen if seen.broken else Violation(broken=broken)
    except Exception as error:
        if seen.broken and isinstance(error, ArithmeticError):
            return seen
        raise Inexact from None


def wide_run(problem: Problem, case: Case) -> Violation | None:
    # On a coarse grid, sums of tables are exact, so that rounding cannot make or break a tie.
    tables = case.tables(problem.domain)
    size = max((largest(case[name]) for name in tables), default=0)
    grid = 2.0 ** (math.frexp(size)[1] - 44)
    snapped = case.but({name: np.rint(case[name] / grid) * grid for name in tables if name != "r"})
    trial = Trial(problem, snapped if snapped.fits(problem.domain) else case)
    called: set[Any] = set()
    outer = sys.getprofile()
    sys.setprofile(lambda frame, event, x: called.add(id(x)) if event == "c_call" else None)
    try:
        found = trial.run(wide=True)
    except Vacuous:
        return None
    finally:
        sys.setprofile(outer)
    # math.exp underflows without a sign, so it is trusted on small numbers alone.
    numbers = [abs(x) for x in trial.parameters.values() if isinstance(x, int | float) and x]
    reach = max(size, case.get("k", 0) * ("k" in trial.used)) * max(
        [1, *numbers, *(1 / x for x in numbers)]
    )
    unseen = reach > 8 and called & {id(math.exp), id(math.pow)}
    return None if trial.strained or unseen else found
