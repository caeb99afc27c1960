"""Proving the sign of a term from some facts, by a search that sample points keep on course."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from vrcheck.prove import moves
from vrcheck.prove.algebra import (
    coefficients,
    degree,
    division,
    leaves,
    log_argument,
    shrinking,
    within,
)
from vrcheck.prove.axioms import is_whole
from vrcheck.prove.linear import summed_facts
from vrcheck.prove.normal import content
from vrcheck.prove.rules import Instance, Theorem, assume, of_axiom, resolve
from vrcheck.prove.samples import Samples
from vrcheck.prove.tactics import (
    Budget,
    Equation,
    against,
    by_axiom,
    by_cases,
    divided,
    evident,
    plus,
    squeezed,
    times,
)
from vrcheck.prove.terms import ONE, Atom, Literal, Poly, Sign, poly

Filter = Callable[[Atom], bool]  # the atoms that may be rewritten

DEPTHS = 1, 2, 3, 5, 8
SIDE_DEPTH = 4  # for what an equation needs, such as the sign of a denominator


class Signs:
    """What follows from some facts."""

    def __init__(self, given: Sequence[Theorem], budget: Budget) -> None:
        self.given, self.budget = list(given), budget
        self.proved: dict[Poly, Theorem] = {}
        self.failed: dict[Literal, int] = {}  # the depth at which each failed
        self.active: set[Literal] = set()
        self.equations: dict[Atom, Equation | None] = {}
        self.branches: dict[Literal, Signs] = {}
        self.facts: list[Theorem] = []
        self.ready = False

    @cached_property
    def samples(self) -> Samples:
        self.budget.spend(10 * len(self.given))
        return Samples([fact.literal for fact in self.given])

    def assuming(self, literal: Literal) -> Signs:
        if literal not in self.branches:
            self.branches[literal] = Signs([*self.given, assume(literal)], self.budget)
        return self.branches[literal]

    def prove(self, literal: Literal, deepest: int = DEPTHS[-1]) -> Theorem | None:
        for depth in (depth for depth in DEPTHS if depth <= deepest):
            if found := self.show(*literal, depth):
                return found
            if depth == DEPTHS[0] and self.samples.refute(literal):
                break
            if depth == DEPTHS[0] and (found := summed_facts(literal, self.as_given, self.budget)):
                return found
        return None

    @cached_property
    def as_given(self) -> list[Theorem]:
        """The facts before any rewriting, and the bounds on their maxima."""
        maxima = [x.args for x in within(t.poly for t in self.given) if x.op == "larger"]
        pairs = [pair for a, b in maxima for pair in ((a, b), (b, a))]
        return [*self.given, *(by_axiom("larger_bound", *pair) for pair in pairs)]

    def contradiction(self, deepest: int = DEPTHS[-1]) -> Theorem | None:
        """Refute one of the latest facts from the others."""
        for n in range(len(self.given))[:-4:-1] if not self.samples else ():
            others = Signs(self.given[:n] + self.given[n + 1 :], self.budget)
            if denial := others.prove(~self.given[n].literal, deepest):
                return plus(denial, self.given[n])
        return None

    def cases(self, literal: Literal, instance: Instance, depth: int) -> Theorem | None:
        branches = []
        for case in instance.clause:
            branch = self.assuming(case)
            found = branch.contradiction(depth) or branch.show(*literal, depth)
            if not found:
                return None
            branches.append(found)
        return by_cases(literal, instance, branches)

    def unit(self, instance: Instance) -> Theorem | None:
        """The one literal of a clause that the facts leave possible."""
        denials = [self.prove(~literal, SIDE_DEPTH) for literal in instance.clause]
        if denials.count(None) > 1:
            return None
        pairs = zip(instance.clause, denials, strict=True)
        return resolve(instance, [denial and against(literal, denial) for literal, denial in pairs])

    def show(self, p: Poly, strict: bool, depth: int) -> Theorem | None:
        """That p ≥ 0, or p > 0 if strict, in at most `depth` nested moves."""
        self.budget.spend(2 + len(p.terms))
        if Literal(p, strict).evident:
            return evident(p)
        if not p.atoms or self.failed.get(Literal(p, strict), -1) >= depth:
            return None
        scale, shrink = content(p)
        if scale != ONE:
            found = self.show(p * shrink, strict, depth)
            return found and times(found, by=scale)
        self.prepare()
        literal, known = Literal(p, strict), self.proved.get(p)
        if known and known.literal.strict >= strict:
            return known
        if literal in self.active:
            return None
        if self.samples.refute(literal):
            self.failed[literal] = DEPTHS[-1]
            return None
        self.active.add(literal)
        try:
            found = self.search(literal, depth)
        finally:
            self.active.remove(literal)
        if found:
            self.proved[p] = found
        else:
            self.failed[literal] = depth
        return found

    def sign(self, p: Poly, strict: bool, depth: int) -> Theorem | None:
        """A theorem about p or about −p."""
        return self.show(p, strict, depth) or self.show(-p, strict, depth)

    def search(self, literal: Literal, depth: int) -> Theorem | None:
        p, strict = literal
        if rewriting := self.rewriting(p):
            factor, quotient, equation, rest = rewriting
            found = self.show(rest, strict, depth)
            return found and divided(p, factor, plus(found, equation.times(quotient)))
        attempts = moves.attempts(self, literal, depth) if depth else ()
        return next((t for t in attempts if t and t.literal.strict >= strict), None)

    # Equations, by which goals and facts are rewritten alike

    def rewriting(
        self, p: Poly, only: Filter = bool
    ) -> tuple[Theorem, Poly, Equation, Poly] | None:
        """d > 0, Q, e = 0 and R, with d·p = Q·e + R and less of some atom in R than in p."""
        for x in reversed(within([p])):
            equation = self.equation(x) if x in p.atoms and only(x) else None
            if equation and degree(p, x) >= (top := degree(equation.poly, x)):
                lead = coefficients(equation.poly, x)[top]
                n, quotient, rest = division(p, equation.poly, x, self.budget)
                if not quotient:
                    continue
                if n == 0:
                    return evident(ONE), quotient, equation, rest
                if signed := self.sign(lead, True, SIDE_DEPTH):
                    flip = 1 if signed.poly == lead else (-1) ** n
                    return times(*[signed] * n), quotient * flip, equation, rest * flip
        return None

    def simplified(self, fact: Theorem, only: Filter = bool) -> Theorem:
        """An equivalent fact, in the form that goals take."""
        self.prepare()
        while True:
            if rewriting := self.rewriting(fact.poly, only):
                factor, quotient, equation, _ = rewriting
                fact = plus(times(factor, fact), equation.times(-quotient))
            elif (shrink := shrinking(fact.poly, only)) != ONE:
                fact = times(fact, by=shrink)
            else:
                return fact

    def equation(self, x: Atom) -> Equation | None:
        if x not in self.equations:
            self.equations[x] = None  # while its own conditions are being shown
            self.equations[x] = self.definition(x)
        return self.equations[x]

    def definition(self, x: Atom) -> Equation | None:
        """What a compound atom is, where the facts decide it."""

        def stated(name: str, u: Poly, given: Theorem) -> Equation:
            e = of_axiom(name, u, ONE).clause[-1].poly
            return Equation(e, lambda m: by_axiom(name, u, m, given=[given]))

        u = log_argument(x) or (x.args[0] if x.op in ("inverse", "sqrt", "step") else None)
        if x.op == "larger":
            for a, b in x.args, x.args[::-1]:
                if wins := self.show(a - b, False, SIDE_DEPTH):
                    goal = Literal(a - poly(x))
                    attained = of_axiom("larger_attained", a, b)
                    cases = [assume(goal), plus(wins, assume(attained.clause[1]))]
                    at_most = by_cases(goal, attained, cases)
                    return squeezed(by_axiom("larger_bound", a, b), at_most)
        elif u is None:
            return None
        elif x.op == "inverse" and (given := self.sign(u, True, SIDE_DEPTH)):
            return stated("inverse_cancels", u, times(given, given))
        elif x.op == "sqrt" and (given := self.show(u, False, SIDE_DEPTH)):
            return stated("sqrt_squared", u, given)
        elif x.op == "exp" and (given := self.show(u, True, SIDE_DEPTH)):
            return stated("exp_of_log", u, given)
        elif x.op == "step" and (given := self.show(u, True, SIDE_DEPTH)):
            return squeezed(by_axiom("step_on", u, given=[given]), by_axiom("square", 1 - poly(x)))
        elif x.op == "step" and (given := self.show(-u, False, SIDE_DEPTH)):
            return squeezed(evident(poly(x)), by_axiom("step_off", u, given=[given]))
        return None

    def prepare(self) -> None:
        """Learn the facts, plainest first, since those decide what the others' atoms are."""
        if self.ready:
            return
        self.ready = True
        given = sorted(self.given, key=lambda t: len(within([t.poly])) - len(leaves(t.poly)))
        for fact in given:
            self.learn(fact)
        self.equations = {x: equation for x, equation in self.equations.items() if equation}
        self.failed.clear()  # what was undecided on the way may be decided now
        for fact in [*self.facts, *self.as_given[len(given) :]]:
            self.learn(fact)
        self.release()

    def release(self) -> None:
        """A bound on a maximum is a bound on both of its arguments."""
        for fact in self.facts:
            for x in fact.poly.atoms:
                weight = -coefficients(fact.poly, x)[degree(fact.poly, x)]
                if x.op == "larger" and degree(fact.poly, x) == 1 and weight.sign:
                    for pair in x.args, x.args[::-1]:
                        self.learn(plus(fact, times(by_axiom("larger_bound", *pair), by=weight)))

    def learn(self, fact: Theorem) -> None:
        simple = self.simplified(fact)
        if simple.literal.strict and is_whole(simple.poly) and simple.poly.atoms:
            simple = by_axiom("whole_gap", simple.poly, given=[simple])
        known = self.proved.get(simple.poly)
        if not simple.literal.evident and not any(t.literal == simple.literal for t in self.facts):
            self.facts.append(simple)
            self.proved[simple.poly] = known if known and known.literal.strict else simple
            self.failed.clear()
            if (opposite := self.proved.get(-simple.poly)) and not simple.literal.strict:
                self.solve(simple, opposite)

    def solve(self, above: Theorem, below: Theorem) -> None:
        """Turn two opposite facts into an equation for one of their unknowns."""
        if x := next(self.unknowns(above.poly), None):
            self.equations[x] = squeezed(above, below)
            if x.sign:
                self.learn(evident(poly(x)))

    def unknowns(self, e: Poly) -> Iterator[Atom]:
        buried = within(arg for x in e.atoms if x not in leaves(e) for arg in x.args)
        linear = [x for x in leaves(e) if x not in buried and set(coefficients(e, x)) <= {0, 1}]
        leads = {x: coefficients(e, x)[1] for x in linear}
        for x in sorted(linear, key=lambda x: (len(leads[x].atoms), x.sign == Sign.POSITIVE)):
            if not self.equations.get(x) and self.sign(leads[x], True, SIDE_DEPTH):
                yield x
