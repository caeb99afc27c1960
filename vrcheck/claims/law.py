"""A law is a few lines that return the two sides of a relation. The engine supplies its inputs."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

from vrcheck.claims.claim import Check
from vrcheck.claims.subject import Function, Ranges, Subject, name_of, parameters_of
from vrcheck.trace.wrapper import Wrapper


def always(subject: Subject) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Law(Wrapper):
    """`function` names its inputs, and the first line of its docstring is the statement."""

    function: Function
    kinds: Sequence[str] = ()  # the kinds of subject that may claim it by name
    applies: Callable[[Subject], bool] = always  # whether a subject without `claims` gets it
    tables: Sequence[str] = ()  # further (S, A) inputs of its own
    ranges: Ranges = field(default_factory=dict)  # further numbers, or narrower inputs
    examples: Sequence[Mapping[str, Any]] = ()  # inputs to try before searching
    provable: bool = True  # False if it can only ever be tested
    floats: bool = False  # about the code's floats, not about real numbers: taken as it comes
    effort: float = 1  # the share of the usual number of inputs that it is tried on

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def statement(self) -> str:
        return (inspect.getdoc(self.function) or self.name).splitlines()[0].rstrip(".")

    @cached_property
    def signature(self) -> Mapping[str, inspect.Parameter]:
        return parameters_of(self.function)


class Procedure(Law):
    """A law with a method of its own: `function` takes the subject and returns a `Check`."""

    def check(self, subject: Subject) -> Check:
        made: Check = self.function(subject)
        return made


@overload
def law(function: Function, /, **options: Any) -> Law: ...
@overload
def law(**options: Any) -> Callable[[Function], Law]: ...
def law(function: Function | None = None, /, **options: Any) -> Any:
    """Mark a function as a law: `@vr.law`, or with the fields of `Law` as options."""
    return Law(function, **options) if function else lambda function: Law(function, **options)


def procedure(**options: Any) -> Callable[[Callable[[Subject], Check]], Procedure]:
    return lambda function: Procedure(function, **options)
