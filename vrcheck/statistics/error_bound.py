"""An algorithm's error exceeds bound(budget, mdp, delta) with probability at most delta.

A few runs on many MDPs, discounts and budgets show where the error comes nearest to the bound.
The test then takes fresh runs there, so the choice costs none of the false-alarm budget.
"""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation, at_most
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.model import MDP
from vrcheck.statistics.budgeted import Trial
from vrcheck.statistics.experiment import Violation, effort_of
from vrcheck.statistics.tail import Tail
from vrcheck.statistics.trials import GIVEN, budgets_of, outside, trials

DELTAS = (0.1, 1e-3, 1e-6)
# Amounts of work, in draws or backups.
STAGE = 250_000  # to survey one budget
CASE = 30_000  # to test one case, if that gives it enough runs
CHEAP = 256  # of a run that can be repeated often


@dataclass(frozen=True)
class ErrorBound(Check):
    subject: Subject

    statistical = True

    def run(self, settings: Settings) -> Evidence:
        surveyed: list[_Survey] = []
        for trial in self.chosen(surveyed, settings):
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
        summary = evidence.summary
        if isinstance(settings.mdp, MDP) and (reason := outside(self.subject, settings.mdp)):
            summary += f"; not on the given MDP, where {reason}"
        details = (*evidence.details, ("surveyed", covered))
        return replace(evidence, summary=summary, details=details)

    def chosen(self, surveyed: list[_Survey], settings: Settings) -> Iterator[Trial]:
        """The trials to survey, each in the light of those before it."""
        allowed = STAGE * effort_of(settings)
        for stage in trials(self.subject, settings):
            yield from _affordable(_likeliest_first(stage, surveyed), surveyed, allowed)
        # A bias shows only once the bound has shrunk below it.
        nearest = max(surveyed, key=lambda each: each.ratios[DELTAS[0]])
        last = nearest.trial.budget == surveyed[-1].trial.budget
        longer = replace(nearest.trial, budget=4 * nearest.trial.budget)
        if (
            last
            and 0.5 < nearest.ratios[DELTAS[0]] < 2
            and longer.budget in budgets_of(self.subject)
        ):
            yield from _affordable([longer], surveyed, allowed)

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
    errors = trial.outcomes(int(rng.integers(2**63)), runs, executor).errors
    beyond_rounding = np.maximum(errors - _rounding(trial), 0)
    return at_most(beyond_rounding, trial.bound(delta), "‖answer − θ*‖ ≤ bound(budget, mdp, delta)")


def _rounding(trial: Trial) -> float:
    """The error that floats can explain: the bound may be 0, and the law is about real numbers."""
    horizon = 1 / (1 - trial.mdp.gamma)
    scale = abs(trial.mdp.r).max() * horizon
    return float(2.0**-50 * scale * (trial.budget + len(trial.mdp.r)) * horizon)


@dataclass(frozen=True)
class _Survey:
    trial: Trial
    ratios: Mapping[float, float]  # the largest error over the bound, for each delta
    noisy: bool
    work: int


def _survey(trial: Trial, seed: int) -> _Survey:
    found = trial.outcomes(seed, _survey_runs(trial))
    worst, bounds = max(found.errors.max() - _rounding(trial), 0), map(trial.bound, DELTAS)
    ratios = [worst / b if b > 0 else math.inf if worst > b else 0 for b in bounds]
    noisy = np.ptp(found.errors) > _rounding(trial)
    return _Survey(trial, dict(zip(DELTAS, ratios, strict=True)), noisy, found.work)


def _survey_runs(trial: Trial) -> int:
    return max(2, min(8, 512 // trial.budget))


def _likeliest_first(stage: list[Trial], surveyed: list[_Survey]) -> list[Trial]:
    """After the given MDP, by how near each came to its bound on the last budget that it had."""

    def setting(trial: Trial) -> tuple[Any, ...]:
        return trial.name, trial.mdp.gamma, *trial.parameters.values()

    ratios = {setting(each.trial): each.ratios[DELTAS[0]] for each in surveyed}
    return sorted(stage, key=lambda x: (x.name != GIVEN, -ratios.get(setting(x), math.inf)))


def _affordable(stage: list[Trial], surveyed: list[_Survey], allowed: int) -> Iterator[Trial]:
    """The trials that fit, by the work for each draw that `surveyed` has shown so far.

    An algorithm that sweeps its draws many times gets fewer trials, and smaller budgets.
    """
    spent = 0.0
    for trial in stage:
        alike = [each for each in surveyed if each.trial.mdp.gamma == trial.mdp.gamma] or surveyed
        rate = max((each.work / each.trial.budget for each in alike), default=1)
        work = rate * trial.budget * _survey_runs(trial)
        if spent + work <= allowed or not surveyed or (not spent and work <= 2 * allowed):
            spent += work
            yield trial


def _cases(surveyed: list[_Survey], delta: float, level: float) -> Iterator[dict[str, Any]]:
    """The likeliest trial to fail, and the likeliest that is cheap enough to run many times."""
    least = 2 * math.ceil(math.log(level / 100, delta))  # enough to reject one that always fails
    ranked = sorted(surveyed, key=lambda each: -each.ratios[delta])
    # Runs that agree and pass say little about failure, however tight the bound.
    likely = [x for x in ranked if x.ratios[delta] > 1 or (x.noisy and x.work * least <= STAGE)]
    cheap = [x for x in ranked if x.work <= CHEAP]
    chosen = likely[:1] + cheap[:1] or [min(ranked, key=lambda each: each.work)]
    for trial, work in {each.trial: each.work for each in chosen}.items():
        yield {"trial": trial, "delta": delta, "runs": max(least, min(CASE // work, 512))}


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
    r = np.array(saved["r"], float)
    rows = csr_array((saved["chances"], saved["successors"], saved["starts"]), (r.size, len(r)))
    rows.check_format()
    parameters = {name: saved["parameters"][name] for name in subject.parameters}
    mdp = MDP(rows, r, saved["gamma"])
    return Trial(subject, mdp, int(saved["budget"]), parameters, str(saved["name"]))
