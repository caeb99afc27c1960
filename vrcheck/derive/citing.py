"""Using another claim's bound, with its quantities replaced and its hypotheses shown."""

from collections.abc import Mapping, Sequence

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import (
    Applied,
    Condition,
    Cumulant,
    Expr,
    Mean,
    Quantity,
    Repeats,
    instance,
    it,
    quantities,
    used_by,
)
from vrcheck.bounds.printing import text
from vrcheck.derive.ledger import Broken, Event, Fact, events_of
from vrcheck.derive.proof import Proof
from vrcheck.derive.tails import CONDITIONING
from vrcheck.derive.terms import atoms, normal, replaced, stage


def instantiate(
    d: Proof, bound: Bound, values: Mapping[Quantity, Expr], using: Sequence[Fact | Condition]
) -> Fact:
    name = f"the use of {bound.id}"
    shown = replaced(bound.relation, values)
    values = {place: normal(value) for place, value in values.items() if place != value}
    relation, failure, *hypotheses = map(normal, (bound.relation, bound.failure, *bound.hypotheses))
    ties = [tie for place in values for tie in _ties(place)]
    _free_to_replace(name, values, [relation, failure, *hypotheses, *ties, *bound.takes])
    if failure != 0 or relation.has(Mean, Cumulant):
        _independent(d, name, relation, values)

    for named in bound.everything:
        if named not in values:
            d.exists(name, named)

    def meets(condition: Condition) -> Fact:
        goal = replaced(condition, values)
        return d.side(f"{bound.id} needs {text(goal)}", goal, *_bearing(goal, using))

    checks = [
        d.fits(name, place, value, *_bearing(value, using)) for place, value in values.items()
    ]
    checks += map(meets, [*ties, *hypotheses])
    relation, events = replaced(relation, values), events_of(checks)
    if failure != 0:
        about = (relation, *(replaced(each, values) for each in hypotheses))
        events += (Event(replaced(failure, values), about),)
    d.ledger.write(bound.id, shown if normal(shown) == normal(relation) else relation, bound.id)
    return d.ledger.admit(Fact(relation, events))


def _bearing(goal: Expr, using: Sequence[Fact | Condition]) -> list[Fact | Condition]:
    """The facts that share a term with a goal: the others would only slow its proof."""
    wanted = set(atoms(normal(goal)))
    said = [normal(each.relation if isinstance(each, Fact) else each) for each in using]
    return [each for each, its in zip(using, said, strict=True) if wanted & set(atoms(its))]


def _ties(place: Quantity) -> list[Condition]:
    """What its definition says of a quantity and others."""
    definition = place.definition
    if definition.means is not None:
        return [sympy.Eq(place, normal(definition.means), evaluate=False)]
    return [normal(replaced(c, {it: place})) for c in definition.such_that if quantities(c)]


def _free_to_replace(name: str, values: Mapping[Quantity, Expr], said: list[Expr]) -> None:
    """Nothing that stays may have been defined by something that goes."""
    present = quantities(*said)
    for place in values:
        if place not in present or place.definition.of or stage(place):
            raise Broken(name, f"{text(place)} is no free quantity of it")
    for kept in present:
        behind = [] if kept in values else quantities(*used_by(kept), deep=True)
        for place in values.keys() & set(behind):
            raise Broken(name, f"{text(kept)} is defined by {text(place)}: replace both or neither")


def _independent(d: Proof, name: str, relation: Condition, values: Mapping[Quantity, Expr]) -> None:
    """In a claim about chances, only the start of fresh runs may be random: other runs' output."""

    def runs(expr: Expr) -> list[Expr] | None:
        random = [each for each in quantities(expr) if stage(each)]
        repeated = all(isinstance(each.definition.drawn, Repeats) for each in random)
        return (
            [each for each in expr.atoms(Applied) if each.args[0] in random] if repeated else None
        )

    for place, value in values.items():
        if stage(value):
            starts = {
                instance(run.args[0].definition.first[1], run) for run in runs(relation) or []
            }
            if runs(value) is None or starts != {place} or relation.has(Mean, Cumulant):
                raise Broken(name, f"{text(place)} must be fixed, but {text(value)} is random")
            d.ledger.rules[CONDITIONING] = None
