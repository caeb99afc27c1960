"""A step as a problem in real unknowns, and the certificates that settle such problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any

import sympy

from vrcheck.bounds.notation import Condition, Cumulant, Expr, Mean, Norm, head, instance, meaning
from vrcheck.derive.terms import atoms, normal, replaced, tables
from vrcheck.prove import scalar


@dataclass(frozen=True)
class Problem:
    goal: Condition
    assuming: tuple[Condition, ...]
    ranged: tuple[Expr, ...] = field(compare=False)  # the terms whose ranges it takes as known

    @property
    def key(self) -> str:
        return sha256(sympy.srepr((self.goal, self.assuming)).encode()).hexdigest()[:16]


@dataclass
class Certificates:
    """Those that a derivation has used. Given `saved` ones, it looks for no others."""

    saved: Mapping[str, Any] | None = None
    used: dict[str, Any] = field(default_factory=dict)

    def settle(self, problem: Problem) -> bool:
        key = problem.key
        if key not in self.used:
            found = (
                _found(problem) if self.saved is None else _accepted(problem, self.saved.get(key))
            )
            if found is None:
                return False
            self.used[key] = found
        return True


@lru_cache(maxsize=2**12)
def _found(problem: Problem) -> Any:
    return _accepted(problem, scalar.prove(problem.goal, problem.assuming))


def _accepted(problem: Problem, certificate: Any) -> Any:
    good = certificate is not None and scalar.accepts(problem.goal, certificate, problem.assuming)
    return certificate if good else None


def problem_of(
    goal: Condition,
    known: Sequence[Condition],
    supposed: Sequence[Condition],
    attained: Expr | None,
) -> Problem:
    """Add to what is known whatever bears on the step's own terms, and make each an unknown."""
    known, (goal, attained) = _rewritten(known, [goal, attained or 0])
    present = atoms(goal, *known)
    if isinstance(attained, Norm):
        known.append(sympy.Or(*(_is(attained, sign * attained.args[0]) for sign in (1, -1))))
        present = atoms(*present, *(each.args[0] for each in present if isinstance(each, Norm)))

    ranged = [atom for atom in present if (named := head(atom)) and named.definition.such_that]
    bearing = [*supposed, *(each for atom in present for each in _about(atom, attained))]
    known += [each for each in bearing if set(atoms(each)) <= set(present)]

    unknowns = {
        atom: sympy.Symbol(f"x{number}", **_flags(atom, known))
        for number, atom in enumerate(atoms(goal, *known))
    }
    goal = sympy.And(*_sides(goal))
    assuming = dict.fromkeys(replaced(side, unknowns) for fact in known for side in _sides(fact))
    return Problem(replaced(goal, unknowns), tuple(assuming), tuple(ranged))


def _sides(fact: Condition) -> list[Condition]:
    """|a| ≤ b as two relations, which are easier to work with."""
    if isinstance(fact, sympy.Le) and isinstance(fact.lhs, sympy.Abs):
        return [sympy.Le(sign * fact.lhs.args[0], fact.rhs, evaluate=False) for sign in (1, -1)]
    return [fact]


def _is(left: Expr, right: Expr) -> Condition:
    return sympy.Eq(left, right, evaluate=False)


def _rewritten(known: Sequence[Condition], others: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Use up the equations that give a table, also inside norms and operators."""
    waiting, kept = list(known), []
    # An equation may hold on some outcomes only, and a mean is over all of them.
    if sympy.Tuple(*known, *others).has(Mean, Cumulant):
        return waiting, others
    while waiting:
        fact = waiting.pop(0)
        gives = isinstance(fact, sympy.Eq) and tables(fact.lhs) == [fact.lhs]
        if not gives or fact.rhs.has(fact.lhs):
            kept.append(fact)
            continue
        waiting, kept, others = (
            [normal(replaced(each, {fact.lhs: fact.rhs})) for each in group]
            for group in (waiting, kept, others)
        )
    return kept, others


def _about(atom: Expr, attained: Expr) -> list[Condition]:
    """What holds of a term by its very definition."""
    if isinstance(atom, Norm):
        sides = [] if atom == attained else [atom.args[0], -atom.args[0]]
        return [sympy.Le(side, atom, evaluate=False) for side in (0, *sides)]
    named = head(atom)
    if named is None:
        return []
    conditions = [normal(instance(each, atom)) for each in named.definition.such_that]
    if named.definition.means is not None and atom is named:
        conditions.append(_is(atom, normal(meaning(atom))))
    return conditions


def _flags(atom: Expr, known: Sequence[Condition]) -> dict[str, bool]:
    """The prover does more with a sign that it can read off a symbol."""
    floors = [
        each
        for each in known
        if isinstance(each, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt)
        and each.gts == atom
        and each.lts.is_Rational
        and each.lts >= 0
    ]
    if any(each.lts > 0 or each.rel_op in ("<", ">") for each in floors):
        return {"positive": True}
    return {"nonnegative": True} if floors else {"real": True}
