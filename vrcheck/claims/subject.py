"""A subject is a user's function, with what is claimed of it and on which domain."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, update_wrapper
from numbers import Real
from typing import TYPE_CHECKING, Any, overload

from vrcheck.errors import InvalidInput
from vrcheck.trace.wrapper import Wrapper

if TYPE_CHECKING:
    from vrcheck.claims.law import Law

Function = Callable[..., Any]
Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Kind:
    name: str
    inputs: tuple[str, ...]  # on offer to a subject of this kind
    ranged: tuple[str, ...] = ()  # the inputs that `ranges` may restrict
    options: tuple[str, ...] = ()  # of its decorator, beside `claims` and `ranges`
    required: tuple[str, ...] = ()  # the options that must be given

    @overload
    def __call__(self, function: Function, /, **options: Any) -> Subject: ...
    @overload
    def __call__(self, /, **options: Any) -> Callable[[Function], Subject]: ...
    def __call__(self, function: Function | None = None, /, **options: Any) -> Any:
        """Mark a function as a subject: `@vr.operator` or `@vr.operator(claims=[...])`."""
        if function is None:
            return lambda function: self(function, **options)
        if not callable(function):
            raise InvalidInput(f"@vr.{self.name} takes its options by name, as in claims=[...]")
        if isinstance(function, Subject):
            function = function.function
        claims, ranges = options.pop("claims", None), options.pop("ranges", None)
        claims = [claims] if isinstance(claims, str) else claims
        return Subject(function, self, claims, ranges or {}, options)


@dataclass(eq=False)
class Subject(Wrapper):
    """Stays callable as written."""

    function: Function
    kind: Kind
    claims: Sequence[str | Law] | None = None
    ranges: Ranges = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        update_wrapper(self, self.function, updated=())
        problem = next(self._problems(), None)
        if problem:
            raise InvalidInput(f"{self.name}: {problem}")

    @property
    def name(self) -> str:
        return name_of(self.function)

    @cached_property
    def signature(self) -> Mapping[str, inspect.Parameter]:
        return parameters_of(self.function)

    @cached_property
    def state(self) -> tuple[str, ...]:
        """The further tables that it carries."""
        state = self.options.get("state", ())
        return (state,) if isinstance(state, str) else tuple(state)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The inputs that it names."""
        return tuple(name for name in self.signature if name in self.kind.inputs + self.state)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Its own parameters that vary over a range, and those of its `operator`."""
        return tuple(name for name in self.ranges if name not in self.kind.ranged)

    @cached_property
    def declared(self) -> Mapping[str, inspect.Parameter]:
        """Every parameter of the function and of its `operator`."""
        operator = self.options.get("operator")
        return {**(parameters_of(operator) if operator else {}), **self.signature}

    @cached_property
    def defaults(self) -> Mapping[str, Any]:
        """The parameters that keep their defaults."""
        varied = self.kind.inputs + self.state + self.parameters
        return {name: p.default for name, p in self.declared.items() if name not in varied}

    def _problems(self) -> Iterator[str]:
        kind, options = self.kind, self.options
        for option in options.keys() - set(kind.options):
            choices = ", ".join(("claims", "ranges", *kind.options))
            yield f"@vr.{kind.name} has no option {option!r}; the choices are {choices}"
        for option in set(kind.required) - options.keys():
            yield f"@vr.{kind.name} needs {option}=..."
        for option in options.keys() & {"modulus", "operator", "bound"}:
            if not callable(options[option]):
                yield f"{option}={options[option]!r} must be a function"
        if self.claims is not None and not self.claims:
            yield "claims=[] checks nothing; leave it out to check every law"
        if isinstance(operator := options.get("operator"), Subject):
            self.ranges = {**operator.ranges, **self.ranges}
        for name, ends in self.ranges.items():
            if name not in kind.ranged and (name not in self.declared or name in kind.inputs):
                choices = ", ".join(kind.ranged)
                yield f"ranges names {name!r}, which is none of its parameters nor one of {choices}"
            if not is_range(ends):
                yield f"ranges[{name!r}]={ends!r} must be (low, high), with low ≤ high"
        for name, default in self.defaults.items():
            if default is inspect.Parameter.empty:
                yield (
                    f"{name!r} is not an input of @vr.{kind.name}, whose inputs are "
                    f"{', '.join(kind.inputs)}. Rename it, give it a default, or list it in ranges"
                )
        if any(p.kind is p.POSITIONAL_ONLY for p in self.declared.values()):
            yield "its inputs are passed by name, so take the / out of its parameters"
        for name in set(self.state) & set(kind.inputs):
            yield f"state names {name!r}, which is already an input"
        if options.get("output", "q") not in ("q", *self.state):
            yield f"output={options['output']!r} must be one of {', '.join(('q', *self.state))}"
        if "modulus" in options:
            known = {*kind.inputs, *self.declared, "gamma"}
            for name, p in parameters_of(options["modulus"]).items():
                if name not in known and p.default is p.empty:
                    yield f"modulus names {name!r}; the choices are {', '.join(sorted(known))}"


def name_of(function: Function) -> str:
    inner = getattr(function, "func", function)  # functools.partial has no name of its own
    return getattr(inner, "__name__", type(inner).__name__)


def parameters_of(function: Function) -> dict[str, inspect.Parameter]:
    """The parameters that a call can name."""
    every = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    return {p.name: p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def is_whole(parameter: inspect.Parameter) -> bool:
    return str(parameter.annotation) == "int"


def is_range(ends: Any) -> bool:
    pair = isinstance(ends, Sequence) and len(ends) == 2 and all(isinstance(x, Real) for x in ends)
    return pair and ends[0] <= ends[1] and ends[0] < math.inf and ends[1] > -math.inf
