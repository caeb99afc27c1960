"""Formulas as a person would write them, in plain text and in LaTeX."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from vrcheck.bounds.notation import Applied, Cumulant, Expr, Mean, Norm, Product, Quantity, Total

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "<": "<", ">": ">", "!=": "≠"}


def text(expr: Expr) -> str:
    """1/(1−γ)³, never -1/(gamma - 1)**3."""
    return _bare(_text(sympy.sympify(expr)))


def latex(expr: Expr) -> str:
    return str(_Latex({"ln_notation": True}).doprint(sympy.sympify(expr)))


def _terms(expr: Expr) -> list[Expr]:
    """The terms of a sum, those that are added before those that are taken away."""
    return sorted(expr.as_ordered_terms(), key=lambda term: bool(term.as_coeff_Mul()[0] < 0))


def _bare(written: str) -> str:
    return written[1:-1] if re.fullmatch(r"\([^()]*\)", written) else written


def _text(expr: Expr) -> str:
    if expr.is_Relational:
        return f"{text(expr.lhs)} {_SIGNS[expr.rel_op]} {text(expr.rhs)}"
    if expr.is_Add:
        return " + ".join(map(_text, _terms(expr))).replace("+ −", "− ")
    if expr.is_Mul or (expr.is_Rational and not expr.is_Integer) or _is_reciprocal(expr):
        return _fraction(expr)
    if expr.is_Pow:
        return _power(*expr.args)
    if isinstance(expr, Quantity):
        return expr.definition.text.replace("{}", "·")
    if isinstance(expr, Applied):
        return _filled(expr.args[0].definition.text, [text(each) for each in expr.args[1:]])
    if isinstance(expr, Total | Product):
        sign = "Σ" if isinstance(expr, Total) else "Π"
        return f"{sign}_{{ℓ≤{_tight(text(expr.args[1]))}}} {_factor(expr.args[0])}"
    if isinstance(expr, Cumulant):
        return f"ln E exp({text(sympy.Mul(*expr.args))})"
    if isinstance(expr, Mean):
        return f"E {_factor(expr.args[0], alone=True)}"
    if not expr.args:
        return "e" if expr is sympy.E else str(expr).replace("-", "−")
    inside = ", ".join(map(text, expr.args))
    brackets = {Norm: "‖{}‖", sympy.Abs: "|{}|", sympy.ceiling: "⌈{}⌉", sympy.log: "ln({})"}
    return brackets.get(expr.func, expr.func.__name__.lower() + "({})").format(inside)


def _is_reciprocal(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.as_coeff_Mul()[0] < 0)


def _fraction(expr: Expr) -> str:
    number, rest = expr.as_coeff_Mul()
    top, bottom = number.as_numer_denom()
    factors = [each for each in rest.as_ordered_factors() if each != 1]
    above = [abs(top)] + [each for each in factors if not _is_reciprocal(each)]
    below = [bottom] + [1 / each for each in factors if _is_reciprocal(each)]
    over, under = ([_factor(each) for each in side if each != 1] for side in (above, below))
    written = "−" * bool(top < 0) + ("·".join(over) or "1")
    if under:
        written += f"/{under[0]}" if len(under) == 1 else f"/({'·'.join(under)})"
    return written


def _power(base: Expr, exponent: Expr) -> str:
    if exponent == sympy.S.Half:
        return f"√{_factor(base, alone=True)}"
    if exponent.is_Integer:
        return _factor(base, alone=True) + str(exponent).translate(_RAISED)
    return f"{_factor(base, alone=True)}^{_tight(_factor(exponent, alone=True))}"


def _factor(expr: Expr, alone: bool = False) -> str:
    loose = expr.is_Add or isinstance(expr, Total | Product)
    compound = expr.is_Mul or expr.is_Pow or (expr.is_Rational and (expr < 0 or expr.q != 1))
    return f"({_text(expr)})" if loose or (alone and compound) else _text(expr)


def _tight(written: str) -> str:
    return written.replace(" ", "")


def _filled(template: str, arguments: list[str]) -> str:
    """Put arguments in the `{}` of a template, bracing a subscript of several characters."""

    def fill(place: re.Match[str]) -> str:
        argument = arguments.pop(0)
        if not place[1]:
            return argument
        return f"_{argument}" if len(argument) == 1 else f"_{{{_tight(argument)}}}"

    return re.sub(r"(_?)\{\}", fill, template)


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _print_Quantity(self, expr: Quantity, style: str = "plain") -> str:
        return expr.definition.latex

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return _terms(expr)

    def _print_Applied(self, expr: Expr, exp: str | None = None) -> str:
        written = _filled(expr.args[0].definition.latex, [self._print(a) for a in expr.args[1:]])
        return f"{{{written}}}^{{{exp}}}" if exp else written

    def _print_Norm(self, expr: Expr, exp: str | None = None) -> str:
        return rf"\|{self._print(expr.args[0])}\|" + (f"^{{{exp}}}" if exp else "")

    def _print_Total(self, expr: Expr, exp: str | None = None) -> str:
        sign = r"\sum" if isinstance(expr, Total) else r"\prod"
        term = self.parenthesize(expr.args[0], sympy.printing.precedence.PRECEDENCE["Add"])
        written = rf"\left({sign}_{{\ell \le {self._print(expr.args[1])}}} {term}\right)"
        return written + (f"^{{{exp}}}" if exp else "")

    _print_Product = _print_Total

    def _print_Mean(self, expr: Expr) -> str:
        return rf"\mathbb{{E}}\left[{self._print(expr.args[0])}\right]"

    def _print_Cumulant(self, expr: Expr) -> str:
        return rf"\ln \mathbb{{E}} \exp\left({self._print(sympy.Mul(*expr.args))}\right)"
