"""All that a bound takes for granted: its hypotheses, and the definitions of its terms."""

import re
from collections.abc import Iterator, Sequence

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import (
    Expr,
    MeanOf,
    Quantity,
    Repeats,
    Samples,
    instance,
    quantities,
    used_by,
)
from vrcheck.bounds.printing import text
from vrcheck.derive.noise import applied


def glossary(bound: Bound, further: Sequence[Expr] = ()) -> list[str]:
    """The hypotheses, the definitions (also of the terms in `further`), and last the ranges."""
    named = [*bound.everything, *quantities(*further, deep=True)]
    plain = [each for each in bound.everything if _has_only_a_range(each)]
    lines = [text(each) for each in bound.hypotheses]
    lines += ["; ".join(_defining(each)) for each in named if not _has_only_a_range(each)]
    lines.append("; ".join(said for each in plain for said in _defining(each)))
    return [line for line in dict.fromkeys(lines) if line]


def _has_only_a_range(named: Quantity) -> bool:
    definition = named.definition
    return not (definition.of or definition.drawn or quantities(*used_by(named)))


def _letters(expr: Expr) -> str:
    return re.sub("[ ·]", "", text(expr))


def _defining(named: Quantity) -> Iterator[str]:
    definition, drawn = named.definition, named.definition.drawn
    term = named(*definition.of) if definition.of else named

    def equation(left: Expr, right: Expr) -> str:
        return f"{text(left)} = {text(instance(right, term))}"

    if definition.means is not None:
        if _letters(term) != _letters(definition.means):  # or its name says it all
            yield equation(term, definition.means)
        return
    if definition.such_that:
        whole = " is a whole number" * definition.integer
        yield " and ".join(text(instance(each, term)) for each in definition.such_that) + whole
    if definition.first is not None:
        index, value = definition.first
        if _letters(first := named(index, *term.args[2:])) != _letters(value):
            yield equation(first, value)
    if definition.step is not None:
        yield equation(named(term.args[1] + 1, *term.args[2:]), definition.step)
    if definition.averaging:
        yield f"each entry of {text(term)} is a weighted mean of those of {text(term.args[-1])}"
    if isinstance(drawn, Samples):
        mean, sd, entries = applied(drawn.mean, term), applied(drawn.sd, term), drawn.entries
        yield (
            f"the {text(term)} are independent samples of one law, with mean {text(mean)}, "
            f"standard deviation {text(sd)} and {text(sympy.sympify(entries))} entries"
        )
    if isinstance(drawn, MeanOf):
        yield f"{text(term)} is the mean of {text(drawn.count)} further samples"
    if isinstance(drawn, Repeats):
        given = [f"{text(drawn.entering)} its last term", *(equation(*c) for c in drawn.choices)]
        yield f"{text(term)} is {text(drawn.leaving)} on fresh samples, with {' and '.join(given)}"
