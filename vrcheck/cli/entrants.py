"""The algorithms that `vrcheck run` is given, each with the parameters that are its own."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import Parameter
from pathlib import Path
from typing import Any

from vrcheck.algorithms.learners import LEARNERS
from vrcheck.check.targets import subject_at
from vrcheck.claims import kinds
from vrcheck.claims.subject import Subject, parameters_of
from vrcheck.errors import InvalidInput
from vrcheck.statistics.methods import METHODS, Method


@dataclass(frozen=True)
class Entrant:
    name: str
    method: Method
    parameters: Mapping[str, Any]

    @property
    def episodic(self) -> bool:
        method = self.method
        return method.kind is kinds.learner if isinstance(method, Subject) else method in LEARNERS


def entrants_of(targets: list[str], settings: list[str]) -> list[Entrant]:
    """Each NAME=VALUE goes to every algorithm that takes it, and there must be one."""
    methods = _methods(targets)
    known, values = set().union(*map(_takes, methods.values())), dict(map(_setting, settings))
    for key in values.keys() - known:
        choices = f"the choices are {', '.join(sorted(known))}" if known else "they have none"
        raise InvalidInput(f"--set {key}: none of these algorithms has that parameter; {choices}")
    for name, method in methods.items():
        for key in sorted(_needs(method) - values.keys()):
            raise InvalidInput(f"{name} needs a value for {key}: add --set {key}=VALUE")
    return [
        Entrant(name, method, {key: x for key, x in values.items() if key in _takes(method)})
        for name, method in methods.items()
    ]


@contextmanager
def blaming(targets: list[str]) -> Iterator[None]:
    """An exception that passed through one of these targets' files is bad input, at that line."""
    files = {Path(file).resolve(): file for file, _, _ in (x.partition("::") for x in targets)}
    try:
        yield
    except Exception as error:
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if file := files.get(Path(frame.filename)):
                cause = f"{type(error).__name__}: {error}"
                raise InvalidInput(f"{file}, line {frame.lineno}: {cause}") from error
        raise


def _methods(targets: list[str]) -> dict[str, Method]:
    """By the name to show. A subject goes by its own, unless that is taken."""
    methods: dict[str, Method] = {}
    for target in dict.fromkeys(targets):
        if target in METHODS or target in LEARNERS:
            methods[target] = target
        elif "::" in target:
            subject = subject_at(target)
            methods[target if subject.name in (*methods, *targets) else subject.name] = subject
        else:
            choices = ", ".join([*METHODS, *LEARNERS])
            raise InvalidInput(f"there is no algorithm {target!r}; give FILE.py::name, {choices}")
    return methods


def _setting(setting: str) -> tuple[str, float]:
    key, _, text = setting.partition("=")
    try:
        return key, int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        raise InvalidInput(f"--set {setting}: write NAME=NUMBER") from None


def _takes(method: Method) -> set[str]:
    if isinstance(method, Subject):
        return {*method.parameters, *method.defaults}
    if method in LEARNERS:
        return {"iota", "scale", *parameters_of(LEARNERS[method].start)} - {"setting"}
    return set()


def _needs(method: Method) -> set[str]:
    if not isinstance(method, Subject):
        return set()
    return {key for key in method.parameters if method.declared[key].default is Parameter.empty}
