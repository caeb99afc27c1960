"""The textbook rules that turn moment generating functions into bounds, and join their events."""

from collections.abc import Callable, Sequence

import sympy

from vrcheck.bounds.notation import (
    Applied,
    Condition,
    Cumulant,
    Expr,
    Mean,
    Norm,
    Quantity,
    Repeats,
    Total,
    ell,
    instance,
    quantities,
)
from vrcheck.bounds.printing import text
from vrcheck.derive.ledger import COUNT, POSITION, Broken, Event, Fact
from vrcheck.derive.noise import Noise
from vrcheck.derive.proof import Family, Proof, Reason, family
from vrcheck.derive.terms import coefficients, normal, replaced, stage, tables

CHERNOFF = "Chernoff's bound"
JENSEN = "Jensen's inequality"
UNION = "the union bound"
CONDITIONING = "conditioning"


def chernoff(d: Proof, name: str, size: Expr, level: Expr, *noises: Noise) -> Fact:
    """Bound a sum of |noise| or of ‖noise‖, with weights ≥ 0, on one event.

    Each term becomes scale·√(2·level) + skew·level, except with probability 2·entries·e^−level.
    By convexity one event serves any number of terms, whatever their dependence.
    """
    limit, terms = _limit(d, name, size, level, noises)
    event = Event(2 * noises[0].entries * sympy.exp(-level), (size, limit))
    fact = Fact(sympy.Le(size, limit, evaluate=False), (event,))
    return d.ledger.by_rule(name, fact, CHERNOFF, UNION, *[JENSEN] * (terms > 1))


def in_the_mean(d: Proof, name: str, fact: Fact, *noises: Noise) -> Fact:
    """Take means in a sure bound by norms of noise, which then stand at the level ln(2·entries)."""
    d.surely(name, d.ledger.require(name, fact))
    if not isinstance(fact.relation, sympy.Le) or not noises:
        raise Broken(name, "it needs a bound of the form a ≤ b, and the noise in b")
    limit, _ = _limit(d, name, fact.right, sympy.log(2 * noises[0].entries), noises)
    if stage(limit):
        raise Broken(name, f"{text(limit)} is still random")
    return d.ledger.by_rule(name, Fact(sympy.Le(Mean(fact.left), limit, evaluate=False)), JENSEN)


def cumulant(d: Proof, name: str, noise: Noise, argument: Expr, index: Expr = 1) -> Fact:
    """What it means for noise to have no skew."""
    d.fits(name, POSITION, index)
    if d.ledger.require(name, noise).skew != 0 or stage(noise.scale, argument, index):
        raise Broken(name, "the noise must have no skew, and a fixed scale")
    said = sympy.Le(Cumulant(argument, noise.term), argument**2 * noise.scale**2 / 2)
    return d.ledger.admit(Fact(replaced(said, {ell: index})))


def rounds(
    d: Proof,
    name: str,
    outputs: Callable[[Expr], Expr],
    claim: Callable[[Expr, Expr], Condition],
    *,
    count: Expr,
    failure: Expr,
    first: Callable[[Fact], Sequence[Reason]] | None = None,
    start: Sequence[Fact] = (),
    each: Callable[[Expr, Fact], Sequence[Reason]],
) -> Family:
    """claim(outputs(n), n) for all n ≤ count at once, if each round keeps it but for `failure`.

    `each(n, claim on entering)` gives the claim on leaving round n, under the round's choices. It
    begins from the claim at 0, which `start` must give, or else at round 2, and then
    `first(what it enters with)` gives the claim on leaving round 1.
    """
    n, table = d.ledger.fresh(1), Quantity("any table", table=True)
    output, claimed = outputs(n), claim(table, n)
    run = output.args[0].definition.drawn if isinstance(output, Applied) else None
    if not isinstance(run, Repeats) or output.args[1] != n or sympy.Tuple(*output.args[2:]).has(n):
        raise Broken(name, f"{text(output)} is not defined as the n-th of repeated runs")
    own = {run.entering, *dict(run.choices)}
    outside = [claimed, count, failure, *output.args[2:], *d.ledger.supposed]
    if (
        stage(*outside)
        or own & set(quantities(*outside, deep=True))
        or sympy.Tuple(count, failure).has(n)
    ):
        raise Broken(name, "the claim, the count and the hypotheses must be free of the rounds")

    def at(value: Expr, index: Expr) -> Condition:
        return replaced(claimed, {table: value, n: index})

    def one(
        label: str, index: Expr, entering: Condition, argue: Callable[[Fact], Sequence[Reason]]
    ) -> None:
        this = replaced(output, {n: index})
        chosen = {place: instance(value, this) for place, value in run.choices}
        for place, value in chosen.items():
            d.fits(label, place, value)
        with d.ledger.supposing([entering, *(sympy.Eq(*choice) for choice in chosen.items())]):
            facts = argue(d.side(label, entering))
            leaving = d.step(label, at(instance(run.leaving, this), index), *facts)
            if any(stage(*event.about) > stage(run.leaving) for event in leaving.events):
                raise Broken(label, "a round can fail only through its own samples")
            add_up(d, f"{label}: failure probability", leaving, failure)

    d.fits(name, POSITION, count)
    zero, origin = output.args[0].definition.first
    origin = instance(origin, output)
    if zero != 0 or run.entering.definition.such_that or run.entering.definition.integer:
        raise Broken(name, f"{text(output)} must start at index 0, and may have any value")
    if first is None:
        d.surely(name, d.side(f"{name}: start", at(origin, 0), *start))
    else:
        one(f"{name}: the first", 1, sympy.Eq(run.entering, origin), first)
    later = d.ledger.fresh(1 if first is None else 2)
    one(f"{name}: the next", later, at(run.entering, later - 1), lambda fact: each(later, fact))
    event = Event(count * failure, (replaced(output, {n: count}),))
    general = d.ledger.by_rule(name, Fact(at(output, n), (event,)), CONDITIONING, UNION)
    return family(d, name, general, n, n <= count)


