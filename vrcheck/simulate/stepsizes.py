"""A step-size rule on a whole array of k, since a call for each would outlast a compiled step."""

from contextlib import suppress
from fractions import Fraction
from numbers import Real

import numpy as np

from vrcheck.claims import kinds
from vrcheck.claims.subject import Function, Subject, name_of
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call
from vrcheck.inputs.traced import trace_subject
from vrcheck.mdp.arrays import Array, fractions, is_exact, numbers
from vrcheck.mdp.model import MDP
from vrcheck.trace.evaluate import evaluate
from vrcheck.trace.graph import Node, Untraceable


class StepSizes:
    def __init__(self, rule: Function | float, mdp: MDP) -> None:
        self.rule, self.gamma, self.exact = rule, mdp.gamma, is_exact(mdp.r)
        self.graph: tuple[Node, ...] = ()
        if not (callable(rule) or isinstance(rule, Real)):
            raise InvalidInput("stepsize must be one number, or a function of k and gamma.")
        for name, parameter in rule.declared.items() if isinstance(rule, Subject) else ():
            if name not in kinds.stepsize.inputs and parameter.default is parameter.empty:
                raise InvalidInput(
                    f"{name_of(rule)} needs a value for {name}: pass "
                    f"stepsize=functools.partial({name_of(rule)}, {name}=...)."
                )
        if callable(rule):
            subject = kinds.stepsize(rule)
            with suppress(Untraceable):
                self.graph = () if self.exact else trace_subject(subject).outputs
        self(np.arange(1, 2))  # so that a bad rule fails before the run starts

    def __call__(self, ks: Array) -> Array:
        lams = numbers("stepsize", self._values(ks))
        if lams.shape != ks.shape:
            raise InvalidInput("stepsize must give one number for each k.")
        finite = np.isfinite(np.asarray(lams, float))
        if not finite.all():
            at = finite.argmin()
            raise InvalidInput(f"stepsize is {lams[at]} at k={ks[at]}, not a finite number.")
        return fractions(lams) if self.exact else np.asarray(lams, float)

    def _values(self, ks: Array) -> Array:
        if self.graph:
            return np.broadcast_to(
                evaluate(self.graph, {"k": ks, "gamma": self.gamma})[0], ks.shape
            )
        if not callable(self.rule):
            return np.repeat([self.rule], len(ks))
        each = map(Fraction, ks.tolist()) if self.exact else ks.tolist()
        return [call(self.rule, {"k": k, "gamma": self.gamma}) for k in each]
