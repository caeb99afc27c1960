"""The normal form of a term, in which equal norms, sums and averages are one atom."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from vrcheck.bounds.notation import (
    Applied,
    Cumulant,
    Expr,
    Mean,
    Norm,
    Product,
    Quantity,
    Repeats,
    Total,
    ell,
    head,
    meaning,
    quantities,
    used_by,
)

ATOMS = (Quantity, Applied, Norm, Total, Product, Mean, Cumulant)


@lru_cache(maxsize=2**14, typed=True)
def normal(expr: Expr) -> Expr:
    """Spell out abbreviations, but those that have a range of their own, such as λ_k."""
    expr = sympy.sympify(expr)
    if expr.is_Float:
        return sympy.Rational(repr(float(expr)))
    named = head(expr)
    if named is not None and named.definition.means is not None and not named.definition.such_that:
        return normal(meaning(expr))
    if not expr.args:
        return expr
    if isinstance(expr, Applied):
        *others, last = (expanded(normal(each)) for each in expr.args[1:])
        operator = expr.args[0]
        if operator.definition.averaging:
            return _linear(last, tables, lambda y: operator(*others, y), 1)
        return operator(*others, last)
    parts = [normal(each) for each in expr.args]
    if isinstance(expr, Total):
        count = expanded(parts[1])
        return _linear(parts[0], lambda f: f.has(ell), lambda term: Total(term, count), count)
    if isinstance(expr, Product):
        return Product(*map(expanded, parts))
    if isinstance(expr, Norm | sympy.Abs):
        inside = expanded(parts[0])
        inside = -inside if inside.could_extract_minus_sign() else inside
        return expr.func(inside) if tables(inside) else sympy.Abs(inside)
    return rebuilt(expr, parts)


def rebuilt(expr: Expr, parts: list[Expr]) -> Expr:
    """A relation is left for the checker to decide."""
    return expr.func(*parts, evaluate=False) if expr.is_Relational else expr.func(*parts)


def replaced(expr: Expr, values: Mapping[Expr, Any]) -> Expr:
    expr = sympy.sympify(expr)
    if isinstance(expr, sympy.logic.boolalg.BooleanFunction) or expr.is_Relational:
        return rebuilt(expr, [replaced(each, values) for each in expr.args])
    return sympy.sympify(expr.xreplace({old: sympy.sympify(new) for old, new in values.items()}))


def expanded(expr: Expr) -> Expr:
    return sympy.expand(expr, power_exp=False, power_base=False, log=False)


def atoms(*exprs: Expr) -> list[Expr]:
    """The terms that arithmetic cannot look into, in order of appearance."""
    return list(dict.fromkeys(atom for expr in exprs for atom in _atoms(expr)))


def tables(expr: Expr) -> list[Expr]:
    """The atoms of a normal form that vary from entry to entry."""
    return [atom for atom in atoms(expr) if _is_table(atom)]


def stage(*exprs: Expr) -> int:
    """When the last sample that these depend on is drawn; 0 if they are fixed."""
    return max(map(_stage, quantities(*exprs)), default=0)


@lru_cache(maxsize=2**10)
def _stage(named: Quantity) -> int:
    drawn, own = named.definition.drawn, named.definition.stage
    if isinstance(drawn, Repeats):
        return stage(drawn.leaving) + 1
    return own if drawn else max(own, stage(*used_by(named)))


def foreign(expr: Expr, inside: bool = False) -> Expr | None:
    """A part that has no meaning here: SymPy's own symbols and sums, or ℓ outside a sum."""
    if isinstance(expr, Quantity):
        return None if inside or expr != ell else expr
    if isinstance(expr, sympy.Symbol | AppliedUndef | ExprWithLimits | sympy.Derivative):
        return expr
    found = (foreign(each, inside or isinstance(expr, Total | Product)) for each in expr.args)
    return next((each for each in found if each is not None), None)


def is_whole(expr: Expr) -> bool:
    if expr.is_Add or expr.is_Mul:
        return all(map(is_whole, expr.args))
    named = head(expr)
    rounded = isinstance(expr, sympy.ceiling | sympy.floor)
    return bool(expr.is_Integer or rounded or (named is not None and named.definition.integer))


def is_partial(expr: Expr) -> bool:
    """Whether it divides by, or takes a root or a logarithm of, what might not allow it."""
    if isinstance(expr, ATOMS):
        return isinstance(expr, Norm) and is_partial(expr.args[0])
    if expr.is_Pow:
        safe = (expr.exp.is_Integer and expr.exp >= 0) or (expr.base.is_Rational and expr.base > 0)
        return not safe or any(map(is_partial, expr.args))
    return isinstance(expr, sympy.log) or any(map(is_partial, expr.args))


def coefficients(expr: Expr, parts: list[Expr]) -> tuple[list[Expr], Expr] | None:
    """The aᵢ and the rest, if the term is Σ aᵢ·partᵢ + rest with no part in either."""
    unknowns = {part: sympy.Dummy() for part in parts}
    linear = expr.xreplace(unknowns)
    found = [linear.diff(each) for each in unknowns.values()]
    rest = linear.xreplace(dict.fromkeys(unknowns.values(), sympy.S.Zero))
    whole = rest + sum(a * each for a, each in zip(found, unknowns.values(), strict=True))
    clear = parts and not sympy.Tuple(*found).has(*unknowns.values())
    return (found, rest) if clear and expanded(whole - linear) == 0 else None


def _atoms(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, ATOMS):
        yield expr
    else:
        for each in expr.args:
            yield from _atoms(each)


def _is_table(atom: Expr) -> bool:
    if isinstance(atom, Norm):
        return False
    named = head(atom)
    inner = atom.args[1:] if isinstance(atom, Applied) else atom.args
    return (named is not None and named.definition.table) or any(map(tables, inner))


def _linear(
    expr: Expr, varies: Callable[[Expr], Any], apply: Callable[[Expr], Expr], of_one: Expr
) -> Expr:
    """Take a linear map inside a sum, and past the factors that do not vary."""
    total = sympy.S.Zero
    for term in sympy.Add.make_args(expanded(expr)):
        factors = sympy.Mul.make_args(term)
        moving = [f for f in factors if varies(f)]
        fixed = sympy.Mul(*(f for f in factors if f not in moving))
        total += fixed * (apply(sympy.Mul(*moving)) if moving else of_one)
    return total
