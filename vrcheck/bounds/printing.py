"""Formulas as a person would write them, in plain text and in LaTeX: 1/(1−γ)³, not -1/(γ-1)**3."""

import re
from typing import Any, ClassVar

import sympy

from vrcheck.bounds.notation import Applied, Cumulant, Expr, Folded, Mean, Norm, Quantity, Total

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def text(expr: Expr) -> str:
    return _Text().whole(sympy.sympify(expr))


def latex(expr: Expr) -> str:
    return _Latex().whole(sympy.sympify(expr))


def _negative(expr: Expr) -> bool:
    """Whether a term, or the part of an exponent that varies, is written with a minus sign."""
    return bool((expr.as_coeff_Add()[1] or expr).as_coeff_Mul()[0] < 0)


def _is_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp == sympy.S.Half)


def _place(factor: Expr) -> int:
    """Constants such as c₁ lead a product. What would seem to reach over later factors ends it."""
    if isinstance(factor, Quantity):
        return (
            -1 if re.fullmatch(r"c\d", factor.name) else 3 * factor.definition.text.startswith("Σ")
        )
    return 3 if isinstance(factor, Folded) else 2 * isinstance(factor, sympy.log) + _is_root(factor)


def _factors(number: Expr, factors: list[Expr]) -> list[Expr]:
    """In the order of writing, with all roots under one."""
    rest = [each for each in factors if not _is_root(each)]
    if roots := [each.base for each in factors if _is_root(each)]:
        under = sympy.Mul(*roots)
        rest.append(sympy.Pow(under, sympy.S.Half, evaluate=False))
    return [number] * (number != 1) + sorted(rest, key=_place)


