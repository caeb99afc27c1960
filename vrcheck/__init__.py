"""Proofs, counterexamples and statistical tests for tabular reinforcement learning.

The public names load on first use, because every pytest run on the machine imports this package.
"""

import sys
from types import ModuleType

lazy from vrcheck import strategies
lazy from vrcheck.algorithms.operators import bellman, sup_norm
lazy from vrcheck.bounds.bound import Bound
lazy from vrcheck.bounds.notation import Quantity
lazy from vrcheck.bounds.plan import bound
lazy from vrcheck.check.result import Result
lazy from vrcheck.claims.claim import Check, Cited, Claim, Erratum, Holds
lazy from vrcheck.claims.evidence import Evidence, Verdict
lazy from vrcheck.claims.kinds import (
    algorithm,
    bonus,
    learner,
    operator,
    solver,
    stepsize,
    transition,
    update,
)
lazy from vrcheck.claims.law import law
lazy from vrcheck.claims.relation import at_most, below, equal
lazy from vrcheck.derive.chain import derivation
lazy from vrcheck.errors import InvalidInput
lazy from vrcheck.falsify.property import forall
lazy from vrcheck.mdp.episodic import EpisodicMDP, Rewards, bernoulli
lazy from vrcheck.mdp.gym import from_gymnasium
lazy from vrcheck.mdp.layouts import from_mdptoolbox, from_quantecon
lazy from vrcheck.mdp.load import load
lazy from vrcheck.mdp.model import MDP
lazy from vrcheck.mdp.quantities import b0, resolvent, sigma, span
lazy from vrcheck.mdp.solve import certified, solve
lazy from vrcheck.mdp.variances import variances
lazy from vrcheck.report.api import check, report
lazy from vrcheck.simulate.api import simulate
lazy from vrcheck.simulate.executors import cluster
lazy from vrcheck.simulate.play import play
lazy from vrcheck.simulate.run import Diverged
lazy from vrcheck.statistics.experiment import grid
lazy from vrcheck.statistics.exponent import Exponent
lazy from vrcheck.statistics.mean import Mean
lazy from vrcheck.statistics.scaling import exponents
lazy from vrcheck.statistics.tail import Tail

__all__ = [
    "MDP",
    "Bound",
    "Check",
    "Cited",
    "Claim",
    "Diverged",
    "EpisodicMDP",
    "Erratum",
    "Evidence",
    "Exponent",
    "Holds",
    "InvalidInput",
    "Mean",
    "Quantity",
    "Result",
    "Rewards",
    "Tail",
    "Verdict",
    "algorithm",
    "at_most",
    "b0",
    "bellman",
    "below",
    "bernoulli",
    "bonus",
    "bound",
    "certified",
    "check",
    "cluster",
    "derivation",
    "equal",
    "exponents",
    "forall",
    "from_gymnasium",
    "from_mdptoolbox",
    "from_quantecon",
    "grid",
    "law",
    "learner",
    "load",
    "operator",
    "play",
    "report",
    "resolvent",
    "sigma",
    "simulate",
    "solve",
    "solver",
    "span",
    "stepsize",
    "strategies",
    "sup_norm",
    "transition",
    "update",
    "variances",
]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing the packages `check`, `report` and `simulate` must not hide the functions."""
        if not (name in ("check", "report", "simulate") and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
