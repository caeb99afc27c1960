"""Plays a user's own learner, in Python.

`@vr.learner` marks a class, or a function that makes the learner. It names what it wants of `S`,
`A`, `H`, `episodes`, `delta`, `rng` and `mdp` (for a library that must be given its environment).
Steps count from 0, and the learner has:

    act(h, s)                     the action to play
    observe(h, s, a, r, s_next)   take in one step
    q                             its (H, S, A) table, an attribute or a property
    plan()                        optional; called after each episode
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vrcheck.algorithms.episodic import Setting
from vrcheck.claims import pulse
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_hypotheses import HYPOTHESES
from vrcheck.simulate.play_kernel import Ledger, World


def needs_of(subject: Subject) -> tuple[str, ...]:
    """The hypotheses that it states about the MDP."""
    needs = subject.options.get("needs", ())
    needs = tuple(needs) if isinstance(needs, list | tuple | set) else (needs,)
    for need in needs:
        if not isinstance(need, str) or need not in HYPOTHESES:
            choices = ", ".join(HYPOTHESES)
            raise InvalidInput(f"{subject.name}: needs names {need!r}; the choices are {choices}")
    return needs


class Own:
    """One run of a user's learner. A breach of the protocol raises InvalidInput."""

    def __init__(
        self,
        subject: Subject,
        mdp: EpisodicMDP,
        setting: Setting,
        rng: np.random.Generator,
        parameters: Mapping[str, Any],
    ) -> None:
        offered = {**setting._asdict(), "rng": rng, "mdp": mdp.floats()}
        inputs = {name: offered[name] for name in subject.inputs}
        self.name, self.shape = subject.name, mdp.r.shape
        self.learner = pulse.watched(call)(subject.function, {**inputs, **parameters})
        for method in ("act", "observe"):
            if not callable(getattr(self.learner, method, None)):
                raise InvalidInput(f"{self.name} has no method {method}")

    @property
    def q(self) -> Array:
        q: Any = pulse.watched(getattr)(self.learner, "q", None)
        if np.shape(q) != self.shape:
            got = "none" if q is None else f"shape {np.shape(q)}"
            raise InvalidInput(f"{self.name} needs a table q of shape {self.shape}, and has {got}")
        q = np.asarray(q)
        q = q if q.dtype.kind == "f" else q.astype(float)  # float32 may claim more rounding
        if np.isnan(q).any():
            raise InvalidInput(f"{self.name}'s q{np.argwhere(np.isnan(q))[0].tolist()} is nan")
        return q

    def episode(self, world: World, k: int, uniforms: Array) -> float:
        """Play episode k, and give the sum of its gaps V*_h(s) − Q*_h(s, a).

        That is the regret in the mean, and exactly so on a deterministic MDP.
        """
        s, lost = world.start_of(k), 0.0
        for h, u in enumerate(uniforms.tolist()):
            a = pulse.watched(self.learner.act)(h, s)
            if not isinstance(a, int | np.integer) or not 0 <= a < self.shape[2]:
                raise InvalidInput(f"{self.name}.act({h}, {s}) gave {a!r}, which is no action")
            a, q_star = int(a), world.floor[h, s].tolist()
            r, s_next = world.step(h, s, a, u[0], u[-1])
            pulse.watched(self.learner.observe)(h, s, a, float(r), s_next)
            s, lost = s_next, lost + max(q_star) - q_star[a]
        if hasattr(self.learner, "plan"):
            pulse.watched(self.learner.plan)()
        return lost


def play_episodes(
    own: Own, world: World, ledger: Ledger, first: int, uniforms: Array, totals: Array
) -> None:
    """As the compiled loop of the same name."""
    for k in range(len(totals) + 1):
        ledger.shortfall[0] = max(ledger.shortfall[0], (world.floor - own.q).max())
        if k < len(totals):
            ledger.regret[0] += own.episode(world, first + k, uniforms[k])
            totals[k] = ledger.regret[0]
