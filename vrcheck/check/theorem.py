"""A variant's own theorem: the catalogue's derivation, with its premises proved of the variant.

An update with an anchor gets Theorem 1, and one without gets Theorem 3. Both are about the fixed
point of the variant's own backup.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.printing import text
from vrcheck.check.entries import catalogue
from vrcheck.check.theorem_trials import Bench, Estimate, Trial, has_anchor
from vrcheck.claims import kinds
from vrcheck.claims.claim import Check, Claim, Holds
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.law import Law
from vrcheck.claims.subject import Subject, parameters_of
from vrcheck.derive import backups
from vrcheck.derive.chain import Chain, Derivation
from vrcheck.derive.ledger import Broken
from vrcheck.inputs.domain import key, subject_domain

# For each law that a derivation rests on: its name as a hypothesis, and the law that shows it.
ANCHORED = {
    backups.contraction: ("contraction", backups.contraction),
    backups.noiseless_zero: ("noiseless", backups.noiseless_zero),
}
PLAIN = {
    backups.contraction: ("contraction", backups.own_contraction),
    backups.noiseless: ("noiseless", backups.own_noiseless),
}
STEP = "The step is (1 − λ)q + λ(T̂(q) − T̂(anchor) + T_anchor), with one draw in both backups"


@dataclass(frozen=True)
class Inherited(Check):
    """The derivation of `original`, resting on other premises."""

    original: Bound
    stated: Bound
    covered: tuple[Law, ...]
    premises: tuple[str, ...]

    def run(self, settings: Settings) -> Evidence:
        return self._transferred(self._chain.outcome)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        return self._transferred(self._chain.replayed(saved))

    @property
    def _chain(self) -> Chain:
        checks = (check for entry in catalogue() for check in entry.claim.checks)
        return next(c for c in checks if isinstance(c, Chain) and c.bound is self.original)

    def _transferred(self, outcome: Derivation | Broken) -> Evidence:
        evidence = self._chain.evidence(outcome, self.stated)
        if isinstance(outcome, Broken):
            return evidence
        if missing := [id for id, p in outcome.premises.items() if p.law not in self.covered]:
            return Evidence(Verdict.UNKNOWN, f"{self.original.id} also needs {', '.join(missing)}")
        summary = f"follows the derivation of {self.original.id}"
        return replace(evidence, summary=summary, premises=self.premises)


def claims_of(subject: Subject) -> list[Claim]:
    """The theorem, its hypotheses and its test; nothing unless the subject is an update."""
    if subject.kind.name != "update":
        return []
    subject, id = _everywhere(subject), f"{subject.name}.theorem"
    original, needs = (vrql.THM1, ANCHORED) if has_anchor(subject) else (vrql.THM3, PLAIN)

    hypotheses = [Claim(f"{id}.{name}", [check], says) for name, check, says in _shape(subject)]
    hypotheses += [
        Claim(f"{id}.{name}", [Holds(law, subject)], law.statement) for name, law in needs.values()
    ]
    stated = _stated(id, original, subject)
    inherited = Inherited(original, stated, tuple(needs), tuple(each.id for each in hypotheses))
    tried = Claim(f"{id}.simulation", [Trial(subject, id)], "Simulated runs keep to the theorem")
    feasible = not has_anchor(subject) or Bench(subject).affordable > 0
    return [stated.claim(inherited), *hypotheses, *[tried] * feasible]


def _shape(subject: Subject) -> list[tuple[str, Check | Holds, str]]:
    """That the update is the process which the derivation defines."""
    shape: list[tuple[str, Check | Holds, str]]
    if not has_anchor(subject):
        shape = [("step", Holds(backups.own_step, subject), backups.own_step.statement)]
    else:
        shape = [("step", Holds("matches_reference", subject), STEP)]
        if function := subject.options.get("operator"):
            own = (*parameters_of(function), *kinds.operator.ranged)
            ranges = {name: ends for name, ends in subject.ranges.items() if name in own}
            # The update's default for a parameter overrides the operator's own.
            kept = {name: x for name, x in subject.defaults.items() if name in own}
            affine = Holds("affine_in_P", kinds.operator(partial(function, **kept), ranges=ranges))
            shape.append(("affine_in_P", affine, "T and T_anchor are means of the sampled backup"))
    if subject.options.get("output", "q") != "q":
        shape.append(("output", Estimate(subject), "The estimate is q"))
    return shape


def _everywhere(subject: Subject) -> Subject:
    """A run may meet any table, step size and k, so a range on those would prove too little."""
    ranges = {name: ends for name, ends in subject.ranges.items() if name not in ("q", "lam", "k")}
    options = dict(subject.options)
    if isinstance(options.get("operator"), Subject):
        options["operator"] = options["operator"].function
    return replace(subject, ranges=ranges, options=options)


def _stated(id: str, original: Bound, subject: Subject) -> Bound:
    """The theorem for this subject, with numbers for its constants."""
    domain = subject_domain(subject)
    ranged = [domain[name].describe(name) for name in ("gamma", "r") if name in subject.ranges]
    ranged += [domain[key(name)].describe(name) for name in subject.parameters]
    hypotheses = [each.xreplace(original.constants) for each in original.hypotheses]
    run = "for k steps"
    if original is vrql.THM1:
        meanings = {v.N_m(v.m, v.c2, v.L): v.N_m.definition.means}
        meanings |= {each: each.definition.means for each in (v.L, v.b0)}
        said = (f"{text(a)} = {text(b.xreplace(original.constants))}" for a, b in meanings.items())
        run = f"from 0 for M epochs of K steps, with {', '.join(said)},"
    return replace(
        original,
        id=id,
        quantity=original.quantity.xreplace(original.constants),
        hypotheses=[each for each in hypotheses if each is not sympy.true],
        constants={},
        about=(
            f"On every MDP{''.join(f', {each}' for each in ranged)}, run {subject.name} {run} and "
            f"let θ* be the fixed point of its own mean backup"
        ),
        source=f"after {original.source}",
    )
