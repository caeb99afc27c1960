"""An MDP of symbols."""

from dataclasses import dataclass
from typing import Any

from vrcheck.trace.graph import KERNEL, TABLE, Node, Untraceable, node
from vrcheck.trace.library import arange
from vrcheck.trace.symbol import Symbol, lift, symbol


def kernel(name: str) -> Symbol:
    return Symbol(node("kernel", axes=KERNEL, value=name))


def draw(P: Symbol, name: str) -> Symbol:
    return Symbol(node("draw", P.node, axes=TABLE, dtype="S", value=name))


@dataclass(frozen=True, eq=False)
class SymbolicMDP:
    """Its arrays cannot be edited, since the sampled operators read them too."""

    _P: Node
    _r: Node
    _gamma: Node

    @staticmethod
    def any() -> SymbolicMDP:
        return SymbolicMDP(kernel("P").node, symbol("r", TABLE).node, symbol("gamma").node)

    @property
    def P(self) -> Symbol:
        return Symbol(self._P, self)

    @property
    def r(self) -> Symbol:
        return Symbol(self._r, self)

    @property
    def gamma(self) -> Symbol:
        return Symbol(self._gamma)

    def __eq__(self, other: object) -> bool:
        raise Untraceable("MDPs are compared")

    def expected(self, v: Symbol) -> Symbol:
        return self.P @ v

    def replace(self, *, P: Any = None, r: Any = None, gamma: Any = None) -> SymbolicMDP:
        pairs = (P, self._P), (r, self._r), (gamma, self._gamma)
        for given in (P, r):
            while isinstance(given, Symbol):  # the new MDP shares its memory from now on
                inner, given = given, given.base
                inner.base, inner.keys = (self if given is None else given), None
        made = SymbolicMDP(*(old if new is None else lift(new) for new, old in pairs))
        if (made._P.axes, made._r.axes, made._gamma.axes) != (KERNEL, TABLE, ()):
            raise Untraceable("an MDP has P of shape (S, A, S), r of shape (S, A) and one gamma")
        return made

    def following(self, next_state: Symbol) -> SymbolicMDP:
        one_hot = next_state[:, :, None] == arange(self.r.shape[0])
        return self.replace(P=one_hot.astype("float"))
