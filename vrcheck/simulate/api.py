"""`vr.simulate`: replications of a synchronous update under a generative model."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from vrcheck.algorithms.learning import Algorithm
from vrcheck.claims.subject import Function
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, whole
from vrcheck.mdp.model import MDP
from vrcheck.simulate import executors, limits, streams
from vrcheck.simulate import request as asked
from vrcheck.simulate.driver import Engine
from vrcheck.simulate.epochs import Job, Part
from vrcheck.simulate.reference import Reference
from vrcheck.simulate.request import Request
from vrcheck.simulate.run import Curve, Diverged, Run
from vrcheck.simulate.sampling import Sampler
from vrcheck.simulate.stepsizes import StepSizes
from vrcheck.trace.graph import Untraceable
lazy from vrcheck.simulate.vector import Vector

DRIVERS = ("auto", "vector", "reference", "exact")


def simulate(
    update: Function | Algorithm,
    mdp: MDP,
    *,
    steps: int | Sequence[int] | None = None,
    recenter: Sequence[int | str] | int | str | None = None,
    replications: int = 1,
    rng: Any = 0,
    first: int = 0,
    stepsize: Function | float | None = None,
    parameters: Mapping[str, float] | None = None,
    q0: Array | None = None,
    anchor: Array | None = None,
    checkpoints: int | Sequence[int] | None = None,
    target: Array | None = None,
    progress: Callable[[int, int], object] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    driver: str = "auto",
    max_hours: float = limits.MAX_HOURS,
) -> Run:
    """Run independent replications of an update, or of an `Algorithm`, on an MDP.

    steps        in each epoch, or a list. Every epoch restarts k at 1, from the last estimate
    recenter     for each epoch, the N samples that estimate T(anchor), or "exact"
    rng          the seed. Replication i depends on it and on i alone; `first` is the first i
    stepsize     a number, or a function of k and gamma; by default 1/(1 + (1 − γ)k)
    parameters   values for the update's own parameters
    q0, anchor   the first table (0), and an anchor to hold fixed: (S, A), or one per replication
    checkpoints  the steps after which `run.curve` has the error, or how many on a log scale
    target       the table that errors are measured from; by default θ*
    progress     called with the steps taken and the steps in all, summed over the replications
    workers      threads, by default one a core; with an `executor`, how many workers it has
    driver       "vector" compiles the update, "reference" calls it, and "exact" calls it on
                 Fractions. "auto" compiles what it can, and warns otherwise
    max_hours    a run that is expected to take longer is refused
    """
    if driver not in DRIVERS:
        raise InvalidInput(f"driver must be one of {', '.join(DRIVERS)}, not {driver!r}.")
    if not isinstance(mdp, MDP):
        raise InvalidInput(f"simulate needs a discounted vr.MDP, not {type(mdp).__name__}.")
    if not isinstance(executor, Executor | None):
        raise InvalidInput(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    if not (progress is None or callable(progress)):
        raise InvalidInput(f"progress must be a function of (done, total), not {progress!r}.")
    if not (isinstance(max_hours, Real) and max_hours > 0):
        raise InvalidInput(f"max_hours must be a positive number, not {max_hours!r}.")
    mdp = mdp.exact() if driver == "exact" else mdp.floats()
    algorithm = asked.scheduled(update, steps, recenter, stepsize, anchor)
    subject = asked.as_update(algorithm.step, parameters or {})
    asked.require_anchor(subject, algorithm)
    count, first = whole("replications", replications, 1, 10**15), whole("first", first, 0, 10**15)
    request = Request(
        subject=subject,
        parameters=asked.bound_parameters(subject, parameters or {}),
        sampler=Sampler(mdp),
        epochs=algorithm.epochs,
        stepsize=StepSizes(algorithm.stepsize, mdp),
        q0=asked.table("q0", 0 if q0 is None else q0, mdp, count),
        anchor=asked.table("anchor", algorithm.anchor, mdp, count),
        checkpoints=asked.marks(checkpoints, sum(epoch.steps for epoch in algorithm.epochs)),
        target=asked.table("target", target, mdp),
        seed=streams.seed_of(rng),
        replications=range(first, first + count),
    )
    workers = limits.cores() if workers is None else whole("workers", workers)
    engine, reason = _engine(request, driver, workers)
    if executor is None and engine.name != "vector":  # threads would only take turns
        workers = 1
    batches = limits.batches(request, engine, workers, max_hours)
    if request.checkpoints:
        request = replace(request, target=Job(request, engine).target()())
    job, total = Job(request, engine), request.steps * count

    def report(done: int) -> None:
        if progress:
            progress(done, total)

    run = _empty(job, reason)
    with executors.spread(job, batches, report, request.steps, workers, executor) as parts:
        _fill(run, parts, first)
    return run


def _engine(request: Request, driver: str, workers: int) -> tuple[Engine, str | None]:
    """The engine, and why the update could not be compiled."""
    if driver in ("reference", "exact"):
        return Reference(request), None
    try:
        return Vector(request, workers), None
    except Untraceable as error:
        message = f"{request.subject.name} cannot be compiled: {error}"
        if driver == "vector":
            raise InvalidInput(message) from None
        warnings.warn(f"{message}. It runs on the far slower reference driver.", stacklevel=3)
        return Reference(request), str(error)


def _empty(job: Job, reason: str | None) -> Run:
    request, dtype = job.request, asked.dtype_of(job.request.mdp)
    R, M, C = len(request.replications), len(request.epochs), len(request.checkpoints)
    epochs = np.empty((M, R, *request.mdp.r.shape), dtype)
    tables = {name: np.empty_like(epochs[0]) for name in request.tables if name != request.output}
    steps = np.array(request.checkpoints, np.int64)
    return Run(
        epochs=epochs,
        epoch_samples=np.zeros(M, np.int64),
        tables={request.output: epochs[-1], **tables},
        curve=Curve(steps, np.zeros(C, np.int64), np.empty((C, R), dtype)),
        seed=request.seed,
        driver=job.engine.name,
        reason=reason,
        _target=job.target(),
    )


def _fill(run: Run, parts: Iterator[tuple[range, Part | Diverged]], first: int) -> None:
    failures = []
    for batch, part in parts:
        if isinstance(part, Diverged):
            failures.append(part)
            continue
        these = slice(batch.start - first, batch.stop - first)
        wholes = *run.epochs, *run.curve.errors, *(run.tables[name] for name in part.tables)
        shares = *part.epochs, *part.errors, *part.tables.values()
        for array, share in zip(wholes, shares, strict=True):
            array[these] = share
        for spent, own in (
            (run.epoch_samples, part.epoch_samples),
            (run.curve.samples, part.samples),
        ):
            spent[:] = np.maximum(spent, own)
    if failures:
        raise min(failures, key=lambda failure: failure.args)
