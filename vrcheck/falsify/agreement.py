"""Ties a trace to its code: on arrays, the two must agree up to the graph's rounding bound."""

from itertools import islice

import numpy as np

from vrcheck.falsify.floats import Floats, Problem
from vrcheck.falsify.outcome import Broken, Vacuous
from vrcheck.falsify.search import generator
from vrcheck.trace.rounding import rounded


def agrees(problem: Problem, seed: int) -> bool:
    assert problem.trace is not None
    for case in islice(generator(problem, seed).cases(0.06), 20):
        world = Floats(problem, case)
        try:
            with np.errstate(all="ignore"):
                results = world.results(world.arguments(world.inputs), {})
        except Broken, Vacuous:
            continue  # the search will have more to say about it
        for result, output in zip(results, problem.trace.outputs, strict=True):
            graph = rounded(output, case)
            if (
                not graph.fragile
                and (abs(result - graph.value) > 4 * graph.error + world.slack()).any()
            ):
                return False
    return True
