"""The worker process: it is sent jobs, and answers each with evidence."""

import fcntl
import os
import random
import signal
import sys
import time
import traceback
from dataclasses import dataclass, field, replace
from importlib import import_module
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

lazy import numpy as np

from vrcheck.check.entries import Address, claims_about
from vrcheck.check.files import forget_local, root_of
from vrcheck.check.finding import Checkable
from vrcheck.check.origins import File, Origin
from vrcheck.claims import pulse
from vrcheck.claims.claim import Check, Claim, Holds
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.errors import InvalidInput
lazy from vrcheck.check import holds


@dataclass(frozen=True)
class Context:
    """What the jobs of one run share. A worker outlives runs, so it is told afresh."""

    settings: Settings
    token: UUID = field(default_factory=uuid4)
    directory: str = field(default_factory=os.getcwd)
    path: list[str] = field(default_factory=lambda: list(sys.path))
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))


@dataclass(frozen=True, eq=False)
class Job:
    address: Address
    index: int  # among the claim's checks
    false_alarm: float
    saved: Any = None  # a witness or certificate to replay, in place of a run


def serve(channel: int, lifeline: int, memory: int) -> None:
    _die_with_parent(lifeline)
    pulse.share(mmap(memory, pulse.SIZE))
    connection = Connection(channel)
    # Only now, so that a broken installation can still say so. What subjects print is dropped.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    _warm_up()
    while True:
        try:
            message = connection.recv()
        except EOFError:
            return
        if isinstance(message, Context):
            bench = _Bench(message)
        else:
            start = time.perf_counter()
            connection.send((bench.attempt(message), time.perf_counter() - start))


def _die_with_parent(lifeline: int) -> None:
    """When the parent's end of the pipe closes, however that came about, SIGIO ends our group."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _warm_up() -> None:
    """Done while the parent is still reading its targets."""
    import_module("vrcheck.check.holds")


class _Bench:
    """A worker's state within one run."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.current: Origin | None = None
        self.loaded: dict[Origin, dict[str, Checkable]] = {}
        self.claims: dict[Address, list[Claim]] = {}
        os.environ.update(context.environment)

    def attempt(self, job: Job) -> Evidence | InvalidInput:
        try:
            return self._perform(job)
        except InvalidInput as error:
            return InvalidInput(str(error))
        except SystemExit:
            return Evidence(Verdict.UNKNOWN, "the code tried to end its process, with SystemExit")
        except BaseException as error:
            cause = f"{type(error).__name__}: {error}"
            if job.saved is not None:
                return InvalidInput(f"its contents do not fit the claim ({cause})")
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return Evidence(
                Verdict.UNKNOWN,
                f"internal error in the check: {cause}",
                (("at", f"{frame.filename}, line {frame.lineno}"),),
                data={"traceback": traceback.format_exc()},
            )
        finally:
            pulse.rest()

    def _perform(self, job: Job) -> Evidence:
        self._enter(job.address.origin)
        check = self._claim(job.address).checks[job.index]
        settings = replace(self.context.settings, false_alarm=job.false_alarm)
        _seed_global_generators(settings.seed)
        evidence = _run(check, settings) if job.saved is None else _replay(check, job.saved)
        return replace(evidence, verdict=Verdict(evidence.verdict))

    def _enter(self, origin: Origin) -> None:
        """Two files may each have a neighbour called `helpers`, and import it only when called."""
        if origin != self.current:
            forget_local(sys.modules)
        self.current = origin
        os.chdir(self.context.directory)
        beside: list[Path] = [root_of(origin.path)] if isinstance(origin, File) else []
        sys.path[:] = [*self.context.path, *map(str, beside)]

    def _claim(self, address: Address) -> Claim:
        if address.origin not in self.loaded:
            self.loaded[address.origin] = address.origin.load()
        key = replace(address, id="", account=0)
        if key not in self.claims:
            value = self.loaded[address.origin].get(address.variable)
            self.claims[key] = claims_about(value, address.theorem) if value else []
        accounts = [claim for claim in self.claims[key] if claim.id == address.id]
        if len(accounts) <= address.account:
            raise InvalidInput(f"{address.variable} was something else when its file was run again")
        return accounts[address.account]


def _seed_global_generators(seed: int) -> None:
    """Code that draws from them then behaves alike on every worker."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _run(check: Check | Holds, settings: Settings) -> Evidence:
    if isinstance(check, Holds):
        return holds.run(check, settings)
    return check.run(settings)


def _replay(check: Check | Holds, saved: Any) -> Evidence:
    if isinstance(check, Holds):
        return holds.replay(check, saved)
    return check.replay(saved)
