"""Pr[mean + bonus < true mean] ≤ e^−ι, checked by exact sums over the outcomes.

Floats find a law and the outcomes on which the bonus falls short. The hit counts only when each
outcome falls short again on exact inputs and their probability, in intervals, exceeds e^−ι.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from flint import arb, ctx

from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import fraction
from vrcheck.statistics.bonus import Bonus
from vrcheck.statistics.coverage_search import domain_of, promising, smallest
from vrcheck.statistics.experiment import Violation, effort_of
from vrcheck.statistics.few_points import Setting, Shortfall, moments, shortfalls, weights
from vrcheck.statistics.ranges import corners

NEEDS = ("needs", "Pr[mean + bonus < true mean] ≤ exp(−iota)")
LARGEST_SLOW_N = 1000  # for a bonus whose cost grows with n
PATIENCE = 32  # if none of so many likeliest outcomes falls short again, floats made the hit


@dataclass(frozen=True)
class Coverage(Check):
    subject: Subject

    def run(self, settings: Settings) -> Evidence:
        bonus, domain = Bonus(self.subject), domain_of(self.subject)
        if bonus.grows_with_n(corners(self.subject)[0]):
            largest = min(domain.n.high, max(LARGEST_SLOW_N, math.ceil(domain.n.low)))
            domain = replace(domain, n=replace(domain.n, high=largest))
        rng = np.random.default_rng(settings.seed)
        found = promising(bonus.limits, domain, rng, effort_of(settings))
        closest = -math.inf
        for setting, top in chain(smallest(domain, corners(self.subject)), found):
            for hit in shortfalls(bonus.limits, setting, top):
                if hit.excess <= 0:
                    closest = max(closest, hit.excess)
                elif refutation := _refutation(bonus, hit):
                    return _simplified(bonus, setting, top) or refutation
                elif hit.excess < math.inf:
                    break  # more outcomes would only add to a sum that floats made
        if not bonus.values:
            return Evidence(Verdict.UNKNOWN, "it overflows everywhere it was tried", provable=False)
        summary = (
            f"exact tails of two- and three-point laws, {domain.n.low:g} ≤ n ≤ {domain.n.high:g}, "
            f"{domain.iota.low:g} ≤ iota ≤ {domain.iota.high:g}"
        )
        ratio = math.exp(closest)
        got = f"{bonus.values:,} values of the bonus; the largest sum was {ratio:.3g}·exp(−iota)"
        figures = {"values": bonus.values, "ratio": ratio}
        details = (NEEDS, ("got", got))
        return Evidence(Verdict.TESTED, summary, details, data={"figures": figures}, provable=False)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        hit = _read(saved)
        inside = domain_of(self.subject).holds(hit.setting)
        refutation = _refutation(Bonus(self.subject), hit) if inside else None
        return refutation or Evidence(Verdict.TESTED, "the saved law is covered", provable=False)


def _simplified(bonus: Bonus, setting: Setting, top: int) -> Evidence | None:
    """The refutation with the roundest numbers near this setting."""
    domain = domain_of(bonus.subject)
    for digits in range(1, 7):

        def short(x: float, digits: int = digits) -> Any:
            return type(x)(float(f"{x:.{digits}g}"))

        atoms = tuple(sorted({round(x, digits) for x in setting.atoms}))
        parameters = {name: short(x) for name, x in setting.parameters.items()}
        plain = Setting(short(setting.n), short(setting.iota), atoms, parameters)
        if len(atoms) > 1 and domain.holds(plain):
            for hit in shortfalls(bonus.limits, plain, round(top / setting.n * plain.n)):
                if hit.excess > 0 and (refutation := _refutation(bonus, hit)):
                    return refutation
    return None


def _refutation(bonus: Bonus, hit: Shortfall) -> Evidence | None:
    setting = hit.setting
    atoms = [fraction(x) for x in setting.atoms]
    masses = weights(atoms, fraction(hit.p))
    truth = moments(atoms, masses)[0]
    given = {"n": setting.n, "iota": setting.iota, **setting.parameters}
    on = ", ".join(f"{name}={x:.12g}" for name, x in given.items())
    short: list[tuple[list[int], Fraction, Fraction]] = []
    for tried, outcome in enumerate(hit.outcomes.tolist()):
        if tried == PATIENCE and not short:
            break
        mean, var = moments(atoms, outcome)
        try:
            value = bonus.at_most({**given, "mean": mean, "var": var})
        except Violation as violation:
            on += f", mean={float(mean):.6g}, var={float(var):.6g}"
            details = (("needs", "a number"), ("got", str(violation)), ("on", on))
            return _evidence(replace(hit, outcomes=np.array([outcome])), str(violation), details)
        if value is not None and mean + value < truth:
            short.append((outcome, mean, value))

    outcomes = [outcome for outcome, _, _ in short]
    chance, allowed = _chances(outcomes, masses, fraction(setting.iota))
    if not chance > allowed:
        return None
    got = f"{_digits(chance)} > {_digits(allowed)}"
    law = ", ".join(
        f"{float(x):g} with chance {float(w):.12g}" for x, w in zip(atoms, masses, strict=True)
    )
    _, mean, value = short[0]
    example = f"mean {float(mean):.6g} + bonus {round(float(value), 9):.6g} < {float(truth):.12g}"
    lines = (NEEDS, ("got", got), ("on", f"{on}; each sample is {law}"), ("as when", example))
    summary = f"it falls short with probability {got} = exp(−iota)"
    return _evidence(replace(hit, outcomes=np.array(outcomes)), summary, lines)


def _chances(outcomes: list[list[int]], masses: list[Fraction], iota: Fraction) -> tuple[Any, Any]:
    """Intervals around the probability of these outcomes, and around e^−ι."""

    def ball(x: Fraction) -> Any:
        return arb(x.numerator) / x.denominator

    def chance(counts: list[int]) -> Any:
        terms = (ball(p) ** i / arb(i + 1).gamma() for p, i in zip(masses, counts, strict=True))
        return arb(sum(counts) + 1).gamma() * math.prod(terms)

    with ctx.workprec(192):
        return sum(map(chance, outcomes), arb(0)), ball(-iota).exp()


def _digits(x: Any) -> str:
    return str(x.str(4, radius=False))


def _evidence(hit: Shortfall, summary: str, details: tuple[tuple[str, str], ...]) -> Evidence:
    setting = hit.setting
    witness = {"n": setting.n, "iota": setting.iota, "parameters": dict(setting.parameters)}
    witness |= {"atoms": list(setting.atoms), "p": hit.p, "outcomes": hit.outcomes.tolist()}
    return Evidence(Verdict.REFUTED, summary, details, witness, provable=False)


def _read(saved: Mapping[str, Any]) -> Shortfall:
    """A saved witness, with each outcome once."""
    try:
        atoms, p = tuple(map(float, saved["atoms"])), float(saved["p"])
        parameters = {name: x + 0 for name, x in saved["parameters"].items()}
        setting = Setting(int(saved["n"]), float(saved["iota"]), atoms, parameters)
        outcomes = np.array([*dict.fromkeys(map(tuple, saved["outcomes"]))], dtype=int)
        if (
            len(atoms) > 1
            and all(0 <= x <= 1 for x in (*atoms, p))
            and outcomes.shape[1:] == (len(atoms),)
            and (outcomes >= 0).all()
            and (outcomes.sum(axis=1, dtype=object) == setting.n).all()
        ):
            return Shortfall(setting, p, outcomes)
    except AttributeError, KeyError, OverflowError, TypeError, ValueError:
        pass
    raise InvalidInput("this is not a witness against coverage")
