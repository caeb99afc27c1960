"""A counterexample as evidence: the lines that show it, and the data that replays it."""

from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from vrcheck.claims.evidence import Evidence, Verdict
from vrcheck.errors import InvalidInput
from vrcheck.falsify import show
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Problem
from vrcheck.falsify.generate import Generator
from vrcheck.falsify.judge import Trial
from vrcheck.falsify.number import each, meant
from vrcheck.falsify.outcome import Vacuous, Violation
from vrcheck.inputs.domain import DRAW, Domain, key
from vrcheck.mdp.arrays import counted
from vrcheck.trace.graph import KERNEL, TABLE


def refutation(problem: Problem, case: Case, found: Violation, used: Container[str]) -> Evidence:
    S, A = case.shape
    inputs = {name: case[name] for name in (*problem.domain, *sorted(case)) if name in used}
    essential = {*map(key, problem.subject.parameters)} if problem.subject else set()
    if problem.law.floats or found.broken or inputs.keys() & {"q2", "q_above"}:
        essential |= {"q", "q2", "q_above"}
    shown = {
        name: each(meant, x) if np.size(x) <= show.FEW_ENTRIES else x
        for name, x in inputs.items()
        if name in essential or matters(problem, case, name)
    }
    scalar = not any(problem.domain.get(name, DRAW).axes for name in inputs)
    sizes = [] if scalar else [counted(S, "state"), counted(A, "action")]
    on = ", ".join(filter(None, [*sizes, show.named(shown)])) or "any input"
    lines = (*show.lines(found, problem.law.statement, place(found.entry)), ("on", on))
    witness = {
        "states": S,
        "actions": A,
        "entry": list(found.entry),
        "inputs": {name: np.asarray(x).tolist() for name, x in inputs.items()},
    }
    return Evidence(Verdict.REFUTED, "", lines, witness, provable=problem.law.provable)


def place(entry: tuple[int, ...]) -> str:
    return ", ".join(
        f"{word} {i}" for word, i in zip(("state", "action", "successor"), entry, strict=False)
    )


def matters(problem: Problem, case: Case, name: str) -> bool:
    """Whether another value of this input would change by how much the law fails."""

    def gap(case: Case) -> Any:
        with suppress(Vacuous):
            if found := Trial(problem, case).run():
                return found.gap
        return np.nan

    if name not in problem.domain:  # a draw
        return bool(case["S"] > 1)
    if case.entries > 5000:
        return True
    wanted = problem.domain[name]
    generator, usual = Generator(problem.domain, seed=0), gap(case)
    for n in range(4):
        if wanted.axes == KERNEL:
            other = (case[name] + generator.kernel(*case.shape)) / 2
        elif wanted.axes == TABLE:
            other = generator.table(case.shape, 1 + n, wanted, like=None)
        else:
            other = generator.case(case.shape, scale=1 + n)[name]
        if not np.isclose(gap(case.but({name: other})), usual, rtol=1e-6, atol=0):
            return True
    return False


def case_of(values: Mapping[str, Any], domain: Domain) -> Case | None:
    """A whole case with these values, if the domain allows them. Other inputs are filled in."""
    tables = (np.shape(x)[:2] for x in values.values() if np.ndim(x) > 1)
    shape = (values["S"], values["A"]) if "S" in values else next(tables, (1, 1))
    generator = Generator(domain, seed=0)
    typed = {}
    for name in values.keys() - {"S", "A"}:
        if name in domain or (name.startswith("draw") and name[4:].isdigit()):
            wanted = domain.get(name, DRAW)
            x = np.asarray(values[name], float if wanted.dtype == "real" else int)
            typed[name] = x if wanted.axes else x.item()
    case = generator.case(shape, scale=1).but(typed)
    return case if case.fits(domain) else None


def saved_case(witness: Mapping[str, Any], domain: Domain) -> Case | None:
    try:
        S, A, inputs = witness["states"], witness["actions"], witness["inputs"]
        if not (S >= 1 and A >= 1 and S * S * A <= 10**8):
            raise ValueError(f"{S} states and {A} actions")
        return case_of({**inputs, "S": S, "A": A}, domain)
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise InvalidInput(f"the witness is damaged: {error!r}") from error
