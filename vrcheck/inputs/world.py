"""Everything that a law or a subject may name, made from the free inputs in any arithmetic.

A world of symbols gives a proof its statement, one of floats serves the search, and one of exact
numbers the replay. They differ only in the abstract methods below.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from typing import Any

from vrcheck.algorithms.operators import Operator, Table, bellman
from vrcheck.claims import pulse
from vrcheck.claims.law import Law
from vrcheck.claims.relation import Relation, relations
from vrcheck.claims.subject import Function, Subject
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call, names_of, sampled
from vrcheck.inputs.domain import Domain, key

# Beside the free inputs, the subject's parameters and its decorator's options.
MADE = (
    *("f", "mdp", "T", "q_star", "modulus", "T_hat", "next_state", "draw", "s_next"),
    *("expect", "solve", "resolvent", "assume", "hint", "inputs"),
)
POSITIONAL = {"stepsize": ("k", "gamma"), "solver": ("mdp",)}


@dataclass
class Draws:
    """The matrix samples of one step. Number 0 is T_hat's, and `draw` counts on from 1."""

    get: Callable[[int], Table]
    counter: Iterator[int] = field(default_factory=lambda: count(1))  # of the law's own `draw`


class World(ABC):
    def __init__(self, subject: Subject | None, domain: Domain, callable_on: Domain) -> None:
        self.subject, self.domain, self.callable_on = subject, domain, callable_on
        self.kind = subject.kind.name if subject else None
        self.options: Mapping[str, Any] = subject.options if subject else {}
        self.draws = Draws(lambda n: self.free(f"draw{n}"))

    @abstractmethod
    def free(self, name: str) -> Any: ...

    @abstractmethod
    def model(self) -> Any: ...

    @abstractmethod
    def assume(self, truth: Any) -> None: ...

    @abstractmethod
    def mean(self, function: Callable[[], Any]) -> Any:
        """The mean of function() over all the draws that it uses."""

    @abstractmethod
    def solve(self, mdp: Any) -> Table: ...

    @abstractmethod
    def resolvent(self, mdp: Any, policy: Any, x: Table) -> Table: ...

    @abstractmethod
    def fixed_point(self, operator: Operator) -> Table: ...

    @abstractmethod
    def own(self, x: Any) -> Any:
        """A copy that its receiver may edit."""

    @abstractmethod
    def code(self, function: Any) -> Any:
        """A user's function or default, fit to run in this world."""

    @abstractmethod
    def result(self, given: Mapping[str, Any]) -> Any:
        """The subject's first result, on these inputs in place of the world's own."""

    @abstractmethod
    def one_hot(self) -> Table:
        """1 at the entry (s, a) and 0 elsewhere."""

    def hint(self, term: Any) -> None:  # noqa: B027 (only a proof has a use for hints)
        """Point the proof search at a term."""

    def relations(self, law: Law) -> list[Relation]:
        function = self.code(law.function)
        named = {
            name: self.for_law(name)
            for name, p in law.signature.items()
            if p.default is p.empty or name in self.domain
        }
        returned: list[Relation] = pulse.watched(lambda: relations(function(**named)))()
        return returned

    def for_law(self, name: str) -> Any:
        """To the laws, one transition is a whole step whose step size is 0 at other entries."""
        if name == "lam" and self.kind == "transition":
            return self.free("lam") * self.one_hot()
        if name == "q_above":
            self.assume(self.free("q") <= self.free(name))
        if name == "T_hat":
            return lambda q: self.sampled(self.mdp, 0)(q)  # follows the draws of `expect`
        if name == "draw":
            return lambda: self.sampled(self.mdp, next(self.draws.counter))
        if name == "next_state":
            return self.own(self.draws.get(0))
        if name == "s_next":
            return self.successor()
        if name in MADE:
            return getattr(self, name)
        if name in self.domain:
            return self.own(self.free(name))
        return self.options[name] if name in self.options else self.parameters[name]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs that the subject takes."""
        return self.subject.inputs if self.subject else ()

    @cached_property
    def mdp(self) -> Any:
        return self.model()

    @cached_property
    def parameters(self) -> dict[str, Any]:
        if self.subject is None:
            return {}
        defaults = {name: self.code(x) for name, x in self.subject.defaults.items()}
        return defaults | {name: self.free(key(name)) for name in self.subject.parameters}

    @cached_property
    def operator(self) -> Callable[[Table, Any], Table] | None:
        """What stands in for the Bellman operator, if anything does."""
        function = self.options.get("operator")
        if function is None:
            return None
        return lambda q, mdp: self.outside(function, {"q": self.own(q), "mdp": self.own(mdp)})

    def outside(self, function: Function, offered: Mapping[str, Any]) -> Any:
        """Call one of the decorator's functions with what it names."""
        offered = {**self.parameters, **offered}
        return self.code(function)(**{n: offered[n] for n in names_of(function) if n in offered})

    def T(self, q: Table, mdp: Any = None) -> Table:
        return (self.operator or bellman)(q, self.mdp if mdp is None else mdp)

    @cached_property
    def q_star(self) -> Table:
        return self.fixed_point(self.T) if self.operator else self.solve(self.mdp)

    @property
    def modulus(self) -> Any:
        function = self.options.get("modulus")
        if function is not None:
            assert self.subject is not None
            names = [
                n for n in names_of(function) if n in self.subject.kind.inputs + self.subject.state
            ]
            factor = self.outside(function, {"gamma": self.free("gamma"), **self.arguments(names)})
        elif self.kind in ("update", "transition"):
            factor = 1 - self.free("lam") * (1 - self.free("gamma"))
        else:
            factor = self.free("gamma")
        return 1 - (1 - factor) * self.one_hot() if self.kind == "transition" else factor

    def sampled(self, mdp: Any, n: int) -> Operator:
        return sampled(mdp, self.draws.get(n), self.operator)

    def successor(self) -> Any:
        return self.draws.get(0)[self.free("s"), self.free("a")]

    @contextmanager
    def drawing(self, get: Callable[[int], Table]) -> Iterator[None]:
        outer, self.draws = self.draws, Draws(get)
        try:
            yield
        finally:
            self.draws = outer

    def expect(self, function: Function) -> Any:
        """The mean over draws of a function, which may name T_hat, next_state and draw."""
        names = names_of(function)
        if not set(names) <= {"T_hat", "next_state", "draw"}:
            raise InvalidInput("the function given to expect may name T_hat, next_state and draw")

        def offered(name: str) -> Any:
            return self.sampled(self.mdp, 0) if name == "T_hat" else self.for_law(name)

        return self.mean(lambda: call(function, {name: offered(name) for name in names}))

    def f(self, *args: Any, **given: Any) -> Any:
        """The subject, with the given inputs changed. `state=` sets all its further tables."""
        subject = self.subject
        assert subject is not None
        given.update(zip(POSITIONAL.get(subject.kind.name, ("q", "mdp")), args, strict=False))
        if "state" in given:
            given = dict.fromkeys(subject.state, given.pop("state")) | given
        offered = (*subject.kind.inputs, *subject.state, "mdp", *subject.declared)
        for name, x in given.items():
            if name not in offered and name not in ("anchor", "T_anchor"):
                raise InvalidInput(f"f is given {name!r}; the choices are {', '.join(offered)}")
            if name in subject.inputs and name in self.callable_on:
                for condition in self.callable_on[name].conditions(x):
                    self.assume(condition)
        return self.result(given)

    def arguments(self, names: Any, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The named inputs of one call, each the receiver's own. Every call sees the same draws."""
        given = given or {}
        counter = count(1)

        def value(name: str) -> Any:
            if name in given and not (name == "lam" and self.kind == "transition"):
                return self.own(given[name])
            if name not in ("mdp", "T_hat", "next_state", "draw", "s_next", "r"):
                return self.own(self.free(name))
            mdp = given.get("mdp") or self.mdp
            if name == "mdp":
                return self.own(mdp)
            if name == "r":
                return self.own(mdp.r[self.free("s"), self.free("a")])
            if name == "s_next":
                return self.own(self.successor())
            if name == "draw":
                return lambda: self.sampled(mdp, next(counter))
            next_state = given["next_state"] if "next_state" in given else self.draws.get(0)
            return (
                sampled(mdp, next_state, self.operator) if name == "T_hat" else self.own(next_state)
            )

        return {name: value(name) for name in names}

    def call_with(self, arguments: Mapping[str, Any], given: Mapping[str, Any]) -> tuple[Any, ...]:
        """All that the subject returns: its result, and then its further tables."""
        subject = self.subject
        assert subject is not None
        named = {n: given.get(n, x) for n, x in self.parameters.items() if n in subject.signature}
        returned = partial(self.code(subject.function), **named)(**arguments)
        if self.kind == "transition" and returned is None:  # it edited its tables in place
            return tuple(arguments.get(name) for name in ("q", *subject.state))
        return (
            tuple(returned) if subject.state and isinstance(returned, tuple | list) else (returned,)
        )
