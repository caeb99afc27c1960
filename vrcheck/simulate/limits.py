"""How a run is cut into batches, and the runs that are refused before they start."""

import os
from itertools import pairwise

import psutil

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import counted
from vrcheck.simulate.driver import Engine
from vrcheck.simulate.request import Request

BATCH = 2**22  # bytes: enough replications that Python's share of the time is small
MAX_HOURS = 24
MULTINOMIAL = 6e-8  # rough seconds for each positive entry of P


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1


def batches(request: Request, engine: Engine, workers: int, max_hours: float) -> list[range]:
    """Even shares of whole vectors, as many for each worker."""
    every, lanes = request.replications, engine.lanes
    vectors = -(-len(every) // lanes)
    most = max(1, BATCH // (engine.memory * lanes))
    workers = min(workers, vectors)
    count = min(vectors, -(-vectors // (most * workers)) * workers)
    _require_room(request, engine, workers, -(-vectors // count) * lanes)
    runs = f"{counted(len(every), 'replication')} of {request.steps:,} steps"
    require_time(
        f"{runs} on the {engine.name} driver",
        _seconds(request, engine) * vectors * lanes / workers,
        "Ask for less, or give vr.simulate a larger max_hours.",
        max_hours,
    )
    ends = (vectors * n // count * lanes for n in range(count + 1))
    return [every[start:stop] for start, stop in pairwise(ends)]


def _require_room(request: Request, engine: Engine, workers: int, batch: int) -> None:
    R, (S, A) = len(request.replications), request.mdp.r.shape
    tables = len(request.epochs) + len(request.tables) - 1
    results = 8 * (tables * S * A + len(request.checkpoints))
    recentring = ("T_anchor" in request.tables) * 3 * request.sampler.probabilities.nbytes
    needed = R * results + workers * (batch * (results + engine.memory) + recentring)
    free = _free_memory()
    if needed > free:
        raise InvalidInput(
            f"This run needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are "
            f"free. It keeps {counted(tables, 'table')} of {S:,} × {A:,} for each replication. "
            "Use fewer workers, or run fewer at a time: first= continues their numbering."
        )


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return int(free)


def _seconds(request: Request, engine: Engine) -> float:
    """The rough time of one replication."""
    recentring = len(request.epochs) * len(request.sampler.successors) * MULTINOMIAL
    return request.steps * engine.seconds + ("T_anchor" in request.tables) * recentring


def require_time(what: str, seconds: float, advice: str, max_hours: float = MAX_HOURS) -> None:
    if (hours := seconds / 3600) > max_hours:
        time = f"{hours / 24:,.0f} days" if hours > 48 else f"{hours:.2g} hours"
        raise InvalidInput(f"{what} would take about {time}. {advice}")
