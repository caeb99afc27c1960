"""The two tables of regret bounds, with every Yes and No computed from the formulas.

The cells describe the bounds, not the behaviour of the learners. Each term of a bound is brought to
a product of powers, with a certificate, and the cells are read off the exponents.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from sympy import Eq, sqrt

from vrcheck.bounds import printing
from vrcheck.bounds.notation import Expr, quantities
from vrcheck.bounds.regret import (
    MODEL_BASED,
    MODEL_FREE,
    SLIDES,
    VARIANCES,
    A,
    H,
    K,
    RegretBound,
    S,
    played,
    policy,
    step,
    support,
)
from vrcheck.claims.claim import Check, Claim
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.derive.arithmetic import Certificates, problem_of

COLUMNS = "variance-dependent", "stochastic-optimal", "deterministic-optimal", "horizon-free"
RULE = "a sum of products of powers is led, as K → ∞, by those with the highest power of K"


class Uncertified(Exception):
    """A term is not the product of powers that it was read as."""


@dataclass(frozen=True)
class Table(Check):
    """`printed` has a Y or N for each column of each bound."""

    bounds: Sequence[RegretBound]
    printed: Sequence[str]
    worst: Expr  # the largest variance of a return
    target: Expr  # the minimax rate
    leads_from: Sequence[Expr] = ()  # the K at which each main term overtakes the other

    def run(self, settings: Settings) -> Evidence:
        return self._evidence(Certificates())

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        steps = saved.get("steps")
        return self._evidence(Certificates(steps if isinstance(steps, Mapping) else {}))

    def _evidence(self, certificates: Certificates) -> Evidence:
        try:
            rows = [self._row(bound, certificates) for bound in self.bounds]
        except Uncertified as error:
            return Evidence(Verdict.UNKNOWN, f"no certificate that {error}")
        wrong = [
            f"{bound.name} is {'' if cell == 'Y' else 'not '}{column}"
            for bound, (cells, _), printed in zip(self.bounds, rows, self.printed, strict=True)
            for column, cell, said in zip(COLUMNS, cells, printed, strict=False)
            if cell != said
        ] + [
            f"the main term of {bound.name} leads from K = {printing.text(crossing)}"
            for bound, (_, crossing), said in zip(self.bounds, rows, self.leads_from, strict=False)
            if crossing != said
        ]
        if wrong:
            return Evidence(Verdict.REFUTED, "; ".join(wrong), witness={"cells": wrong})
        said = {x: self._written(*row) for x, row in zip(self.bounds, rows, strict=True)}
        steps = [{"name": x.name, "text": x.text, "latex": x.latex, "by": x.source} for x in said]
        return Evidence(
            Verdict.DERIVED,
            f"all {sum(map(len, self.printed))} printed cells follow from the formulas",
            tuple((bound.name, f"{bound.text}: {cells}") for bound, cells in said.items()),
            certificate={"steps": certificates.used},
            data={"steps": steps, "rules": [RULE]},
        )

    def _row(self, bound: RegretBound, certificates: Certificates) -> tuple[str, Expr]:
        """The cells, and the K from which the main term leads in the worst case."""

        def terms(values: Mapping[Expr, Any]) -> list[dict[Expr, Fraction]]:
            left = (term.xreplace(values) for term in (bound.main, bound.lower))
            return [certified_powers(term, certificates) for term in left if term != 0]

        named = set(quantities(bound.main, bound.lower))
        main, lower = terms({step: 1, played: self.worst * K, policy: self.worst})
        cells = (
            bool(named & set(VARIANCES)),
            main == certified_powers(self.target, certificates) and lower.get(K, 0) < main[K],
            terms({**dict.fromkeys(VARIANCES, sympy.S.Zero), support: 1}) == [{S: 1, A: 1}],
            H not in named,
        )
        gain = main[K] - lower.get(K, 0)
        others = (main.keys() | lower.keys()) - {K}
        crossing = product({x: (lower.get(x, 0) - main.get(x, 0)) / gain for x in others})
        return "".join("NY"[cell] for cell in cells), crossing

    def _written(self, cells: str, crossing: Expr) -> str:
        shown = zip(COLUMNS[: len(self.printed[0])], cells, strict=False)
        said = [f"{column}: {'Yes' if cell == 'Y' else 'No'}" for column, cell in shown]
        said.append(f"the main term leads from K = {printing.text(crossing)}")
        return "; ".join(said)


def powers(term: Expr) -> dict[Expr, Fraction]:
    """The exponent of each quantity, if the term is a product of powers."""
    if term.is_Pow:
        return {x: e * Fraction(term.exp.p, term.exp.q) for x, e in powers(term.base).items()}
    if term.is_Mul:
        parts = [powers(factor) for factor in term.args]
        return {x: Fraction(sum(part.get(x, 0) for part in parts)) for x in quantities(term)}
    return dict.fromkeys(quantities(term), Fraction(1))


def product(exponents: Mapping[Expr, Fraction]) -> Expr:
    return sympy.Mul(*(x ** sympy.Rational(e) for x, e in exponents.items()))


def certified_powers(term: Expr, certificates: Certificates) -> dict[Expr, Fraction]:
    """Compared as fourth powers, in which every exponent here is whole."""
    exponents = powers(term)
    same = Eq(term**4, product({x: 4 * e for x, e in exponents.items()}), evaluate=False)
    if not certificates.settle(problem_of(same, [], [], None)):
        raise Uncertified(printing.text(same))
    return exponents


BASED = Table(MODEL_BASED, ["YNNN", "NYNN", "NYNY", "YYYY"], sympy.S.One, sqrt(S * A * K))
FREE = Table(
    MODEL_FREE,
    ["NN", "NY", "NY", "YY"],
    H**2,
    sqrt(H**3 * S * A * K),
    leads_from=[H**5 * S**2 * A**2, H**27 * S**6 * A**4, H**9 * S * A, H**9 * S**3 * A],
)

CLAIMS = [
    Claim(
        "regret.table_based",
        [BASED],
        "Of the four model-based bounds under TBR and TH, only MVP-V's is variance-dependent (it "
        "names a variance), stochastic-optimal (at worst-case variances it tends to √(SAK)), "
        "deterministic-optimal (zero variances and Γ = 1 leave SA) and horizon-free (it names no "
        "H). Each cell is as printed",
        SLIDES,
    ),
    Claim(
        "regret.table_free",
        [FREE],
        "Of the four model-free bounds, only UCB-Advantage-V's is both variance-dependent and "
        "stochastic-optimal, against √(H³SAK) with variances up to H². Each cell is as printed",
        SLIDES,
    ),
]
