"""A simulation as it was asked for, with every argument checked."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from vrcheck.algorithms.learning import EXACT, Algorithm, Epoch
from vrcheck.claims import kinds
from vrcheck.claims.subject import Function, Subject, name_of, parameters_of
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, fraction, fractions, is_exact, numbers, require_finite, whole
from vrcheck.mdp.model import MDP
from vrcheck.simulate.sampling import Sampler, sample_size

ANCHORS = ("anchor", "T_anchor")


@dataclass(frozen=True, eq=False)
class Request:
    subject: Subject
    parameters: Mapping[str, Any]
    sampler: Sampler
    epochs: tuple[Epoch, ...]
    stepsize: Callable[[Array], Array]  # of an array of k
    q0: Array  # (S, A), or (R, S, A)
    anchor: Array | None
    checkpoints: tuple[int, ...]
    target: Array | None
    seed: int
    replications: range

    @property
    def mdp(self) -> MDP:
        return self.sampler.mdp

    @property
    def steps(self) -> int:
        return sum(epoch.steps for epoch in self.epochs)

    @property
    def tables(self) -> tuple[str, ...]:
        """Every table that a step is given; first those that it returns."""
        return *carried(self.subject), *(name for name in ANCHORS if name in self.subject.inputs)

    @property
    def output(self) -> str:
        """The table that is the estimate."""
        return str(self.subject.options.get("output", "q"))

    def share(self, table: Array, replications: range) -> Array:
        """These replications' part of a table that was given for each or for all."""
        start = replications.start - self.replications.start
        every = np.broadcast_to(table, (len(self.replications), *self.mdp.r.shape))
        return every[start : start + len(replications)]


def carried(subject: Subject) -> tuple[str, ...]:
    return "q", *subject.state


def scheduled(
    update: Function | Algorithm, steps: Any, recenter: Any, stepsize: Any, anchor: Any
) -> Algorithm:
    """The algorithm that an update makes with a schedule. An algorithm brings its own."""
    if not isinstance(update, Algorithm):
        update = Algorithm(name_of(update), update, _epochs(steps, recenter))
    elif steps is not None or recenter is not None:
        raise InvalidInput(f"{update.name} has its own schedule; leave out steps and recenter.")
    if not update.epochs:
        raise InvalidInput("A run needs an epoch; leave out recenter to run without an anchor.")
    return replace(
        update,
        epochs=tuple(map(_checked, update.epochs)),
        stepsize=update.stepsize if stepsize is None else stepsize,
        anchor=update.anchor if anchor is None else anchor,
    )


def _epochs(steps: Any, recenter: Any) -> tuple[Epoch, ...]:
    if steps is None:
        raise InvalidInput("simulate needs steps=, the number of steps in an epoch.")
    given = [np.array(x, dtype=object, ndmin=1).tolist() for x in (steps, recenter)]
    lengths = {len(x) for x, raw in zip(given, (steps, recenter), strict=True) if np.ndim(raw)}
    if len(lengths) > 1:
        raise InvalidInput(f"steps lists {len(given[0])} epochs, but recenter {len(given[1])}.")
    count = max(lengths, default=1)
    return tuple(map(Epoch, *(x if len(x) == count else x * count for x in given), strict=True))


def _checked(epoch: Epoch) -> Epoch:
    n = epoch.recenter
    return Epoch(whole("steps", epoch.steps, 0), n if n in (None, EXACT) else sample_size(n))


def as_update(step: Any, parameters: Mapping[str, Any]) -> Subject:
    """The step as a subject in which each given parameter varies."""
    if not callable(step):
        raise InvalidInput(f"simulate needs an update or an Algorithm, not {type(step).__name__}.")
    if isinstance(step, Subject) and step.kind != kinds.update:
        raise InvalidInput(
            f"{step.name} is marked @vr.{step.kind.name}, and simulate runs a @vr.update. "
            "An operator goes into one as @vr.update(operator=...)."
        )
    if not isinstance(parameters, Mapping):
        raise InvalidInput(f"parameters must be a dict of names and numbers, not {parameters!r}.")
    declared = step.declared if isinstance(step, Subject) else parameters_of(step)
    for name, value in parameters.items():
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InvalidInput(f"parameters[{name!r}] must be a finite number, not {value!r}.")
        if name in kinds.update.ranged:
            raise InvalidInput(f"{name!r} is an input, which parameters cannot set.")
        if name not in declared:
            raise InvalidInput(f"parameters names {name!r}, which {name_of(step)} does not take.")
    given = {name: (value, value) for name, value in parameters.items()}
    if isinstance(step, Subject):
        return replace(step, ranges={**given, **step.ranges})
    return Subject(step, kinds.update, ranges=given)


def bound_parameters(subject: Subject, given: Mapping[str, Any]) -> dict[str, Any]:
    """A value within its range for each parameter that varies."""
    values = {}
    for name in subject.parameters:
        declared, (low, high) = subject.declared[name], subject.ranges[name]
        value = values[name] = given.get(name, declared.default)
        if value is declared.empty:
            raise InvalidInput(
                f"{subject.name} needs a value for {name}: pass parameters={{{name!r}: ...}}."
            )
        if not low <= value <= high:
            raise InvalidInput(f"{subject.name}: {name}={value} is outside its range {low, high}.")
    return values


def require_anchor(subject: Subject, algorithm: Algorithm) -> None:
    recentres = all(epoch.recenter is not None for epoch in algorithm.epochs)
    for name, given in ("T_anchor", recentres), ("anchor", algorithm.anchor is not None):
        if name in subject.inputs and not (given or recentres):
            raise InvalidInput(
                f"{subject.name} takes {name}, so it needs recenter=[N, ...]: for each epoch, "
                f"the number of samples that estimate T(anchor), or {EXACT!r}."
            )


def table(name: str, given: Any, mdp: MDP, replications: int | None = None) -> Array:
    """A finite (S, A) table in the model's numbers; or one for each of the replications."""
    if given is None:
        return None
    array = numbers(name, given)
    shapes = [(), mdp.r.shape, *([(replications, *mdp.r.shape)] if replications else [])]
    if array.shape not in shapes:
        choices = " or ".join(map(str, shapes[1:]))
        raise InvalidInput(f"{name} must have shape {choices}, not {array.shape}.")
    array = np.broadcast_to(array, array.shape or mdp.r.shape)
    require_finite(name, array)
    return fractions(array) if is_exact(mdp.r) else array.astype(float)


def marks(checkpoints: int | Sequence[int] | None, steps: int) -> tuple[int, ...]:
    """The steps after which to measure: those listed, or about so many on a log scale."""
    if checkpoints is None:
        return ()
    if not np.ndim(checkpoints):
        count = min(whole("checkpoints", checkpoints, most=10**6), max(steps, 1))
        return tuple(sorted({round(steps ** (1 - n / max(count - 1, 1))) for n in range(count)}))
    listed = [whole("A checkpoint", step, 0) for step in np.asarray(checkpoints).tolist()]
    if listed != sorted(set(listed)) or max(listed, default=0) > steps:
        raise InvalidInput(f"checkpoints must increase, and end by the last step, {steps}.")
    return tuple(listed)


def dtype_of(mdp: MDP) -> type:
    return object if is_exact(mdp.r) else float


def in_numbers_of(mdp: MDP, value: Any) -> Any:
    """A real parameter as a float or a Fraction, as the model's numbers are."""
    if isinstance(value, Integral) or not isinstance(value, Real):
        return value
    return fraction(value) if is_exact(mdp.r) and math.isfinite(value) else float(value)
