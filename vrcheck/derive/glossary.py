"""All that a bound takes for granted: its hypotheses, and the definitions of its terms."""

from collections.abc import Iterator

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, MeanOf, Quantity, Repeats, Samples, instance
from vrcheck.bounds.printing import text
from vrcheck.derive.noise import applied


def glossary(bound: Bound) -> list[str]:
    lines = [text(each) for each in bound.hypotheses]
    for named in bound.everything:
        term = named(*named.definition.of) if named.definition.of else named
        if said := "; ".join(_defining(named, term)):
            lines.append(said)
    return list(dict.fromkeys(lines))


def _defining(named: Quantity, term: Expr) -> Iterator[str]:
    definition, drawn = named.definition, named.definition.drawn

    def equation(left: Expr, right: Expr) -> str:
        return f"{text(left)} = {text(instance(right, term))}"

    if definition.means is not None:
        if text(term).replace(" ", "") != text(definition.means).replace(" ", "").replace("·", ""):
            yield equation(term, definition.means)
        return
    if definition.such_that:
        whole = ", a whole number" * definition.integer
        yield " and ".join(text(instance(each, term)) for each in definition.such_that) + whole
    if definition.first is not None:
        yield equation(named(definition.first[0], *term.args[2:]), definition.first[1])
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
