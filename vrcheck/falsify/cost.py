"""How large a case a subject can afford, judged without a clock so that results do not vary."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np

from vrcheck.falsify.floats import Floats, Problem
from vrcheck.falsify.generate import Generator
from vrcheck.falsify.marks import marks
from vrcheck.falsify.outcome import Broken, Vacuous
from vrcheck.trace.graph import walk

PROBE = 24, 2


def largest_count(problem: Problem) -> int:
    """Of k. Code that is not traced may loop k times, and Python writes 2**k out in full."""
    if problem.trace is not None:
        exponents = [x.args[1] for x in problem.trace.partial if x.op == "power"]
        if not any(x.op == "input" and x.dtype == "int" for x in walk(exponents)):
            return 10**12
    return int(min(4 * max([25_000, *marks(problem.subject)]), 10**12))


def is_looped(problem: Problem) -> bool:
    """Whether it runs a line of Python for each entry of the kernel."""
    if (
        problem.subject is None
        or problem.trace is not None
        or problem.subject.kind.name == "solver"
    ):
        return False
    generator = Generator(problem.domain, seed=0, largest_count=1)
    world, lines = Floats(problem, generator.case(PROBE, scale=1)), 0

    def count(frame: Any, event: str, arg: Any) -> Any:
        nonlocal lines
        lines += 1
        return count

    outer = sys.gettrace()
    with suppress(Broken, Vacuous), np.errstate(all="ignore"):
        world.result({})  # the first call may import or compile
        sys.settrace(count)
        try:
            world.result({})
        finally:
            sys.settrace(outer)
    return lines > 2 * world.case.entries
