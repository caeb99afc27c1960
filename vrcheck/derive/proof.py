"""The steps of a derivation that need no probability.

A relation between tables is about every entry. All that is known of the sup norm is that it bounds
each entry and equals one of them; the rest is arithmetic, which the certificate checker confirms.
"""

from collections.abc import Callable, Sequence

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import (
    Applied,
    Condition,
    Expr,
    Norm,
    Product,
    Quantity,
    Total,
    ell,
    head,
    instance,
    it,
    meaning,
    quantities,
)
from vrcheck.bounds.printing import text
from vrcheck.derive.arithmetic import Certificates, problem_of
from vrcheck.derive.definitions import flaw, range_conditions, surely_exists
from vrcheck.derive.ledger import POSITION, Broken, Fact, Ledger, Weighted, events_of
from vrcheck.derive.terms import atoms, foreign, is_partial, is_whole, normal, replaced, tables
from vrcheck.errors import InvalidInput

ORDERS = (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)
Reason = Fact | Weighted | Condition
Family = Callable[..., Fact]  # gives the fact at an index; further facts may show that it is one


class Proof:
    """What a derivation's function is handed. Each method returns a `Fact`, or ends the chain."""

    def __init__(self, bound: Bound, certificates: Certificates) -> None:
        self.bound = bound
        self.ledger = Ledger()
        self.certificates = certificates

    def step(self, name: str, goal: Condition, *using: Reason) -> Fact:
        """A consequence of facts, of the ranges of its terms, and of the hypotheses on them.

        A relation in place of a fact must follow from the ranges and hypotheses alone. Writing
        `weight * fact` spares the search: that multiple is added, and only the rest is proved.
        """
        return self._written(name, self.side(name, goal, *using), "arithmetic")

    def norm(self, name: str, goal: Condition, *using: Reason) -> Fact:
        """A step about numbers, argued at the entry where the norm on its left is attained."""
        norms = [each for each in atoms(normal(goal.lhs)) if isinstance(each, Norm)]
        if len(norms) != 1 or tables(normal(goal)):
            raise Broken(name, f"{text(goal)} must relate numbers, with one norm on its left")
        fact = self._settled(name, goal, using, attained=norms[0])
        return self._written(name, fact, "arithmetic at the largest entry")

    def side(self, name: str, goal: Condition, *using: Reason) -> Fact:
        """A step too slight to be written down."""
        return self._settled(name, goal, using)

    def _settled(
        self, name: str, goal: Condition, using: Sequence[Reason], attained: Expr = None
    ) -> Fact:
        facts = [self._fact(name, each) for each in using if not isinstance(each, Weighted)]
        known = [normal(fact.relation) for fact in facts]
        supposed = [normal(each) for each in self.ledger.supposed]
        rest, added = normal(goal), []
        for each in using:
            if isinstance(each, Weighted):
                rest, sign = self._added(name, rest, each, facts)
                added += [each.fact, sign]
        require_meaning(name, rest, *known, *supposed)
        if rest not in [*known, *supposed]:
            problem = problem_of(rest, known, supposed, attained)
            for atom in problem.ranged:
                self._in_range(name, atom)
            try:
                settled = self.certificates.settle(problem)
            except InvalidInput as error:
                raise Broken(name, f"{text(goal)} is outside the arithmetic: {error}") from error
            if not settled:
                raise Broken(name, f"no certificate that {text(goal)}")
        return self.ledger.admit(Fact(goal, events_of([*facts, *added])))

    def given(self, hypothesis: Condition) -> Fact:
        """A hypothesis as a fact, so that it can take a weight."""
        return self.side(f"the hypothesis {text(hypothesis)}", hypothesis)

    def define(self, term: Expr) -> Fact:
        """What a term means: its abbreviation, its equation, or one step of its recursion."""
        name, named = f"the definition of {text(term)}", head(term)
        if isinstance(term, Total | Product):
            return self._equation(name, term, self._unfolded(name, term))
        if named is None:
            raise Broken(name, "it has none")
        self._arguments_fit(name, term)
        self.exists(name, named)
        require_meaning(name, term)
        definition = named.definition
        if definition.means is not None:
            return self._equation(name, term, meaning(term))
        if definition.first is not None and term.args[1] == definition.first[0]:
            return self._equation(name, term, instance(definition.first[1], term))
        if definition.first is not None and definition.step is not None:
            self.side(name, term.args[1] >= definition.first[0] + 1)
            before = named(term.args[1] - 1, *term.args[2:])
            return self._equation(name, term, instance(definition.step, before))
        return self.ledger.admit(
            Fact(sympy.And(*(instance(c, term) for c in definition.such_that)))
        )

    def average(self, name: str, operator: Callable[[Expr], Expr], fact: Fact) -> Fact:
        """Apply an averaging operator to both sides of a relation."""
        relation = self.ledger.require(name, fact).relation
        blank = Quantity("any table", table=True)
        applied = operator(blank)
        averages = isinstance(applied, Applied) and applied.args[0].definition.averaging
        if not averages or applied.args[-1] != blank or sympy.Tuple(*applied.args[:-1]).has(blank):
            raise Broken(name, f"{text(applied)} is not defined as an average")
        if not relation.is_Relational or relation.rel_op == "!=":
            raise Broken(name, f"{text(relation)} cannot be averaged")
        sides = [applied.xreplace({blank: side}) for side in relation.args]
        averaged = self.ledger.admit(Fact(relation.func(*sides, evaluate=False), fact.events))
        return self._written(name, averaged, "averaging both sides")

    def induction(
        self,
        name: str,
        claim: Callable[[Expr], Condition],
        *,
        first: int,
        base: Callable[[], Sequence[Reason]],
        step: Callable[[Expr, Fact], Sequence[Reason]],
    ) -> Family:
        """claim(n) for all n ≥ first.

        The facts from `base()` must give claim(first), and those from `step(n, claim at n)` must
        give claim(n + 1).
        """
        if not sympy.sympify(first).is_Integer:
            raise Broken(name, f"it must start at a given whole number, not at {first}")
        n = self.ledger.fresh(first)
        claimed = claim(n)
        start = self.side(f"{name}: base", replaced(claimed, {n: first}), *base())
        with self.ledger.supposing():
            facts = step(n, self.ledger.admit(Fact(claimed)))
            after = self.side(f"{name}: step", replaced(claimed, {n: n + 1}), *facts)
        self.surely(name, start, after)
        general = self._written(name, self.ledger.admit(Fact(claimed)), f"induction from {first}")
        return family(self, name, general, n)

    def fits(self, name: str, place: Quantity, value: Expr, *using: Fact | Condition) -> Fact:
        """That a value may stand for a quantity that is tied to no other."""
        value, definition = normal(value), place.definition
        require_meaning(name, value)
        if tables(value) and not definition.table:
            raise Broken(name, f"{text(value)} is a table, but {text(place)} is a number")
        if definition.integer and not is_whole(value):
            raise Broken(name, f"{text(value)} is not seen to be a whole number")
        ranges = [] if value == place else [c for c in definition.such_that if not quantities(c)]
        checks = [self.side(name, replaced(each, {it: value}), *using) for each in ranges]
        # Or else SymPy would read (√x)² ≥ 0 as x ≥ 0.
        checks += [self._defined(name, value, *using)] if is_partial(value) else []
        return self.ledger.admit(Fact(sympy.true, events_of(checks)))

    def exists(self, name: str, named: Quantity) -> None:
        """A definition must not bring in a hypothesis that the bound does not show."""
        if not surely_exists(named) and named not in self.bound.everything:
            raise Broken(
                name, f"{text(named)} may not exist as defined; list it in the bound's takes"
            )

    def surely(self, name: str, *facts: Fact) -> None:
        if events_of(facts):
            raise Broken(name, "it needs facts that hold surely, not with some probability")

    def _fact(self, name: str, given: Fact | Condition) -> Fact:
        if isinstance(given, Fact):
            return self.ledger.require(name, given)
        if not isinstance(given, sympy.logic.boolalg.Boolean) or given.is_Symbol:
            raise Broken(name, f"{given!r} is neither a fact nor a relation")
        return self.side(name, given)

    def _added(
        self, name: str, goal: Condition, given: Weighted, facts: list[Fact]
    ) -> tuple[Condition, Fact]:
        """Given a ≤ b and w ≥ 0, x ≤ y follows from x + wb ≤ y + wa."""
        fact, weight = normal(self.ledger.require(name, given.fact).relation), normal(given.weight)
        if not isinstance(goal, ORDERS) or not isinstance(fact, (*ORDERS, sympy.Eq)):
            raise Broken(name, "only an inequality takes weights, on inequalities and equations")
        equation = isinstance(fact, sympy.Eq)
        low, high = fact.args if equation else (fact.lts, fact.gts)
        if equation:
            sign = self._defined(name, weight, *facts)
        else:
            sign = self.side(name, sympy.Ge(weight, 0, evaluate=False), *facts)
        order = sympy.Lt if goal.rel_op in ("<", ">") else sympy.Le
        return order(goal.lts + weight * high, goal.gts + weight * low, evaluate=False), sign

    def _defined(self, name: str, value: Expr, *using: Reason) -> Fact:
        """The checker proves nothing of a term that it cannot show to have a value."""
        return self.side(name, sympy.Ge(value, value - 1, evaluate=False), *using)

    def _written(self, name: str, fact: Fact, by: str) -> Fact:
        self.ledger.write(name, fact.relation, by)
        return fact

    def _in_range(self, name: str, atom: Expr) -> None:
        """A term has its range where its arguments fit, once that follows from its meaning."""
        named = head(atom)
        if named is None or self.ledger.has(atom):
            return
        self._arguments_fit(name, atom)
        self.exists(name, named)
        # For any arguments, and so whatever is supposed here.
        anywhere = Proof(self.bound, self.certificates)
        with anywhere.ledger.supposing():
            for goal in range_conditions(named):
                anywhere.side(f"the range of {text(named)}", goal)
        self.ledger.admit(atom)

    def _arguments_fit(self, name: str, term: Expr) -> None:
        if isinstance(term, Applied):
            for place, value in zip(term.args[0].definition.of, term.args[1:], strict=True):
                self.fits(name, place, value)

    def _unfolded(self, name: str, term: Expr) -> Expr:
        each, count = term.args
        join = sympy.Add if isinstance(term, Total) else sympy.Mul
        if count == 0:
            return join()
        self.fits(name, POSITION, count)
        return join(term.func(each, count - 1), each.xreplace({ell: count}))

    def _equation(self, name: str, term: Expr, value: Expr) -> Fact:
        if is_partial(normal(value)):
            self._defined(name, value)
        return self.ledger.admit(Fact(sympy.Eq(term, value, evaluate=False)))


def family(d: Proof, name: str, general: Fact, n: Quantity, *within: Condition) -> Family:
    """A fact that a rule has shown of a fresh index n, as a function of that index."""

    def at(index: Expr, *using: Reason) -> Fact:
        d.ledger.require(name, general)
        checks = [d.fits(name, n, index, *using)]
        checks += [d.side(name, replaced(each, {n: index}), *using) for each in within]
        relation = replaced(general.relation, {n: index})
        return d.ledger.admit(Fact(relation, events_of([general, *checks])))

    return at


def require_meaning(name: str, *exprs: Expr) -> None:
    if (part := foreign(sympy.Tuple(*exprs))) == ell:
        raise Broken(name, "ℓ has no meaning outside a sum or a product")
    if part is not None:
        raise Broken(name, f"{part} is SymPy's own: write it with Quantity, Total or Product")
    for why in filter(None, map(flaw, quantities(*exprs))):
        raise Broken(name, why)
