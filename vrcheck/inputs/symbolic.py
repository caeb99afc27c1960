"""The world of symbols, in which a subject gives its trace and a law its statement."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from typing import Any

from vrcheck.algorithms.operators import Operator, Table, bellman
from vrcheck.claims.relation import at_most, below, equal
from vrcheck.claims.subject import Subject
from vrcheck.inputs.domain import Domain, subject_domain
from vrcheck.inputs.world import World
from vrcheck.mdp.quantities import resolvent
from vrcheck.mdp.solve import solve
from vrcheck.trace import build
from vrcheck.trace.graph import KERNEL, TABLE, Node, Untraceable, node, walk
from vrcheck.trace.library import arange
from vrcheck.trace.model import SymbolicMDP, draw, kernel
from vrcheck.trace.purity import Rebuilder
from vrcheck.trace.symbol import Symbol, lift, symbol


def solvable(mdp: Any) -> Any:
    """An equation without a solution would be a false hypothesis, from which anything follows."""
    if mdp.P.node.op != "kernel" or mdp.gamma.node is not symbol("gamma").node:
        raise Untraceable("only the rewards or the kernel may differ in an MDP that is solved")
    return mdp


class Symbolic(World):
    def __init__(self, subject: Subject | None, domain: Domain) -> None:
        super().__init__(subject, domain, subject_domain(subject))
        self.hypotheses: dict[Node, None] = {}
        self.hints: list[Node] = []
        self.drawn: dict[str, Node] = {}
        self.serial = count(1)
        trusted = {f: f for f in (at_most, below, equal)}
        self.rebuilder = Rebuilder({**trusted, solve: self.solve, resolvent: self.resolvent})

    def free(self, name: str) -> Any:
        if name not in self.domain:
            made = draw(kernel("P"), name)
            self.drawn[name] = made.node
            return made
        wanted = self.domain[name]
        made = kernel(name) if wanted.axes == KERNEL else symbol(name, wanted.axes, wanted.dtype)
        for condition in wanted.conditions(made):
            self.assume(condition)
        return made

    def model(self) -> SymbolicMDP:
        return SymbolicMDP(*(self.free(name).node for name in ("P", "r", "gamma")))

    def assume(self, truth: Any) -> None:
        self.hypotheses[build.truth(lift(truth))] = None

    def hint(self, term: Any) -> None:
        self.hints.append(lift(term))

    def mean(self, function: Callable[[], Any]) -> Any:
        serial, bound = next(self.serial), dict[int, Node]()

        def get(n: int) -> Symbol:
            return Symbol(bound.setdefault(n, draw(kernel("P"), f"draw{n}.{serial}").node))

        with self.drawing(get):
            body = build.number(lift(function()), "real")
        return Symbol(node("expect", body, *bound.values(), axes=body.axes) if bound else body)

    def unknown(self, name: str, operator: Operator) -> Symbol:
        """A table about which only its equation is known."""
        x = symbol(f"{name}.{next(self.serial)}", TABLE)
        equation = lift(x == operator(x))
        if any(each.op == "draw" and each.value not in self.drawn for each in walk([equation])):
            raise Untraceable("a fixed point inside `expect` would change with the draw")
        self.assume(Symbol(equation))
        return Symbol(x.node, self)

    def solve(self, mdp: Any) -> Table:
        return self.unknown("optimum", partial(bellman, mdp=solvable(mdp)))

    def resolvent(self, mdp: Any, policy: Any, x: Table) -> Table:
        states = arange(solvable(mdp).r.shape[0])
        return self.unknown("resolvent", lambda u: x + mdp.gamma * mdp.expected(u[states, policy]))

    def fixed_point(self, operator: Operator) -> Table:
        return self.unknown("optimum", operator)

    def own(self, x: Any) -> Any:
        return Symbol(x.node) if isinstance(x, Symbol) else x

    def code(self, function: Any) -> Any:
        return self.rebuilder.admit(function)

    def one_hot(self) -> Table:
        S, A = self.mdp.r.shape
        return ((arange(S) == self.free("s"))[:, None] & (arange(A) == self.free("a"))).astype(
            "float"
        )

    def results(self, given: Mapping[str, Any]) -> tuple[Node, ...]:
        subject = self.subject
        assert subject is not None
        self.code(subject.function)  # so that a refusal of a default names its line
        returned = self.call_with(self.arguments(subject.inputs, given), given)
        nodes = tuple(build.number(lift(x), "real") for x in returned)
        wanted = () if self.kind == "stepsize" else TABLE
        if [x.axes for x in nodes] != [wanted] * (1 + len(subject.state)):
            raise Untraceable("the result does not have the shape of its kind at every size")
        return nodes

    def result(self, given: Mapping[str, Any]) -> Any:
        return Symbol(self.results(given)[0])
