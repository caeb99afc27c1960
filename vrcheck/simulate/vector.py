"""The vector driver: it runs the update's compiled trace, one replication in each lane.

The kernel checks no bounds. Every array that it sees is made here, from a checked `Sampler`.
"""

from collections.abc import Mapping
from functools import partial
from math import prod

import numpy as np

from vrcheck.claims import kinds
from vrcheck.claims.subject import Subject, parameters_of
from vrcheck.inputs.traced import trace_subject
from vrcheck.mdp.arrays import Array
from vrcheck.simulate import draws, streams
from vrcheck.simulate.kernel import POINTERS, Specification, program
from vrcheck.simulate.lanes import compiled
from vrcheck.simulate.memory import aligned
from vrcheck.simulate.request import Request

INSTRUCTION = 2.5e-11  # rough seconds, for eight lanes
SMALL = 2**15  # bytes of tables that stay in the fastest cache


class Code:
    """A subject's program, and the arrays that it reads. Raises Untraceable."""

    def __init__(self, request: Request, subject: Subject, tables: tuple[str, ...], lanes: int):
        sampler, mdp, trace = request.sampler, request.mdp, trace_subject(subject)
        scalars = {key: request.parameters[name] for name, key in trace.parameters.items()}
        scalars["gamma"] = mdp.gamma
        S, A = mdp.r.shape
        shape = draws.Shape(S, A, sampler.width, len(sampler.cuts) // (S * A), sampler.bit)
        self.program = program(Specification(trace.outputs, tables, tuple(scalars), shape, lanes))
        self.tables, self.shape, self.lanes, self.draws = tables, (S, A), lanes, len(trace.draws)
        self.model = {
            "r": np.array(mdp.r, float, order="C"),
            "starts": sampler.starts,
            "successors": sampler.successors,
            "weights": sampler.probabilities,
            "scalars": np.array([*scalars.values()], float),
            **(draws.tables(sampler, shape) if self.program.draws else {}),
            **({"P": np.ascontiguousarray(mdp.P, float)} if self.program.dense else {}),
        }


class Vector:
    name = "vector"

    def __init__(self, request: Request, workers: int) -> None:
        self.request, subject, entries = request, request.subject, request.mdp.r.size
        share = -(-len(request.replications) // workers)
        widest = 16 if 16 * 8 * entries * len(request.tables) <= SMALL else 8
        self.lanes = min(widest, max(2, 1 << (share - 1).bit_length()))
        self.step = Code(request, subject, request.tables, self.lanes)
        made = self.step.program
        self.seconds = INSTRUCTION * made.instructions / min(8, self.lanes)
        self.memory = 8 * (made.state + made.scratch + 3 * entries)
        if "operator" in subject.options:
            self.operator = Code(request, _operator_of(subject), ("q",), 2)

    def driver(self, replications: range) -> VectorDriver:
        driver = VectorDriver(self.step, len(replications))
        driver.seed(self.request.seed, replications)
        return driver

    def backup(self, q: Array, weights: Array) -> Array:
        driver = VectorDriver(self.operator, 1)
        driver.arrays["weights"] = np.ascontiguousarray(weights, float)
        if self.operator.program.dense:
            driver.arrays["P"] = np.ascontiguousarray(self.request.sampler.model(weights).P)
        driver.start({"q": q[None]})
        driver.advance(np.ones(1, int), np.ones(1))
        return driver.table("q")[0]


def _operator_of(update: Subject) -> Subject:
    """It shares its parameters with the update, defaults included."""
    function = update.options["operator"]
    named = parameters_of(function)
    ranges = {name: update.ranges[name] for name in update.parameters if name in named}
    defaults = {name: value for name, value in update.defaults.items() if name in named}
    return Subject(partial(function, **defaults), kinds.operator, ranges=ranges)


class VectorDriver:
    """Spare lanes repeat the last replication, so that they never fail on their own."""

    def __init__(self, code: Code, count: int) -> None:
        self.code, self.count, self.draws = code, count, 0
        blocks, self.kernel = -(-count // code.lanes), compiled(code.program.source)
        self.state = aligned(blocks, code.program.state, code.lanes)
        self.arrays = code.model | {
            "state": self.state,
            "scratch": aligned(code.program.scratch, code.lanes),
            "finite_steps": np.zeros(blocks, np.int64),
        }

    def seed(self, seed: int, replications: range) -> None:
        first = len(self.code.tables) * prod(self.code.shape)
        for n, draw in enumerate(self.code.program.draws):
            self._put(first + 4 * n, streams.states(seed, draw, replications), np.uint64)

    def start(self, tables: Mapping[str, Array]) -> None:
        for name, table in tables.items():
            self._put(self._place(name).start, table.reshape(self.count, -1), np.float64)

    def advance(self, ks: Array, lams: Array) -> tuple[int, int] | None:
        arrays, steps = self.arrays | {"lams": np.ascontiguousarray(lams, float)}, len(lams)
        pointers = (arrays[name].ctypes.data if name in arrays else None for name in POINTERS)
        self.kernel(*pointers, len(self.state), int(ks[0]), steps)
        self.draws += steps * self.code.draws
        block = int(arrays["finite_steps"].argmin())
        finite = int(arrays["finite_steps"][block])
        if finite == steps:
            return None
        carried = self.state[block, : self.code.program.outputs * prod(self.code.shape)]
        lane = int(np.isfinite(carried).all(axis=0).argmin())
        return int(ks[finite]), block * self.code.lanes + lane

    def table(self, name: str) -> Array:
        by_lane = self.state[:, self._place(name)].transpose(0, 2, 1).copy()
        return by_lane.reshape(-1, *self.code.shape)[: self.count]

    def _place(self, name: str) -> slice:
        entries, n = prod(self.code.shape), self.code.tables.index(name)
        return slice(n * entries, (n + 1) * entries)

    def _put(self, start: int, rows: Array, dtype: type) -> None:
        blocks, _, lanes = self.state.shape
        filled = rows[np.minimum(np.arange(blocks * lanes), self.count - 1)]
        into = self.state.view(dtype)[:, start : start + rows.shape[1]]
        into[:] = filled.reshape(blocks, lanes, -1).transpose(0, 2, 1)
