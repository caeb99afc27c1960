"""From a statement about arrays to clauses about their entries, at indices that stand for any."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import NamedTuple

from vrcheck.prove import normal
from vrcheck.prove.axioms import le, lt
from vrcheck.prove.normal import exp, inverse, larger, log, sqrt, step, total
from vrcheck.prove.terms import ONE, ZERO, Atom, Clause, Poly, Unprovable, added, atom, poly
from vrcheck.trace.graph import PARTIAL, SORTS, Node, Statement, node, walk

Place = tuple[Atom | None, ...]  # an index for each axis; None along an axis of length 1
Choice = list[tuple[Poly, Atom]]  # an index by cases: exactly one of the conditions is 1


class Problem(NamedTuple):
    """Every clause is meant for all values of its free variables."""

    hypotheses: tuple[Clause, ...]
    goals: tuple[Clause, ...]


@lru_cache(8)
def lowered(statement: Statement) -> Problem:
    lowering = Lowering(statement)
    risky = [x for x in walk([*statement.partial, *statement.goals]) if x.op in PARTIAL]
    goals = [clause for x in risky for clause in lowering.defined(x)]
    solved = without_reward(statement, lowering)
    for x in statement.goals:
        if not solved or informative(solved.clauses(x, anywhere(x))):
            goals += lowering.clauses(x, anywhere(x))
    hypotheses = [c for x in statement.hypotheses for c in lowering.clauses(x, anywhere(x))]
    return Problem(informative(hypotheses), informative(goals))


def without_reward(statement: Statement, plain: Lowering) -> Lowering | None:
    """Given θ = r + y, a lowering that writes θ − y for r. It makes T(θ) come out as θ."""
    for h in statement.hypotheses:
        if h.op == "equal" and h.args[1].op == "add" and all(x.op != "draw" for x in walk([h])):
            theta, (r, y) = h.args[0], h.args[1].args
            if r.op == "input" and r.axes == h.axes:
                value = node("subtract", theta, y, axes=h.axes)
                return Lowering(statement, {r: partial(plain.number, value)})
    return None


def informative(clauses: list[Clause]) -> tuple[Clause, ...]:
    return tuple(dict.fromkeys(c for c in clauses if not any(x.evident for x in c)))


def anywhere(x: Node) -> Place:
    return tuple(None if axis == 1 else normal.free(str(axis), n) for n, axis in enumerate(x.axes))


def power(x: Poly, y: Poly) -> Poly:
    """x to the y. Below 0 it is left open, since a hypothesis may speak of (−1)^k."""
    n = y.constant
    if n is not None and n.denominator <= 2:
        base = x if n.denominator == 1 else sqrt(x)
        return (base if n >= 0 else inverse(base)) ** abs(n.numerator)
    at_zero = (1 - step(x) - step(-x)) * (1 - step(y))
    return step(x) * exp(y * log(x)) + at_zero + step(-x) * poly(atom("power", "", x, y))


def remainder(x: Poly, y: Poly) -> Poly:
    """Some function of x and y, which lies between 0 and y − 1 if y is positive."""
    some = poly(atom("power", "remainder", x, y))
    return step(y) * larger(ZERO, -larger(-some, 1 - y)) + (1 - step(y)) * some


POINTWISE: Mapping[str, Callable[..., Poly]] = {
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "negative": lambda x: -x,
    "absolute": lambda x: larger(x, -x),
    "maximum": larger,
    "minimum": lambda x, y: -larger(-x, -y),
    "divide": lambda x, y: x * inverse(y),
    "power": power,
    "remainder": remainder,
    "sqrt": sqrt,
    "exp": exp,
    "log": log,
    "log1p": lambda x: log(x + 1),
    "expm1": lambda x: exp(x) - 1,
    "tanh": lambda x: 1 - inverse(exp(x * 2) + 1) * 2,
    "less": lambda x, y: step(y - x),
    "less_equal": lambda x, y: 1 - step(x - y),
    "equal": lambda x, y: 1 - step(x - y) - step(y - x),
    "logical_and": lambda x, y: x * y,
    "logical_or": lambda x, y: x + y - x * y,
    "logical_not": lambda x: 1 - x,
    "where": lambda c, x, y: c * x + (1 - c) * y,
}

FOLDS: Mapping[str, Callable[[Atom, Poly], Poly]] = {
    "sum": total,
    "max": normal.maximum,
    "min": lambda i, x: -normal.maximum(i, -x),
    "logsumexp": lambda i, x: log(total(i, exp(x))),
}


class Lowering:
    """A truth value is lowered to a number that is 0 or 1."""

    def __init__(
        self, statement: Statement, known: Mapping[Node, Callable[[Place], Poly]] = {}
    ) -> None:
        nodes = walk([*statement.hypotheses, *statement.goals, *statement.partial])
        leaves = [x.value for x in nodes if x.op in ("input", "kernel", "draw")]
        if len(set(leaves)) < len(leaves):
            raise Unprovable("two inputs have one name")
        self.positive = {x for h in statement.hypotheses for x in positive_inputs(h)}
        self.known = known
        self.number = cache(lambda x, place: greedy(self._number(x, place), place))

    def clauses(self, x: Node, place: Place, truth: bool = True) -> list[Clause]:
        """Clauses that all hold exactly when the entry has that truth value."""
        if x.op in ("view", "logical_not"):
            return self.clauses(*operands(x, place)[0], truth ^ (x.op == "logical_not"))
        if x.op in ("logical_and", "logical_or"):
            left, right = (self.clauses(*operand, truth) for operand in operands(x, place))
            both = truth == (x.op == "logical_and")
            return left + right if both else [a + b for a in left for b in right]
        if x.op in ("less", "less_equal", "equal") and x.args[0].dtype not in SORTS:
            a, b = self.numbers(x, place)
            parts = {"less": [lt(a, b)], "less_equal": [le(a, b)], "equal": [le(a, b), le(b, a)]}
            literals = parts[x.op]
        else:
            literals = [lt(0, self.truth(x, place))]
        return [(y,) for y in literals] if truth else [tuple(~y for y in literals)]

    def defined(self, x: Node) -> list[Clause]:
        """Clauses that, if they hold, make a partial operation defined at every entry."""
        args = self.numbers(x, anywhere(x))
        a, b = args[0], args[-1]
        if x.op != "power":
            needs = {"sqrt": (le(0, a),), "log": (lt(0, a),), "log1p": (lt(-1, a),)}
            return [(lt(0, b), lt(b, 0)) if x.op in ("divide", "remainder") else needs[x.op]]
        if b.constant is not None and b.constant.denominator == 1:
            return [(lt(0, a), lt(a, 0), le(0, b))]
        return [(le(0, a),), (lt(0, a), le(0, b))]

    def truth(self, x: Node, place: Place) -> Poly:
        if x.dtype != "bool":
            raise Unprovable("a number is used as a truth value")
        return self.number(x, place)

    def numbers(self, x: Node, place: Place) -> list[Poly]:
        truths = {"where": 1, "logical_not": 1, "logical_and": 2, "logical_or": 2}.get(x.op, 0)
        parts = operands(x, place)
        return [self.truth(*y) for y in parts[:truths]] + [self.number(*y) for y in parts[truths:]]

    def _number(self, x: Node, place: Place) -> Poly:
        indices = checked(x, place, is_index=False)
        match x.op:
            case "const":
                return poly(Fraction(x.value))
            case "size":
                return normal.size(x.value)
            case "input" if x in self.known:
                return self.known[x](place)
            case "input":
                kinds = ("integer", "natural") if x.dtype == "int" else ("real", "positive")
                entry = poly(atom(kinds[x in self.positive], x.value, *indices))
                return step(entry) if x.dtype == "bool" else entry
            case "kernel" if x.axes[-1] != 1:
                return poly(atom("chance", x.value, *indices))
            case "cast" if x.args[0].dtype in SORTS:
                choice = self.index(*operands(x, place)[0])
                return added(c * poly(atom("rank", "", i)) for c, i in choice)
            case "cast" | "view" if x.args[0].dtype in (x.dtype, "bool") or x.dtype == "real":
                return self.number(*operands(x, place)[0])
            case "equal" if x.args[0].dtype in SORTS:
                left, right = (self.index(*operand) for operand in operands(x, place))
                return added(c * d * normal.same(i, j) for c, i in left for d, j in right)
            case "take":
                return added(c * self.number(x.args[0], at) for c, at in self.taken(x, place))
            case "expect":  # at fresh indices, since the given ones may hold the draws it binds
                own = anywhere(x)
                mean = self.number(x.args[0], fitted(x.args[0], own))
                for draw in x.args[1:]:
                    mean = self.expected(mean, draw)
                pairs = tuple((i, j) for i, j in zip(own, place, strict=True) if i and j)
                return normal.substituted(mean, pairs)
            case op if op in FOLDS:
                variable, body = self.reduced(x, place)
                return FOLDS[op](variable, body) if variable else body
            case op if op in POINTWISE:
                return POINTWISE[op](*self.numbers(x, place))
        raise Unprovable(f"{x.op} has no meaning as a number")

    def index(self, x: Node, place: Place) -> Choice:
        indices = checked(x, place, is_index=True)
        match x.op:
            case "input" | "draw":
                op = "index" if x.op == "input" else "draw"
                return [(ONE, atom(op, x.value, *indices, sort=x.dtype))]
            case "end":
                return [(ONE, atom("end", str(x.value), sort=x.dtype))]
            case "arange":
                return [(ONE, indices[0])]
            case "view":
                return self.index(*operands(x, place)[0])
            case "take":
                cases = self.taken(x, place)
                return [(c * d, i) for c, at in cases for d, i in self.index(x.args[0], at)]
            case "where":
                test, *branches = operands(x, place)
                conditions = self.truth(*test), 1 - self.truth(*test)
                sides = zip(conditions, branches, strict=True)
                return [(c * d, i) for c, branch in sides for d, i in self.index(*branch)]
            case "argmax" | "argmin":
                variable, body = self.reduced(x, place)
                if variable:
                    return [(ONE, normal.argmax(variable, body if x.op == "argmax" else -body))]
        raise Unprovable(f"{x.op} has no meaning as an index")

    def reduced(self, x: Node, place: Place) -> tuple[Atom | None, Poly]:
        """A variable for the reduced axis, and the operand at it."""
        axis = range(len(x.args[0].axes))[x.value]
        sort = x.args[0].axes[axis]
        variable = None if sort == 1 else normal.fresh(str(sort), *filter(None, place))
        return variable, self.number(x.args[0], (*place[:axis], variable, *place[axis:]))

    def taken(self, x: Node, place: Place) -> list[tuple[Poly, Place]]:
        cases: list[tuple[Poly, Place]] = [(ONE, ())]
        for axis, y in zip(x.args[0].axes, x.args[1:], strict=True):
            choice = [(ONE, None)] if axis == 1 else self.index(y, fitted(y, place))
            cases = [(c * d, (*at, i)) for c, at in cases for d, i in choice]
        return cases

    def expected(self, x: Poly, draw: Node) -> Poly:
        """The mean over one draw. Entries that may be dependent must only be added."""
        if draw.op != "draw" or draw.args[0].op != "kernel":
            raise Unprovable("a mean is taken over something other than a draw from a kernel")

        def entries(y: Atom | Poly) -> list[Atom]:
            return [z for z in y.free if z.op == "draw" and z.args[0] == draw.value]

        def mean(m: Poly) -> Poly:
            found, varying = entries(m), [y for y in m.atoms if entries(y)]
            if not found:
                return m
            if len(found) == 1 and not any(z.op == "bound" for z in found[0].free):
                i = normal.fresh(draw.dtype, m)
                chance = self.number(draw.args[0], (*found[0].args[1:], i))
                return total(i, chance * normal.at(found[0], m, i))
            [(factors, _)] = m
            if len(varying) > 1 or varying[0].op != "sum" or (varying[0], 1) not in factors:
                raise Unprovable("a mean is not linear in the entries of a draw")
            i, body = normal.opened(varying[0])
            rest = poly(tuple(factor for factor in factors if factor[0] is not varying[0]))
            return rest * total(i, self.expected(body, draw))

        return added(mean(poly(m)) * c for m, c in x)


def greedy(entry: Poly, place: Place) -> Poly:
    """f(argmax f) is max f."""
    for i in (*place, *(arg for x in entry.atoms for arg in x.args)):
        if isinstance(i, Atom) and i.op == "argmax" and normal.at(*normal.opened(i), i) == entry:
            return normal.maximum(*normal.opened(i))
    return entry


def checked(x: Node, place: Place, is_index: bool) -> list[Atom]:
    if tuple(i.sort if i else 1 for i in place) != x.axes or is_index != (x.dtype in SORTS):
        raise Unprovable(f"{x.op} is used with the wrong axes or dtype")
    return [i for i in place if i]


def fitted(x: Node, place: Place) -> Place:
    """Broadcasting: the operand's axes are the last ones."""
    last = place[len(place) - len(x.axes) :]
    return tuple(None if axis == 1 else i for axis, i in zip(x.axes, last, strict=True))


def operands(x: Node, place: Place) -> list[tuple[Node, Place]]:
    if x.op == "view":
        sources = dict(zip(x.value, place, strict=True))
        place = tuple(sources.get(axis) for axis in range(len(x.args[0].axes)))
    return [(y, fitted(y, place)) for y in x.args]


def positive_inputs(hypothesis: Node) -> Iterator[Node]:
    """The inputs that it bounds by a positive number, or strictly by 0, from below."""
    if hypothesis.op == "logical_and":
        for part in hypothesis.args:
            yield from positive_inputs(part)
    elif hypothesis.op in ("less", "less_equal"):
        low, x = hypothesis.args
        if low.op == "const" and (low.value > 0 or (low.value == 0 and hypothesis.op == "less")):
            yield from [x] if x.op == "input" and x.dtype != "bool" else []
