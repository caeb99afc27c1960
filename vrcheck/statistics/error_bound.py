"""An algorithm's error exceeds bound(budget, mdp, delta) with probability at most delta.

A few runs on many MDPs, discounts and budgets show where the error comes nearest to the bound.
The test then takes fresh runs there, so the choice costs none of the false-alarm budget.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation, at_most
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import five_state, random_mdp
from vrcheck.mdp.model import MDP
from vrcheck.statistics.budgeted import Trial
from vrcheck.statistics.experiment import THOROUGH, Array, Violation
from vrcheck.statistics.ranges import Range, corners, range_of
from vrcheck.statistics.tail import Tail

DELTAS = (0.1, 1e-3, 1e-6)
GAMMAS = (0.0, 0.5, 0.8, 0.95, 0.99)
BUDGETS = (16, 8192)  # by default
LARGEST_BUDGET = 100_000  # of a range that the subject gives, unless it starts higher
LARGEST_REWARD = 1e6  # where an infinite range is cut
SURVEY_DRAWS, CASE_DRAWS = 100_000, 30_000  # for each budget, and for each case of the test
FEW_DRAWS = 256  # a budget that leaves room for many runs


@dataclass(frozen=True)
class ErrorBound(Check):
    subject: Subject

    statistical = True

    def run(self, settings: Settings) -> Evidence:
        surveyed = []
        for trial in _trials(self.subject, settings):
            try:
                surveyed.append(_survey(trial, settings.seed))
            except Violation as violation:
                return _violated(trial, settings.seed, violation)
        cases = [case for delta in DELTAS for case in _cases(surveyed, delta, settings.false_alarm)]
        test = Tail(_experiment, cases=cases)
        evidence = test.run(settings)
        if witness := evidence.witness:
            case: Any = next(case for case in cases if test.label(case) == witness["case"])
            saved = {**_saved(case["trial"]), "delta": case["delta"], "runs": case["runs"]}
            return replace(evidence, witness={**witness, **saved})
        budgets, gammas = zip(*((s.trial.budget, s.trial.mdp.gamma) for s in surveyed), strict=True)
        covered = (
            f"{len(surveyed)} trials, with budgets from {min(budgets)} to {max(budgets)} "
            f"and gamma from {min(gammas):g} to {max(gammas):g}"
        )
        return replace(evidence, details=(*evidence.details, ("surveyed", covered)))

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        try:
            trial, seed = _restored(self.subject, saved), int(saved["seed"])
            case = {
                "trial": trial,
                "delta": float(saved.get("delta", 0)),
                "runs": int(saved.get("runs", 1)),
            }
        except (KeyError, TypeError, ValueError) as error:
            raise InvalidInput(f"this is not a witness against error_bound: {error}") from None
        if "case" in saved:
            return Tail(_experiment, cases=[case]).replay(saved)
        try:
            _survey(trial, seed)
        except Violation as violation:
            return _violated(trial, seed, violation)
        return Evidence(Verdict.TESTED, "the saved runs now end well", provable=False)


def _experiment(
    trial: Trial, delta: float, rng: np.random.Generator, runs: int, executor: Executor | None
) -> Relation:
    errors = _errors(trial, int(rng.integers(2**63)), runs, executor)
    return at_most(errors, trial.bound(delta), "‖answer − θ*‖ ≤ bound(budget, mdp, delta)")


def _errors(trial: Trial, seed: int, runs: int, executor: Executor | None = None) -> Array:
    """Less what rounding can explain: the bound may be 0, and the law is about real numbers."""
    horizon = 1 / (1 - trial.mdp.gamma)
    scale = abs(trial.mdp.r).max() * horizon
    rounding = 2.0**-50 * scale * (trial.budget + len(trial.mdp.r)) * horizon
    errors: Array = np.maximum(trial.errors(seed, runs, executor) - rounding, 0)
    return errors


@dataclass(frozen=True)
class _Survey:
    trial: Trial
    ratios: Mapping[float, float]  # the largest error over the bound, for each delta
    noisy: bool


def _survey(trial: Trial, seed: int) -> _Survey:
    errors = _errors(trial, seed, runs=max(2, min(8, 512 // trial.budget)))
    worst, bounds = errors.max(), {delta: trial.bound(delta) for delta in DELTAS}
    ratios = {d: worst / b if b > 0 else math.inf if worst > b else 0 for d, b in bounds.items()}
    return _Survey(trial, ratios, noisy=errors.min() < worst)


def _cases(surveyed: list[_Survey], delta: float, level: float) -> Iterator[dict[str, Any]]:
    """The likeliest trial to fail, and the likeliest that is cheap enough to run many times."""
    ranked = sorted(surveyed, key=lambda each: -each.ratios[delta])
    # Runs that agree and pass say little about failure, however tight the bound.
    likely = [each.trial for each in ranked if each.noisy or each.ratios[delta] > 1]
    cheap = [each.trial for each in ranked if each.trial.budget <= FEW_DRAWS]
    least = 2 * math.ceil(math.log(level / 100, delta))  # enough to reject one that always fails
    for trial in dict.fromkeys(likely[:1] + cheap[:1] or [ranked[0].trial]):
        runs = max(least, min(CASE_DRAWS // trial.budget, 512))
        yield {"trial": trial, "delta": delta, "runs": runs}


def _trials(subject: Subject, settings: Settings) -> Iterator[Trial]:
    """Small budgets first. The larger a budget, the fewer of the other choices it gets."""
    effort = THOROUGH if settings.profile == "thorough" else 1
    rewards = range_of(subject, "r", Range(-1, 1)).cut(LARGEST_REWARD)
    discounts = range_of(subject, "gamma", Range(0, 1), least=0)
    ends = (discounts.low, min(discounts.high, max(GAMMAS[-1], discounts.low)))
    gammas = sorted(float(x) for x in {*GAMMAS, *ends} if x in discounts and x < 1)
    if not gammas:
        raise InvalidInput(f"{subject.name}: ranges['gamma'] holds no discount below 1")
    mdps = [each for gamma in gammas for each in _mdps(gamma, rewards).items()]
    given = settings.mdp.floats() if isinstance(settings.mdp, MDP) else None
    if (
        given
        and given.gamma in discounts
        and all(x in rewards for x in (given.r.min(), given.r.max()))
    ):
        own = [(("the given MDP", given), values) for values in corners(subject)[:1]]
    else:
        own = []

    allowed = range_of(subject, "budget", Range(BUDGETS[0], math.inf, whole=True), least=1)
    largest = effort * (BUDGETS[1] if allowed.high == math.inf else LARGEST_BUDGET)
    allowed = replace(allowed, high=min(allowed.high, max(largest, allowed.low)))
    choices, rng = list(product(mdps, corners(subject))), np.random.default_rng(settings.seed)
    for budget in np.unique(allowed.at(np.linspace(0, 1, 4))).tolist():
        most = max(2, SURVEY_DRAWS * effort // max(budget, 512))
        chosen = [choices[i] for i in sorted(rng.permutation(len(choices))[:most])]
        for (name, mdp), values in chosen + own:
            yield Trial(subject, mdp, budget, values, name)


def _mdps(gamma: float, rewards: Range) -> dict[str, MDP]:
    """What defeats a bound: bias, the largest noise, a maximum over many entries, a rare jump."""

    def fork(actions: int, p: float) -> tuple[Array, Array]:
        P = np.zeros((3, actions, 3))
        P[0, :, 1], P[0, :, 2], P[1, :, 1], P[2, :, 2] = p, 1 - p, 1, 1
        return P, np.repeat([[0.5], [1], [0]], actions, axis=1)

    hard, dense = five_state(max(gamma, 0.5)), random_mdp(6, 3, gamma, rng=0)
    models = {
        "one state with the highest reward": ([[[1]]], [[1]]),
        "one state with the lowest reward": ([[[1]]], [[0]]),
        "a coin": (np.full((2, 1, 2), 0.5), [[0], [1]]),
        "a fork with 32 actions": fork(32, 0.5),
        "a fork with a rare branch": fork(2, 0.01),
        "the five-state instance": (hard.P, hard.r),
        "a random MDP": (dense.P, dense.r),
    }
    return {
        name: MDP(P, rewards.low + (rewards.high - rewards.low) * np.asarray(r, float), gamma)
        for name, (P, r) in models.items()
    }


def _violated(trial: Trial, seed: int, violation: Violation) -> Evidence:
    details = (("got", str(violation)), ("on", str(trial)))
    witness = {**_saved(trial), "seed": seed}
    return Evidence(Verdict.REFUTED, str(violation), details, witness, provable=False)


def _saved(trial: Trial) -> dict[str, Any]:
    mdp, (S, A) = trial.mdp, trial.mdp.r.shape
    rows = dict(zip(("starts", "successors", "chances"), mdp.successors(), strict=True))
    model = {name: x.tolist() for name, x in {**rows, "r": mdp.r}.items()}
    given = {"name": trial.name, "budget": trial.budget, "parameters": dict(trial.parameters)}
    return {"states": S, "actions": A, "gamma": mdp.gamma, **model, **given}


def _restored(subject: Subject, saved: Mapping[str, Any]) -> Trial:
    from scipy.sparse import csr_array

    r = np.array(saved["r"], float)
    rows = csr_array((saved["chances"], saved["successors"], saved["starts"]), (r.size, len(r)))
    rows.check_format()
    parameters = {name: saved["parameters"][name] for name in subject.parameters}
    mdp = MDP(rows, r, saved["gamma"])
    return Trial(subject, mdp, int(saved["budget"]), parameters, str(saved["name"]))
