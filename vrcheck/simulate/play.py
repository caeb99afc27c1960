"""`vr.play`: run an episodic learner, and account for its regret and its optimism."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.algorithms.model_based import MVPV, OwnBonus
from vrcheck.claims import kinds, pulse
from vrcheck.claims.subject import Function, Subject, name_of, parameters_of
from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, require_dense_fits, whole
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_hypotheses import require
from vrcheck.simulate import executors, limits, play_own, streams
from vrcheck.simulate.play_bonus import BonusCode
from vrcheck.simulate.play_kernel import Ledger, World
lazy from vrcheck.simulate.play_compiler import kernel

MAX_STEPS = 10**13  # in all replications: more than a day of one core, for the fastest learner
CHUNK = 2**16  # steps, at most, between two returns to Python
PLANNING = 2**22  # entries of P that the first chunk's planning may touch
BRIEF = 0.02  # seconds; a chunk that took less is followed by a longer one


@dataclass(frozen=True, eq=False, repr=False)
class Play:
    """R replications, with their regret at C checkpoints."""

    learner: str
    episodes: Array  # (C,), the last being K
    curves: Array  # (R, C)
    q: Array  # (R, H, S, A), at the end
    shortfall: Array  # (R,): the most that Q ever fell below Q* at a reachable entry
    rounding: float  # the shortfall that floats alone could explain
    seed: int  # as `rng`, it repeats the run
    compiled: bool  # False if a user's learner or bonus ran in Python

    @property
    def regret(self) -> Array:
        """(R,) totals."""
        return self.curves[:, -1]

    @property
    def optimistic(self) -> Array:
        """(R,): whether Q was always at least Q* at the reachable entries."""
        return self.shortfall <= self.rounding

    def __repr__(self) -> str:
        return (
            f"Play({self.learner!r}, episodes={self.episodes[-1]}, replications={len(self.q)}, "
            f"mean regret={self.regret.mean():.6g}, seed={self.seed})"
        )


def play(
    learner: Any,
    mdp: EpisodicMDP,
    *,
    episodes: int,
    iota: float | None = None,
    scale: float = 1.0,
    delta: float = 0.01,
    replications: int = 1,
    rng: Any = 0,
    checkpoints: Any = 200,
    bonus: Function | BonusCode | None = None,
    progress: Callable[[int, int], object] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    **constants: Any,
) -> Play:
    """Play `episodes` episodes of a learner, named or marked `@vr.learner`, in each replication.

    `iota` is the log term, by default the learner's own at the failure probability `delta`, and
    `scale` multiplies every bonus. `constants` go to the learner. `bonus` takes the place of
    MVP-V's. `checkpoints` lists episodes, or is a number of them to spread on a log scale.

    A built-in learner's regret is exact, since each policy is evaluated. The start states take
    turns. Results depend on `rng` alone, never on `workers` or `executor`.
    """
    if not isinstance(mdp, EpisodicMDP):
        raise InvalidInput(f"mdp must be a vr.EpisodicMDP, not {type(mdp).__name__}.")
    K, R = whole("episodes", episodes), whole("replications", replications)
    H, S, A = mdp.r.shape
    if R * K * H > MAX_STEPS:
        raise InvalidInput(f"{R * K * H:,} steps would take days. The limit is {MAX_STEPS:.0e}.")
    if not (isinstance(delta, Real) and 0 < float(delta) < 1):
        raise InvalidInput(f"delta must lie between 0 and 1, not {delta!r}.")
    iota = None if iota is None else _size("iota", iota)
    setting = Setting(S, A, H, K, float(delta), iota, _size("scale", scale))
    name, player = _player(learner, mdp, setting, bonus, constants)
    marks = _checkpoints(checkpoints, K)
    require_dense_fits("The results", (R, H * S * A + len(marks)))

    job = _Job(player, World.of(mdp), marks, streams.seed_of(rng))
    workers = min(R, limits.cores() if workers is None else whole("workers", workers))
    count = min(R, 16 * workers)
    batches = [range(R * i // count, R * (i + 1) // count) for i in range(count)]
    curves, q, shortfall = np.empty((R, len(marks))), np.empty((R, H, S, A)), np.empty(R)
    # A user's code stays in the caller's thread, where the runner watches it.
    threads = workers if bonus is None and player.compiled and R * K * H > CHUNK else 1

    def report(done: int) -> None:
        if progress:
            progress(done, R * K)

    with executors.spread(job, batches, report, K, threads, executor) as parts:
        for batch, results in parts:
            for i, result in zip(batch, results, strict=True):
                curves[i], q[i], shortfall[i] = result
    return Play(name, marks, curves, q, shortfall, job.world.rounding(K), job.seed, player.compiled)


@dataclass(frozen=True)
class _BuiltIn:
    kind: Any
    setting: Setting
    constants: Mapping[str, float]
    bonus: BonusCode | None

    @property
    def compiled(self) -> bool:
        return self.bonus is None or self.bonus.compiled is not None

    def start(self, rng: np.random.Generator) -> tuple[Any, Callable[..., None]]:
        if self.bonus is None:
            return self.kind.start(self.setting, **self.constants), kernel(self.kind)
        bonus, loop = self.bonus, kernel(OwnBonus)
        learner = OwnBonus.start(self.setting, bonus.pointer, **self.constants)

        def watched(*arguments: Any) -> None:
            if not loop.signatures:  # compiling is no sign of a bonus that hangs
                loop.compile(tuple(map(loop.typeof_pyval, arguments)))
            pulse.watched(loop)(*arguments)
            if (undefined := learner.constant[1]).any():
                bonus.blame(undefined.tolist())

        return learner, watched


@dataclass(frozen=True)
class _Users:
    subject: Subject
    mdp: EpisodicMDP
    setting: Setting
    parameters: Mapping[str, Any]
    compiled = False

    def start(self, rng: np.random.Generator) -> tuple[Any, Callable[..., None]]:
        own = play_own.Own(self.subject, self.mdp, self.setting, rng, self.parameters)
        return own, play_own.play_episodes


@dataclass(frozen=True)
class _Job:
    player: _BuiltIn | _Users
    world: World
    marks: Array
    seed: int

    def __call__(self, batch: range, tick: Callable[[int], object]) -> list[Any]:
        seeds = zip(*(streams.states(self.seed, stream, batch) for stream in (0, 1)), strict=True)
        return [
            self.replicate(*(np.random.Generator(streams.generator(x)) for x in pair), tick=tick)
            for pair in seeds
        ]

    def replicate(
        self, *rngs: np.random.Generator, tick: Callable[[int], object]
    ) -> tuple[Array, Array, float]:
        """Chunks keep memory flat and let Ctrl-C through. Their lengths change no result."""
        world, marks, (for_world, for_learner) = self.world, self.marks, rngs
        (learner, loop), ledger = self.player.start(for_learner), Ledger.of(world)
        H, S, A = world.floor.shape
        curve, done, size = np.empty(len(marks)), 0, PLANNING // (H * S * A * S)
        size = size if self.player.compiled else 1
        while done < marks[-1]:
            size = max(1, min(size, CHUNK // H, int(marks[-1]) - done))
            totals, began = np.empty(size), time.perf_counter()
            loop(learner, world, ledger, done, world.uniforms(for_world, size), totals)
            passed = slice(*marks.searchsorted([done, done + size], side="right"))
            curve[passed] = totals[marks[passed] - done - 1]
            tick(size)
            done += size
            size *= 2 if time.perf_counter() - began < BRIEF else 1
        return curve, learner.q, ledger.shortfall[0]


def _player(
    learner: Any, mdp: EpisodicMDP, setting: Setting, bonus: Any, constants: Mapping[str, Any]
) -> tuple[str, _BuiltIn | _Users]:
    """Its name, and what starts it. A class with the built-in learners' form is compiled too."""
    name = learner if isinstance(learner, str) else name_of(learner)
    kind = LEARNERS.get(learner) if isinstance(learner, str) else learner
    if bonus is not None and kind is not MVPV:
        raise InvalidInput(f"bonus= takes the place of MVP-V's bonus, so play mvp-v, not {name}.")
    if isinstance(kind, Subject) and kind.kind is kinds.learner:
        own = kind.signature.keys() - set(kind.inputs)
        given = {"iota": setting.iota, "scale": None if setting.scale == 1 else setting.scale}
        parameters = {**constants, **{key: x for key, x in given.items() if x is not None}}
        _require_known(name, parameters, own)
        require(name, play_own.needs_of(kind), mdp)
        return name, _Users(kind, mdp, setting, parameters)
    if not (isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "start")):
        raise InvalidInput(
            f"{name!r} is no learner. The choices are {', '.join(LEARNERS)}, or a class marked "
            "@vr.learner."
        )
    _require_known(name, constants, parameters_of(kind.start).keys() - {"setting"})
    require(name, kind.needs, mdp)  # type: ignore[attr-defined]
    constants = {key: _size(key, x, finite=key != "updates") for key, x in constants.items()}
    if bonus is not None and not isinstance(bonus, BonusCode):
        bonus = BonusCode(bonus)
    return name, _BuiltIn(kind, setting, constants, bonus)


def _require_known(name: str, given: Mapping[str, Any], known: set[str]) -> None:
    for key in sorted(given.keys() - known):
        choices = f"its own are {', '.join(sorted(known))}" if known else "it has none of its own"
        raise InvalidInput(f"{name} has no option {key!r}; {choices}.")


def _size(name: str, x: Any, finite: bool = True) -> float:
    if not (isinstance(x, Real) and float(x) >= 0 and (math.isfinite(x) or not finite)):
        raise InvalidInput(f"{name} must be a finite number ≥ 0, not {x!r}.")
    return float(x)


def _checkpoints(checkpoints: Any, K: int) -> Array:
    if np.ndim(checkpoints) == 0:
        marks = np.geomspace(K, 1, min(whole("checkpoints", checkpoints), 2**20)).round()
    else:
        marks = np.array([whole("A checkpoint", k) for k in checkpoints] + [K])
    if marks.max() > K:
        raise InvalidInput(f"The checkpoint {marks.max()} lies beyond the {K} episodes.")
    return np.unique(marks.astype(np.int64))
