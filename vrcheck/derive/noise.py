"""The textbook rules that bound a moment generating function, and what else samples obey.

Each checks its own side conditions. Independence is read off the terms: a sample is independent of
other samples, and of whatever is drawn at an earlier stage.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy

from vrcheck.bounds.notation import (
    Applied,
    Condition,
    Cumulant,
    Expr,
    MeanOf,
    Quantity,
    Samples,
    ell,
    head,
    instance,
    it,
)
from vrcheck.bounds.printing import text
from vrcheck.derive.ledger import POSITION, Broken, Fact
from vrcheck.derive.proof import Proof, Reason
from vrcheck.derive.terms import atoms, coefficients, normal, replaced, stage, tables

Terms = Callable[[Expr], Expr]  # a sequence: its term at an index
Facts = Callable[[Expr], Sequence[Reason]]  # what is known at an index

HOEFFDING = "Hoeffding's lemma"
BERNSTEIN = "Bernstein's moment bound"
INDEPENDENCE = "independence"
MINKOWSKI = "Minkowski's inequality"
EXPECTATION = "linearity of the mean"


@dataclass(frozen=True, eq=False)
class Noise:
    """At each entry, ln E exp(u·term) ≤ u²scale²/(2(1 − |u|skew)), given the earlier stages.

    Where these mention ℓ, it holds for every ℓ ≥ 1.
    """

    term: Expr
    scale: Expr
    skew: Expr
    stage: int
    entries: Expr
    sample: Quantity | None = None  # if the term is made from this one's ℓ-th sample alone


@dataclass(frozen=True)
class _Sampled:
    """A term that is linear in the n-th sample, with everything else drawn earlier."""

    sample: Quantity
    law: Samples
    draws: list[Expr]
    random: Expr
    rest: Expr

    def through(self, operator: Quantity) -> Expr:
        """The random part, with the mean or the average in place of the sample."""
        return self.random.xreplace({draw: applied(operator, draw) for draw in self.draws})


def nothing(index: Expr) -> Sequence[Fact]:
    return ()


def applied(operator: Quantity, draw: Expr) -> Expr:
    return operator(*draw.args[2:]) if operator.definition.of else operator


def hoeffding(
    d: Proof, name: str, term: Terms, *, radius: Expr, centre: Expr = 0, using: Facts = nothing
) -> Noise:
    """Samples of mean 0, whose random part is surely within `radius` of `centre`."""
    sampled = _bounded(d, name, term, radius, centre, using)
    return _noise(d, name, HOEFFDING, sampled, radius, 0)


def bernstein(
    d: Proof,
    name: str,
    term: Terms,
    *,
    sd: Expr,
    radius: Expr,
    centre: Expr = 0,
    using: Facts = nothing,
) -> Noise:
    """The same, of one sample whose standard deviation is at most `sd`."""
    sampled = _bounded(d, name, term, radius, centre, using)
    if sampled.draws != [sampled.random]:
        raise Broken(name, f"{text(sampled.random)} must be one sample")
    _earlier(name, sampled.sample, sd)
    d.step(f"{name}: variance", sympy.Le(sampled.through(sampled.law.sd), sd, evaluate=False))
    # A sample is within twice the radius of its mean.
    return _noise(d, name, BERNSTEIN, sampled, sd, 2 * sympy.sympify(radius) / 3)


def sample_mean(d: Proof, name: str, noise: Noise, average: Quantity) -> Noise:
    """The mean of further samples, written with the quantity that is defined as their mean."""
    count = _count(d, name, average, d.ledger.require(name, noise).sample)
    sampled = _split(d, name, noise.term, ell)
    _earlier(
        name, average, sampled.through(sampled.law.mean), sampled.rest, noise.scale, noise.skew
    )
    term = sampled.through(average) + sampled.rest
    scale, skew = noise.scale / sympy.sqrt(count), noise.skew / count
    mean = Noise(term, scale, skew, average.definition.stage, noise.entries)
    return _written(d, name, INDEPENDENCE, mean)


def running_average(
    d: Proof,
    name: str,
    sequence: Quantity,
    noise: Noise,
    *,
    squares: Terms,
    largest: Terms,
    using: Facts = nothing,
) -> Noise:
    """X_1 = 0 and X_{n+1} = a_n·X_n + b_n·noise_n, so that X_n is a weighted sum of the noise.

    `squares(n)` must bound the sum of the squared weights in X_{n+1}, and `largest(n)` each weight.
    """
    definition = sequence.definition
    if d.ledger.require(name, noise).sample is None or definition.first != (1, 0):
        raise Broken(name, f"{text(sequence)} must start at 0 and average independent samples")
    n = d.ledger.fresh(1)
    last = Quantity("the last term", table=True)
    after = normal(instance(replaced(definition.step, {it: last}), sequence(n)))
    now = normal(replaced(noise.term, {ell: n}))
    draw = _split(d, name, now, n).draws[0]
    parts, unit = coefficients(after, [last, draw]), coefficients(now, [draw])
    if parts is None or unit is None:
        raise Broken(name, f"a step of {text(sequence)} is not linear")
    a, b = parts[0][0], parts[0][1] / unit[0][0]
    q, top = squares(n), largest(n)
    if stage(a, b, q, top) or tables(normal(sympy.Tuple(a, b, q, top))):
        raise Broken(name, "the weights must be fixed numbers")

    def at(index: Expr) -> tuple[Expr, Expr]:
        return replaced(q, {n: index}), replaced(top, {n: index})

    with d.ledger.supposing():
        facts = using(n)
        conditions = {
            "recursion": (after, "==", a * last + b * now),
            **{f"sign of {text(each)}": (each, ">=", 0) for each in (a, b, *at(0))},
            "squared weights": (a**2 * at(n - 1)[0] + b**2, "<=", q),
            "old weights": (a * at(n - 1)[1], "<=", top),
            "new weight": (b, "<=", top),
        }
        for label, (left, sign, right) in conditions.items():
            prove = d.step if "weight" in label else d.side
            goal = sympy.Rel(left, right, sign, evaluate=False)
            d.surely(name, prove(f"{name}: {label}", goal, *facts))
    q, top = at(ell - 1)
    scale, skew = noise.scale * sympy.sqrt(q), noise.skew * top
    averaged = replace(noise, term=sequence(ell), scale=scale, skew=skew, sample=None)
    return _written(d, name, INDEPENDENCE, averaged)


def minkowski(d: Proof, name: str, one: Terms, other: Terms, *, radius: Expr, using: Facts) -> Fact:
    """Two samples that are surely within `radius` have standard deviations within it too.

    `other` may be fixed, and then its deviation is 0.
    """
    n = d.ledger.fresh(1)
    sides = [normal(one(n)), normal(other(n))]
    deviations = [sympy.S.Zero, sympy.S.Zero]
    for i, side in enumerate(sides):
        if i == 0 or stage(side):
            sampled = _split(d, name, side, n)
            if sampled.draws != [side]:
                raise Broken(name, f"{text(side)} must be one sample")
            _earlier(name, sampled.sample, radius)
            deviations[i] = sampled.through(sampled.law.sd)
    with d.ledger.supposing():
        _within(d, name, sides[0] - sides[1], radius, using(n))
    gap = sympy.Abs(deviations[0] - deviations[1])
    return d.ledger.by_rule(name, Fact(sympy.Le(gap, radius, evaluate=False)), MINKOWSKI)


def of_every_sample(
    d: Proof, name: str, claim: Callable[[Expr], Condition], average: Quantity, *, using: Facts
) -> Fact:
    """A linear relation that every sample obeys is obeyed by a mean of samples."""
    n = d.ledger.fresh(1)
    relation = claim(n)
    sampled = _split(d, name, relation.lhs - relation.rhs, n)
    _count(d, name, average, sampled.sample)
    _earlier(name, average, sampled.through(sampled.law.mean), sampled.rest)
    if relation.rel_op == "!=":
        raise Broken(name, f"{text(relation)} cannot be averaged")
    with d.ledger.supposing():
        d.surely(name, d.side(name, relation, *using(n)))
    averaged = relation.func(sampled.through(average), -sampled.rest, evaluate=False)
    return d.ledger.by_rule(name, Fact(averaged), EXPECTATION)


def _split(d: Proof, name: str, term: Expr, n: Quantity) -> _Sampled:
    term = normal(term)
    draws = [
        atom
        for atom in atoms(term)
        if isinstance(atom, Applied)
        and isinstance(atom.args[0].definition.drawn, Samples)
        and atom.args[1] == n
    ]
    linear = coefficients(term, draws)
    if linear is None or len({head(draw) for draw in draws}) != 1:
        raise Broken(name, f"{text(term)} must be linear in the samples of one law")
    sample, (weights, rest) = draws[0].args[0], linear
    others = sympy.Tuple(*weights, rest, *(each for draw in draws for each in draw.args[2:]))
    d.exists(name, sample)
    _earlier(name, sample, *others)
    if others.has(n):
        raise Broken(name, f"{text(term)} must be the same function of every sample")
    random = sum(weight * draw for weight, draw in zip(weights, draws, strict=True))
    return _Sampled(sample, sample.definition.drawn, draws, random, rest)


def _earlier(name: str, drawn: Quantity, *terms: Expr) -> None:
    for term in terms:
        if stage(term) >= drawn.definition.stage:
            raise Broken(name, f"{text(term)} must be settled before {text(drawn)} is drawn")


def _count(d: Proof, name: str, average: Quantity, sample: Quantity | None) -> Expr:
    drawn = average.definition.drawn
    if not isinstance(drawn, MeanOf) or drawn.sample != sample:
        raise Broken(name, f"{text(average)} is not defined as a mean of these samples")
    _earlier(name, average, drawn.count)
    d.fits(name, POSITION, drawn.count)
    return drawn.count


def _bounded(
    d: Proof, name: str, term: Terms, radius: Expr, centre: Expr, using: Facts
) -> _Sampled:
    n = d.ledger.fresh(1)
    sampled = _split(d, name, term(n), n)
    _earlier(name, sampled.sample, radius, centre)
    d.fits(name, POSITION, sampled.law.entries)
    if tables(sampled.random + sampled.rest) and not sampled.sample.definition.table:
        raise Broken(name, f"{text(term(n))} is a table, but its samples are numbers")
    mean = sampled.through(sampled.law.mean) + sampled.rest
    with d.ledger.supposing():
        facts = using(n)
        d.surely(name, d.side(f"{name}: mean", sympy.Eq(mean, 0, evaluate=False), *facts))
        _within(d, name, sampled.random - centre, radius, facts)
    return sampled


def _within(d: Proof, name: str, term: Expr, radius: Expr, facts: Sequence[Reason]) -> None:
    goal = sympy.Le(sympy.Abs(term), radius, evaluate=False)
    d.surely(name, d.step(f"{name}: range", goal, *facts))


def _noise(d: Proof, name: str, rule: str, sampled: _Sampled, scale: Expr, skew: Expr) -> Noise:
    sample = sampled.sample
    whole = (sampled.random + sampled.rest).xreplace({sampled.draws[0].args[1]: ell})
    sizes = sympy.sympify(scale), sympy.sympify(skew)
    made = Noise(whole, *sizes, sample.definition.stage, sampled.law.entries, sample)
    return _written(d, name, rule, made)


def _written(d: Proof, name: str, rule: str, noise: Noise) -> Noise:
    u = Quantity("u")
    limit = u**2 * noise.scale**2 / 2 / (1 - sympy.Abs(u) * noise.skew)
    d.ledger.write_rule(name, sympy.Le(Cumulant(u, noise.term), limit), rule)
    return d.ledger.admit(noise)
