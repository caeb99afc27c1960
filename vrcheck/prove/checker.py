"""The certificate checker, which alone can say that a statement is proved. It does not search.

A certificate is {"statement": digest, "terms": [...], "steps": [...], "goals": [...]}. Terms and
steps refer to earlier ones by position, and "goals" has the step that refutes each negated goal.

term   ["poly", [coefficient, [atom, exponent], ...], ...]   [function, term, ...]
       ["leaf", op, sort, name, index, ...]
step   ["assume", term, strict]                               ["combine", [weight, step, ...], ...]
       ["resolve", axiom or hypothesis number, [term, ...], [step or null, ...]]
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from vrcheck.prove import rules
from vrcheck.prove.axioms import AXIOMS
from vrcheck.prove.lowering import lowered
from vrcheck.prove.normal import FUNCTIONS, free, raised
from vrcheck.prove.terms import Atom, Clause, Literal, Poly, Unprovable, added, atom, poly
from vrcheck.trace.graph import SORTS, Statement, walk

LEAVES = {
    "": ("real", "integer", "positive", "natural", "chance", "size", "rank", "power"),
    **dict.fromkeys(SORTS, ("index", "draw", "end")),
}
MALFORMED = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


def accepts(statement: Statement, certificate: Any) -> bool:
    try:
        if certificate["statement"] != digest(statement):
            return False
        hypotheses, goals = lowered(statement)
        terms: list[Atom | Poly] = []
        for entry in certificate["terms"]:
            terms.append(read_term(entry, terms))
        theorems: list[rules.Theorem] = []
        for entry in certificate["steps"]:
            theorems.append(read_step(entry, terms, theorems, hypotheses))
        return all(
            theorems[n].absurd and theorems[n].assumed <= {~literal for literal in goal}
            for goal, n in zip(goals, certificate["goals"], strict=True)
        )
    except (Unprovable, *MALFORMED):
        return False


def digest(statement: Statement) -> str:
    """Of the graph as traced, so that other code with the same normal form has another."""
    roots = statement.hypotheses, statement.goals, statement.partial
    place = {node: n for n, node in enumerate(walk(node for group in roots for node in group))}
    nodes = [(x.op, [place[y] for y in x.args], x.axes, x.dtype, str(x.value)) for x in place]
    text = repr((nodes, [[place[node] for node in group] for group in roots]))
    return hashlib.sha256(text.encode()).hexdigest()


def read_term(entry: Sequence[Any], terms: Sequence[Any]) -> Any:
    """Terms are built by the usual functions, so a certificate cannot hold an ill-formed one."""
    match entry:
        case ["poly", *summands]:
            return added(
                math.prod(
                    (raised(number(terms[x]), rational(n)) for x, n in factors),
                    start=poly(rational(c)),
                )
                for c, *factors in summands
            )
        case ["leaf", "free", sort, int(n)] if sort in SORTS:
            return free(sort, int(n))
        case ["leaf", op, sort, str(name), *args] if op in LEAVES[sort]:
            leaf = atom(
                op, name, *((number if op == "power" else index)(terms[i]) for i in args), sort=sort
            )
            return leaf if sort else poly(leaf)
        case [name, *args]:
            return FUNCTIONS[name](*typed(FUNCTIONS[name], [terms[i] for i in args]))
    raise Unprovable("not a term")


def read_step(
    entry: Sequence[Any],
    terms: Sequence[Any],
    theorems: Sequence[rules.Theorem],
    hypotheses: Sequence[Clause],
) -> rules.Theorem:
    match entry:
        case ["assume", x, bool(strict)]:
            return rules.assume(Literal(number(terms[x]), strict))
        case ["combine", *products]:
            return rules.combine(
                *((number(terms[w]), [theorems[n] for n in factors]) for w, *factors in products)
            )
        case ["resolve", source, args, refutations]:
            args = [terms[i] for i in args]
            if isinstance(source, str):
                instance = rules.of_axiom(source, *typed(AXIOMS[source], args))
            else:
                instance = rules.of_hypothesis(hypotheses, source, *map(index, args))
            return rules.resolve(instance, [n if n is None else theorems[n] for n in refutations])
    raise Unprovable("not a step")


def typed(function: Callable[..., Any], args: Sequence[Any]) -> list[Any]:
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    return [(index if kind is Atom else number)(x) for kind, x in zip(kinds, args, strict=True)]


def number(term: Any) -> Poly:
    if not isinstance(term, Poly):
        raise Unprovable("not a number")
    return term


def index(term: Any) -> Atom:
    if not isinstance(term, Atom):
        raise Unprovable("not an index")
    return term


def rational(entry: Any) -> Fraction:
    """An integer, or [numerator, denominator]."""
    return Fraction(*entry) if isinstance(entry, list) and len(entry) == 2 else Fraction(entry, 1)