class _Text:
    minus, times, dot, joined = "−", "·", "·", " and "
    signs: ClassVar = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
    forms: ClassVar[dict[Any, str]] = {
        "group": "(%s)",
        "other": "%s(%s)",
        Norm: "‖%s‖",
        Mean: "E[%s]",
        Cumulant: "ln E exp(%s)",
        sympy.Abs: "|%s|",
        sympy.ceiling: "⌈%s⌉",
        sympy.log: "ln(%s)",
        "sum": "Σ_{ℓ≤%s} %s",
        "product": "Π_{ℓ≤%s} %s",
    }

    def name(self, named: Quantity) -> str:
        return named.definition.text

    def over(self, above: list[Expr], below: list[Expr]) -> str:
        under = self.product(below)
        return f"{self.product(above)}/{f'({under})' if len(below) > 1 else under}"

    def power(self, base: Expr, exponent: Expr) -> str:
        if exponent == sympy.S.Half:
            plain = "(" not in self.whole(base) or self.written(base) == f"({self.whole(base)})"
            return "√" + (self.tight(base) if plain else f"({self.whole(base)})")
        if exponent.is_Integer:
            return self.tight(base) + str(exponent).translate(_RAISED)
        return f"{self.tight(base)}^{self.tight(exponent).replace(' ', '')}"

    def whole(self, expr: Expr) -> str:
        """Standing alone, where a name such as (1−γ) needs no brackets."""
        written = self.written(expr)
        return written[1:-1] if expr.is_Symbol and re.fullmatch(r"\([^()]*\)", written) else written

    def tight(self, expr: Expr) -> str:
        """Fit to be raised to a power."""
        compound = expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, Folded)
        loose = compound or (expr.is_Rational and (expr < 0 or expr.q != 1))
        return self.forms["group"] % self.written(expr) if loose else self.written(expr)

    def product(self, factors: list[Expr]) -> str:
        parts = [
            self.tight(each)
            if each.is_Add or (isinstance(each, Folded) and each is not factors[-1])
            else self.written(each)
            for each in factors
        ]
        if len(parts) > 1 and factors[0].is_Integer:
            parts[:2] = [parts[0] + self.dot * parts[1].lstrip("{")[0].isdigit() + parts[1]]
        return self.times.join(parts) or "1"

    def written(self, expr: Expr) -> str:
        if expr.is_Relational:
            sign = self.signs.get(expr.rel_op, expr.rel_op)
            return f"{self.whole(expr.lhs)} {sign} {self.whole(expr.rhs)}"
        if isinstance(expr, sympy.And):
            return self.joined.join(map(self.whole, expr.args))
        if expr.is_Add:
            terms = sorted(expr.as_ordered_terms(), key=_negative)
            return " + ".join(map(self.written, terms)).replace(f"+ {self.minus}", f"{self.minus} ")
        if expr.is_Mul or expr.is_Rational or (expr.is_Pow and _negative(expr.exp)):
            return self.fraction(expr)
        if expr.is_Pow:
            return self.power(*expr.args)
        if isinstance(expr, Quantity):
            return self.filled(expr, ["."] * len(expr.definition.of))
        if isinstance(expr, Applied):
            return self.filled(expr.args[0], [self.whole(each) for each in expr.args[1:]])
        if isinstance(expr, Folded):
            form = self.forms["sum" if isinstance(expr, Total) else "product"]
            return form % (self.whole(expr.args[1]), self.product([expr.args[0]]))
        if not expr.args:
            return "e" if expr is sympy.E else str(expr)
        parts = [sympy.Mul(*expr.args)] if isinstance(expr, Cumulant) else expr.args
        inside = ", ".join(map(self.whole, parts))
        if expr.func in self.forms:
            return self.forms[expr.func] % inside
        return self.forms["other"] % (expr.func.__name__.lower(), inside)

    def fraction(self, expr: Expr) -> str:
        if expr.is_Integer:
            return str(expr).replace("-", self.minus)
        number, rest = expr.as_coeff_Mul()
        factors = [each for each in rest.as_ordered_factors() if each != 1]
        lower = [each for each in factors if each.is_Pow and _negative(each.exp)]
        top, bottom = number.as_numer_denom()
        above = _factors(abs(top), [each for each in factors if each not in lower])
        below = _factors(bottom, [each.base**-each.exp for each in lower])
        sign = self.minus * bool(top < 0)
        return sign + (self.over(above, below) if below else self.product(above))

    def filled(self, named: Quantity, arguments: list[str]) -> str:
        """Put arguments at the `{}` of a name, bracing a subscript of several characters."""

        def fill(place: re.Match[str]) -> str:
            argument = arguments.pop(0)
            if not place[1]:
                return argument
            index = re.sub(" ([-−+]) ", r"\1", argument)
            return f"_{index}" if len(index) == 1 else f"_{{{index}}}"

        return re.sub(r"(_?)\{\}", fill, self.name(named))


class _Latex(_Text):
    minus, times, dot, joined = "-", " ", r" \cdot ", r" \wedge "
    signs: ClassVar = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
    forms: ClassVar[dict[Any, str]] = {
        "group": r"\left(%s\right)",
        "other": r"\operatorname{%s}\left(%s\right)",
        Norm: r"\|%s\|",
        Mean: r"\mathbb{E}\left[%s\right]",
        Cumulant: r"\ln\,\mathbb{E}\,\exp\left(%s\right)",
        sympy.Abs: r"\left|%s\right|",
        sympy.ceiling: r"\left\lceil %s\right\rceil",
        sympy.log: r"\ln\left(%s\right)",
        "sum": r"\sum_{\ell \le %s} %s",
        "product": r"\prod_{\ell \le %s} %s",
    }

    def name(self, named: Quantity) -> str:
        return named.definition.latex

    def over(self, above: list[Expr], below: list[Expr]) -> str:
        top, bottom = (self.whole(s[0]) if len(s) == 1 else self.product(s) for s in (above, below))
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: Expr, exponent: Expr) -> str:
        if exponent == sympy.S.Half:
            return rf"\sqrt{{{self.whole(base)}}}"
        raised = str(exponent) if exponent.is_Rational else self.whole(exponent)
        return f"{{{self.tight(base)}}}^{{{raised}}}"
