"""One law of one subject: search, then proof, then the solver's own counterexamples."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from vrcheck.check.laws import laws_of, place, resolve
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.law import Procedure
from vrcheck.claims.subject import Subject, name_of, parameters_of
from vrcheck.errors import InvalidInput
from vrcheck.falsify.agreement import agrees
from vrcheck.falsify.floats import Problem, pickled
from vrcheck.falsify.judge import EXACT_ENTRIES, judge
from vrcheck.falsify.outcome import Vacuous
from vrcheck.falsify.search import Search
from vrcheck.inputs.domain import STANDARD, key
from vrcheck.inputs.statement import state
from vrcheck.inputs.traced import trace_subject
from vrcheck.inputs.world import MADE
from vrcheck.trace import formula
from vrcheck.trace.graph import Node, Statement, Untraceable
lazy from vrcheck.claims import kinds
lazy from vrcheck.falsify.witness import refutation, saved_case
lazy from vrcheck.prove.checker import accepts
lazy from vrcheck.prove.search import prove
lazy from vrcheck.prove.witness import candidates

ASSUMES = "real arithmetic, and that the code computes this formula"

as_first_met = lru_cache(maxsize=8)(pickled)


def run(holds: Holds, settings: Settings) -> Evidence:
    law = resolve(holds.law, holds.subject)
    if isinstance(law, Procedure) and holds.subject is not None:
        return law.check(holds.subject).run(settings)
    with warnings.catch_warnings(action="ignore"):
        problem, untraced = posed(holds)
        if refusal := unfit_operator(holds.subject, settings.seed):
            return refusal
        search = Search(problem, settings)
        tested = search.run()
        if tested.verdict is not Verdict.TESTED or not law.provable:
            return tested
        try:
            statement = stated(problem, untraced)
        except Untraceable as why:
            return unproved(search.further(), "untraced", str(why))

        certificate = prove(statement)
        if certificate is not None and (evidence := certified(problem, statement, certificate)):
            return replace(evidence, data={**evidence.data, "search": tested.summary})
        if (tested := search.further()).verdict is Verdict.TESTED:
            tested = search.through(search.filled(candidates(statement))) or tested
        return unproved(tested, "unproved", "no proof was found")


def unproved(evidence: Evidence, label: str, why: str) -> Evidence:
    tested = evidence.verdict is Verdict.TESTED
    return replace(evidence, details=((label, why),)) if tested else evidence


def replay(holds: Holds, saved: Mapping[str, Any]) -> Evidence:
    law = resolve(holds.law, holds.subject)
    if isinstance(law, Procedure) and holds.subject is not None:
        return law.check(holds.subject).replay(saved)
    with warnings.catch_warnings(action="ignore"):
        problem, untraced = posed(holds)
        if "inputs" in saved:
            return replay_witness(problem, saved)
        try:
            evidence = certified(problem, stated(problem, untraced), saved)
        except Untraceable as why:
            return Evidence(Verdict.UNKNOWN, f"the certificate is for other code: {why}")
        return evidence or Evidence(Verdict.UNKNOWN, "the certificate does not prove this formula")


def replay_witness(problem: Problem, saved: Mapping[str, Any]) -> Evidence:
    case = saved_case(saved, problem.domain)
    if case is None:
        return Evidence(Verdict.UNKNOWN, "the witness lies outside the law's domain")
    try:
        found = judge(problem, case, EXACT_ENTRIES)
    except Vacuous:
        return Evidence(Verdict.UNKNOWN, "the witness no longer meets the law's hypotheses")
    if found is None:
        return Evidence(Verdict.TESTED, "the witness no longer breaks the law", provable=False)
    return refutation(problem, case, found, saved["inputs"])


def posed(holds: Holds) -> tuple[Problem, Untraceable | None]:
    """The problem, with the subject's trace or the reason why it has none."""
    subject = holds.subject
    problem = Problem(resolve(holds.law, subject), subject)
    validate(problem)
    if subject is None or subject.kind.name == "solver":
        return problem, None
    try:
        traced = replace(problem, trace=trace_subject(subject))
    except Untraceable as why:
        return replace(problem, unused=as_first_met(subject)), why
    assert traced.trace is not None
    if not tied(subject, traced.trace.outputs):
        return problem, Untraceable("the trace disagrees with the code on arrays")
    return traced, None


@lru_cache(maxsize=8)
def tied(subject: Subject, outputs: tuple[Node, ...]) -> bool:
    """The outputs are part of the key, since a notebook may redefine a helper between checks."""
    law = next(law for law in laws_of(subject.kind.name).values() if not law.ranges)
    return agrees(Problem(law, subject, trace_subject(subject)), seed=0)


def validate(problem: Problem) -> None:
    law, subject = problem.law, problem.subject
    own = (*subject.declared, *subject.options) if subject else ()
    choices = dict.fromkeys((*MADE, *problem.domain, *own, *["code"] * law.floats))
    if subject is None:
        del choices["f"]
    where = f"{place(subject)}: " if subject else ""
    for name, parameter in law.signature.items():
        if name not in choices and parameter.default is parameter.empty:
            raise InvalidInput(
                f"{where}the law {law.name} names {name!r}; the choices are {', '.join(choices)}"
            )
    for name, wanted in problem.domain.items():
        if wanted.empty:
            raise InvalidInput(f"{where}the range of {name} leaves it no value for {law.name}")


@lru_cache(maxsize=8)
def unfit_operator(subject: Subject | None, seed: int) -> Evidence | None:
    """Only if `operator=` is affine in P is T the mean of its sampled form."""
    if subject is None or "operator" not in subject.options:
        return None
    function = subject.options["operator"]
    shared = (*parameters_of(function), *kinds.operator.ranged)
    ranges = {name: ends for name, ends in subject.ranges.items() if name in shared}
    operator = kinds.operator(function, ranges=ranges)
    found = Search(posed(Holds("affine_in_P", operator))[0], Settings(seed)).run()
    if found.verdict is not Verdict.REFUTED:
        return None
    return Evidence(
        Verdict.UNKNOWN, f"operator={name_of(function)} breaks affine_in_P", found.details
    )


def stated(problem: Problem, untraced: Untraceable | None) -> Statement:
    if untraced:
        raise untraced
    return state(problem.law, problem.subject)


def certified(problem: Problem, statement: Statement, certificate: Any) -> Evidence | None:
    """The one place where a law becomes `proved`."""
    if not accepts(statement, certificate):
        return None
    subject, domain = problem.subject, problem.domain
    names = [*map(key, subject.parameters)] if subject else []
    names += [n for n in ("gamma", "r", "q", "lam", "k") if domain[n] != STANDARD[n]]
    names += [n for n in problem.law.ranges if n not in STANDARD and n not in problem.law.tables]
    everything = "all k and γ" if subject and subject.kind.name == "stepsize" else "all MDPs"
    summary = ", ".join([everything, *(domain[n].describe(n.rstrip("′")) for n in names)])
    shown = problem.trace.outputs[:1] if problem.trace else statement.goals
    details = (*(("formula", formula.text(x)) for x in shown), ("assumes", ASSUMES))
    data = {"formulas": [formula.latex(x) for x in shown]}
    return Evidence(Verdict.PROVED, summary, details, certificate=certificate, data=data)
