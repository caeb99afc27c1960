"""A derivation as a check: run its function, and see that it arrives at the stated bound."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Condition, Expr, Folded, Quantity, quantities
from vrcheck.bounds.printing import text
from vrcheck.claims.claim import Check, Claim
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.derive.arithmetic import Certificates
from vrcheck.derive.citing import instantiate
from vrcheck.derive.glossary import glossary
from vrcheck.derive.instances import instance_of
from vrcheck.derive.ledger import COUNT, Broken, Fact
from vrcheck.derive.premises import Premise
from vrcheck.derive.proof import Proof, require_meaning
from vrcheck.derive.tails import add_up
from vrcheck.derive.terms import replaced, stage


@dataclass
class Replay:
    """Saved certificates, and the cited derivations that have gone through on them."""

    saved: Mapping[str, Any]
    outcomes: dict[Chain, Derivation | Broken] = field(default_factory=dict)

    def outcome(self, chain: Chain) -> Derivation | Broken:
        if chain not in self.outcomes:
            self.outcomes[chain] = chain.follow(self)
        return self.outcomes[chain]


class Derivation(Proof):
    """A proof that may cite others. Each is checked first, so an id cannot stand for a wish."""

    def __init__(self, bound: Bound, replay: Replay | None = None) -> None:
        super().__init__(bound, Certificates(replay.saved if replay else None))
        self.replay = replay
        self.cited: dict[str, None] = {}
        self.premises: dict[str, Premise] = {}  # the laws that it rests on, at any remove

    def cite(
        self, claim: Claim, values: Mapping[Quantity, Expr] | None = None, *using: Fact | Condition
    ) -> Fact:
        """Another derivation's bound, or a premise, at these values of its quantities."""
        source = claim.checks[0] if isinstance(claim, Claim) and claim.checks else None
        if not isinstance(source, Chain | Premise):
            raise Broken("a citation", "only what @derivation or premise() made can be cited")
        if isinstance(source, Premise):
            self._prove(source)
        else:
            self._rest_on(source)
        self.cited[claim.id] = None
        return instantiate(self, source.bound, values or {}, using)

    def _prove(self, premise: Premise) -> None:
        id = premise.bound.id
        certificate = self.replay.saved.get(id) if self.replay else premise.certificate
        if self.premises.get(id) is not premise and not premise.follows_from(certificate):
            raise Broken(f"the use of {id}", "that has no proof")
        self.premises[id] = premise
        self.certificates.used[id] = certificate

    def _rest_on(self, chain: Chain) -> None:
        other = self.replay.outcome(chain) if self.replay else chain.outcome
        if isinstance(other, Broken):
            raise Broken(f"the use of {chain.bound.id}", f"that fails {other}")
        self.certificates.used |= other.certificates.used
        self.ledger.rules |= other.ledger.rules
        self.premises |= other.premises


@dataclass(frozen=True, eq=False)
class Chain(Check):
    bound: Bound
    function: Callable[[Derivation], Fact]
    example: Mapping[str, Any] = field(default_factory=dict)  # helps to meet the hypotheses

    def run(self, settings: Settings) -> Evidence:
        return self.evidence(self.outcome)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        """All that it cites is checked again too, so nothing is left as a premise."""
        return replace(self.evidence(self.replayed(saved)), premises=())

    def replayed(self, saved: Mapping[str, Any]) -> Derivation | Broken:
        steps = saved.get("steps")
        return self.follow(Replay(steps if isinstance(steps, Mapping) else {}))

    @cached_property
    def outcome(self) -> Derivation | Broken:
        return self.follow(None)

    def follow(self, replay: Replay | None) -> Derivation | Broken:
        d = Derivation(self.bound, replay)
        try:
            self._check_hypotheses(d)
            with d.ledger.supposing(self.bound.hypotheses):
                self._count_terms(d)
                self._conclude(d, self.function(d))
            if d.premises:
                self._require_instance(bellman=True)
        except Broken as broken:
            return broken
        return d

    def _check_hypotheses(self, d: Derivation) -> None:
        bound, name = self.bound, "the hypotheses"
        require_meaning(name, bound.relation, bound.failure, *bound.hypotheses)
        if stage(bound.failure, *bound.hypotheses):
            raise Broken(name, "they and the failure probability must not be random")
        for one, other in pairwise(bound.everything):
            if one.name == other.name:
                raise Broken(name, f"two different quantities are named {one.name}")
        self._require_instance(bellman=False)
        with d.ledger.supposing():
            for each in bound.hypotheses:
                if bound.constants and set(quantities(each)) <= bound.constants.keys():
                    d.side(f"the stated constants: {text(each)}", replaced(each, bound.constants))

    def _require_instance(self, bellman: bool) -> None:
        if instance_of(self.bound, self.example, bellman) is None:
            why = "no values were found that meet them all; if some do, give example="
            raise Broken("the hypotheses", why)

    def _count_terms(self, d: Derivation) -> None:
        """The normal form takes a sum of n ones to be n, so n must count."""
        bound = self.bound
        stated = [bound.relation, bound.failure, *bound.hypotheses]
        stated += [each.definition.means for each in bound.everything if not each.definition.of]
        folded = sympy.Tuple(*(each for each in stated if each is not None)).atoms(Folded)
        for each in sorted(folded, key=sympy.default_sort_key):
            d.fits("the number of terms", COUNT, each.args[1])

    def _conclude(self, d: Derivation, last: Fact) -> None:
        bound, name = self.bound, "the conclusion"
        if not isinstance(last, Fact):
            raise Broken(name, "the function must return its last fact")
        conclusion = d.side(name, bound.relation, last)
        if d.ledger.steps[-1:] and d.ledger.steps[-1]["text"] != text(bound.relation):
            d.ledger.write(name, bound.relation, "arithmetic")
        about = (term for event in conclusion.events for term in event.about)
        if bound.jointly in quantities(*about, deep=True):
            raise Broken(name, f"its events differ with {text(bound.jointly)}")
        add_up(d, "the failure probability", conclusion, bound.failure)

    def evidence(self, d: Derivation | Broken, stated: Bound | None = None) -> Evidence:
        """`stated` is the bound as it is to be shown, if that is a special case of this one."""
        stated = stated or self.bound
        used = [] if isinstance(d, Broken) else d.ledger.relations
        data: dict[str, Any] = {"latex": stated.latex, "assumptions": glossary(stated, used)}
        if isinstance(d, Broken):
            details = ("step", d.step), ("because", d.why)
            return Evidence(Verdict.UNKNOWN, f"the derivation fails {d}", details, data=data)
        rules = list(d.ledger.rules)
        steps = f"{len(d.ledger.steps)} checked step" + "s" * (len(d.ledger.steps) != 1)
        return Evidence(
            Verdict.DERIVED if rules else Verdict.PROVED,
            steps + f", by {', '.join(rules)}" * bool(rules),
            certificate={"steps": d.certificates.used},
            premises=tuple(d.cited),
            data=data | {"rules": rules, "steps": d.ledger.steps},
        )


def derivation(
    bound: Bound, *, also: Sequence[Claim] = (), example: Mapping[str, Any] | None = None
) -> Callable[[Callable[[Derivation], Fact]], Claim]:
    """Make a claim of a function that argues step by step to the bound, and returns its last fact.

    `also` names further parts of the same statement, which the claim then needs too.
    """
    parts = [check for claim in also for check in claim.checks]
    return lambda function: bound.claim(Chain(bound, function, example or {}), *parts)
