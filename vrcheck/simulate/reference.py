"""The reference driver: it calls the update, on floats or on Fractions, one step at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from fractions import Fraction
from itertools import count
from numbers import Rational
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table, rescaled_linear
from vrcheck.claims.pulse import watched
from vrcheck.claims.subject import Function, Subject
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call, sampled
from vrcheck.mdp.arrays import Array, is_exact
from vrcheck.mdp.model import MDP
from vrcheck.simulate import streams
from vrcheck.simulate.request import (
    Request,
    as_update,
    bound_parameters,
    carried,
    dtype_of,
    in_numbers_of,
)

Tables = dict[str, Table]
Draw = Callable[[int], Table]  # a step's matrix samples by number; T_hat's is 0


class Step:
    """An update on one MDP. It sees copies, so that what it writes into them is lost."""

    def __init__(self, subject: Subject, parameters: Mapping[str, Any], mdp: MDP) -> None:
        self.subject, self.mdp = subject, mdp
        self.parameters = {
            name: in_numbers_of(mdp, value)
            for name, value in {**subject.defaults, **parameters}.items()
        }
        shown = "mdp" in subject.inputs or "operator" in subject.options
        self.model = deepcopy(mdp) if shown else mdp

    def backup(self, q: Table, mdp: MDP) -> Table:
        offered = {**self.parameters, "q": q.copy(), "mdp": mdp}
        return watched(call)(self.subject.options["operator"], offered)

    def __call__(self, tables: Tables, k: int, lam: Any, draw: Draw) -> Tables:
        subject, further = self.subject, count(1)
        offered = {name: table.copy() for name, table in tables.items()}
        offered |= {"mdp": self.model, "k": Fraction(k) if is_exact(self.mdp.r) else k, "lam": lam}
        offered |= self.parameters
        offered["draw"] = lambda: self._sampled(draw(next(further)))
        if "T_hat" in subject.inputs or "next_state" in subject.inputs:
            next_state = draw(0)
            offered |= {"T_hat": self._sampled(next_state), "next_state": next_state.copy()}
        result, names = watched(call)(subject.function, offered), carried(subject)
        results = result if subject.state and isinstance(result, tuple | list) else [result]
        shapes = [getattr(each, "shape", type(each).__name__) for each in results]
        if shapes != [self.mdp.r.shape] * len(names):
            raise InvalidInput(
                f"{subject.name} must return {', '.join(names)} with shape {self.mdp.r.shape}; "
                f"it gave {', '.join(map(str, shapes))}."
            )
        return tables | {name: self._own(each) for name, each in zip(names, results, strict=True)}

    def _sampled(self, next_state: Table) -> Operator:
        if "operator" in self.subject.options:
            return sampled(self.model, next_state, self.backup)
        return sampled(self.mdp, next_state)

    def _own(self, table: Table) -> Table:
        if np.iscomplexobj(table):
            raise InvalidInput(f"{self.subject.name} returned complex numbers.")
        return np.array(table, dtype_of(self.mdp))


def iterates(
    update: Function,
    mdp: MDP,
    q: Table,
    samples: Iterable[Table],
    lams: Iterable[Any] | None = None,
    **fixed: Table,
) -> list[Table]:
    """θ_1 = q, θ_2, ..., θ_{K+1} on K given matrix samples; `fixed` has anchor and T_anchor."""
    subject = as_update(update, {})
    step = Step(subject, bound_parameters(subject, {}), mdp)
    lams = (rescaled_linear(k, mdp.gamma) for k in count(1)) if lams is None else lams
    path = [dict.fromkeys(carried(subject), q) | fixed]
    for k, next_state, lam in zip(count(1), samples, lams, strict=False):
        path.append(step(path[-1], k, lam, [next_state].__getitem__))
    return [tables["q"] for tables in path]


class Reference:
    lanes: int = 1

    def __init__(self, request: Request) -> None:
        self.request, entries = request, request.mdp.r.size
        self.name: str = "exact" if is_exact(request.mdp.r) else "reference"
        self.seconds: float = 2e-5 + entries * (2e-5 if self.name == "exact" else 3e-8)
        self.memory: int = 8 * entries * (2 * len(request.tables) + 2) + 2**14
        self.step = Step(request.subject, request.parameters, request.mdp)

    def driver(self, replications: range) -> ReferenceDriver:
        return ReferenceDriver(self.request, self.step, replications)

    def backup(self, q: Array, weights: Array) -> Array:
        return self.step.backup(q, self.request.sampler.model(weights))


class ReferenceDriver:
    def __init__(self, request: Request, step: Step, replications: range) -> None:
        self.step, self.sources = step, [Source(request, n) for n in replications]
        self.tables: list[Tables] = []

    @property
    def draws(self) -> int:
        return max(source.draws for source in self.sources)

    def start(self, tables: Mapping[str, Array]) -> None:
        own = zip(*tables.values(), strict=True)
        self.tables = [dict(zip(tables, each, strict=True)) for each in own]

    def advance(self, ks: Array, lams: Array) -> tuple[int, int] | None:
        for k, lam in zip(ks.tolist(), lams.tolist(), strict=True):
            for n, source in enumerate(self.sources):
                tables = self.tables[n] = self.step(self.tables[n], k, lam, source)
                if not all(self._is_finite(tables[name]) for name in carried(self.step.subject)):
                    return k, n
        return None

    def _is_finite(self, table: Array) -> bool:
        if not is_exact(table):
            return bool(np.isfinite(table).all())
        if not all(isinstance(entry, Rational) for entry in table.flat):
            raise InvalidInput(
                f"{self.step.subject.name} turns Fractions into floats, so it cannot run exactly. "
                "Write its constants as ratios of whole numbers, as in x / 2, or as parameters."
            )
        return True

    def table(self, name: str) -> Array:
        return np.array([tables[name] for tables in self.tables])


class Source:
    """One replication's matrix samples: a stream for each draw that a step makes."""

    def __init__(self, request: Request, replication: int) -> None:
        self.request, self.only = request, range(replication, replication + 1)
        self.streams: dict[int, Iterator[Table]] = {}
        self.draws = 0

    def __call__(self, draw: int) -> Table:
        if draw not in self.streams:
            (state,) = streams.states(self.request.seed, draw, self.only)
            self.streams[draw] = self.request.sampler.samples(streams.generator(state))
        self.draws += 1
        return next(self.streams[draw])
