"""A Hypothesis property on exact numbers, for claims about whole paths, sequences or laws."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import hypothesis
lazy from hypothesis.configuration import set_hypothesis_home_dir
lazy from hypothesis.strategies import SearchStrategy

from vrcheck.claims import pulse
from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.law import Law
from vrcheck.claims.relation import Relation, relations
from vrcheck.errors import InvalidInput
from vrcheck.falsify import show
from vrcheck.falsify.outcome import Vacuous, Violation, violation
from vrcheck.falsify.saved import decode, encode
from vrcheck.mdp.arrays import counted
lazy from vrcheck.falsify.number import each, ends

THOROUGH = 10  # times the cases


class Refuted(Exception):
    """Carries the arguments and their violation out of Hypothesis."""


@dataclass(frozen=True, eq=False)
class Property(Check):
    """Sides are compared as they are, so a property gives exact numbers or allows for rounding."""

    function: Callable[..., Any]
    strategies: Mapping[str, SearchStrategy[Any]]
    examples: Sequence[Mapping[str, Any]] = ()
    cases: int = 40

    def run(self, settings: Settings) -> Evidence:
        examples = self.examples or ([] if self.strategies else [{}])
        held = 0

        def test(**arguments: Any) -> None:
            nonlocal held
            if found := self.violation(arguments):
                raise Refuted(arguments, found)
            held += 1

        try:
            for example in examples:
                test(**example)
            if self.strategies:
                self.search(test, settings)
        except Refuted as refuted:
            return self.refutation(*refuted.args)
        return Evidence(Verdict.TESTED, counted(held, "case"), provable=False)

    def search(self, test: Callable[..., None], settings: Settings) -> None:
        def run(**arguments: Any) -> None:
            try:
                test(**arguments)
            except Vacuous:
                hypothesis.reject()

        options = hypothesis.settings(
            max_examples=self.cases * (THOROUGH if settings.profile == "thorough" else 1),
            deadline=None,
            database=None,
            derandomize=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            verbosity=hypothesis.Verbosity.quiet,
        )
        with tempfile.TemporaryDirectory() as home:  # or it leaves .hypothesis/ behind
            set_hypothesis_home_dir(home)
            try:
                hypothesis.seed(settings.seed)(options(hypothesis.given(**self.strategies)(run)))()
            finally:
                set_hypothesis_home_dir(None)

    def violation(self, arguments: Mapping[str, Any]) -> Violation | None:
        stated = pulse.watched(lambda: relations(self.function(**arguments)))()
        return next(filter(None, (violation(surely(x), exact=True) for x in stated)), None)

    def refutation(self, arguments: Mapping[str, Any], found: Violation) -> Evidence:
        place = f"entry {list(found.entry)}" if found.entry else ""
        lines = [*show.lines(found, Law(self.function).statement, place)]
        lines += [("on", show.named(arguments))] * bool(arguments)
        witness: dict[str, Any] = {"arguments": {name: encode(x) for name, x in arguments.items()}}
        for x in arguments.values():
            if hasattr(x, "P"):
                witness["states"], witness["actions"] = x.r.shape[-2:]
        return Evidence(Verdict.REFUTED, "", tuple(lines), witness)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        try:
            arguments = {name: decode(x) for name, x in saved["arguments"].items()}
            found = self.violation(arguments)
        except Vacuous:
            return Evidence(Verdict.UNKNOWN, "the witness no longer meets the hypotheses")
        except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise InvalidInput(f"the witness is damaged: {error!r}") from error
        if found:
            return self.refutation(arguments, found)
        return Evidence(Verdict.TESTED, "the witness no longer breaks the claim", provable=False)


def surely(relation: Relation) -> Relation:
    """Of a side that is one of mpmath's intervals, take the end that favours the relation."""
    if not any(
        hasattr(x, "_mpi_")
        for side in (relation.left, relation.right)
        for x in np.ravel(np.asarray(side, object))
    ):
        return relation
    (low, high), (least, most) = (
        (each(lambda x: ends(x)[0], side), each(lambda x: ends(x)[1], side))
        for side in (relation.left, relation.right)
    )
    if relation.sign != "=":
        return Relation(relation.sign, low, most, relation.says)
    nearest = np.minimum(np.maximum(low, least), high)
    return Relation("=", nearest, np.minimum(np.maximum(nearest, least), most), relation.says)


def forall(
    *, examples: Sequence[Mapping[str, Any]] = (), cases: int = 40, **strategies: Any
) -> Callable[[Callable[..., Any]], Property]:
    """Make a check of a function that returns relations. `examples` are tried first."""
    return lambda function: Property(function, strategies, examples, cases)