def add_up(d: Proof, name: str, fact: Fact, failure: Expr) -> None:
    """The events that a fact rests on have at most this probability in all."""
    if fact.events:
        total = sum(event.probability for event in fact.events)
        spelled = {
            each: each.definition.means
            for power in sympy.sympify(total).atoms(sympy.exp)
            for each in quantities(power)
            if each.definition.means is not None and not each.definition.of
        }
        total = sympy.expand_power_exp(replaced(total, spelled))
        d.side(name, sympy.Le(total, failure, evaluate=False))
        listed = sympy.Add(*(event.probability for event in fact.events), evaluate=False)
        d.ledger.write(name, sympy.Le(listed, failure, evaluate=False), "adding up its events")
        if len(fact.events) > 1:
            d.ledger.rules[UNION] = None
    else:
        d.side(name, sympy.Ge(failure, 0, evaluate=False))


def _limit(
    d: Proof, name: str, size: Expr, level: Expr, noises: Sequence[Noise]
) -> tuple[Expr, int]:
    """The size with each noise at that level, and how many terms it has (2 for any sum)."""
    if len({(d.ledger.require(name, each).stage, each.entries) for each in noises}) != 1:
        raise Broken(name, "the noises must be of one stage and one shape")
    size = normal(size)
    candidates = sorted(size.atoms(Total, Norm, sympy.Abs), key=sympy.default_sort_key)
    found = {
        part: value
        for part in candidates
        for noise in noises
        if (value := _at_level(d, name, part, noise, level)) is not None
    }
    linear = coefficients(size, list(found))
    if linear is None or len({isinstance(part, sympy.Abs) for part in found}) != 1:
        raise Broken(name, f"{text(size)} must be a sum either of norms or of sizes of the noise")
    weights, rest = linear
    if stage(level, *weights) >= noises[0].stage or tables(normal(level)):
        raise Broken(name, "the level and the weights must be settled before the noise is drawn")
    entrywise = all(isinstance(part, sympy.Abs) and tables(part) for part in found)
    if tables(sympy.Tuple(*weights)) and not entrywise:
        raise Broken(name, "the weights of norms, and of numbers, must be numbers")
    d.side(f"{name}: level", sympy.Gt(level, 0, evaluate=False))
    for weight in weights:
        d.side(f"{name}: weights", sympy.Ge(weight, 0, evaluate=False))
    limit = rest + sum(w * value for w, value in zip(weights, found.values(), strict=True))
    return limit, len(found) + any(isinstance(part, Total) for part in found)


def _at_level(d: Proof, name: str, part: Expr, noise: Noise, level: Expr) -> Expr | None:
    """What a norm, a size or a sum of norms becomes, if it is one of this noise."""
    value = noise.scale * sympy.sqrt(2 * level) + noise.skew * level
    inner = part.args[0] if isinstance(part, Total) else part
    if not isinstance(inner, Norm | sympy.Abs):
        return None
    if isinstance(part, Total):
        if stage(part.args[1]) >= noise.stage or not isinstance(inner, Norm):
            return None
        index = ell
    elif inner.has(ell):
        return None
    else:
        indexed = noise.term.has(ell) and isinstance(inner.args[0], Applied)
        index = inner.args[0].args[1] if indexed else sympy.S.One
    if normal(inner.func(replaced(noise.term, {ell: index}))) != inner:
        return None
    if isinstance(inner, Norm) and tables(normal(value)):
        raise Broken(name, f"a norm needs a scale that is a number, not {text(noise.scale)}")
    if isinstance(part, Total):
        d.fits(name, COUNT, part.args[1])
        return normal(Total(value, part.args[1]))
    if stage(index) >= noise.stage:
        raise Broken(name, f"the index {text(index)} is random")
    d.fits(name, POSITION, index)
    return replaced(value, {ell: index})
