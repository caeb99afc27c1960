"""Proofs, counterexamples and statistical tests for tabular reinforcement learning.

Names load on first use, because every pytest run on the machine imports this package.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vrcheck.algorithms.operators import bellman as bellman
    from vrcheck.claims.law import law as law
    from vrcheck.claims.relation import at_most as at_most
    from vrcheck.claims.relation import equal as equal

_HOMES = {
    "InvalidInput": "errors",
    "at_most": "claims.relation",
    "bellman": "algorithms.operators",
    "below": "claims.relation",
    "equal": "claims.relation",
    "law": "claims.law",
    "sup_norm": "algorithms.operators",
    "algorithm": "claims.kinds",
    "bonus": "claims.kinds",
    "operator": "claims.kinds",
    "solver": "claims.kinds",
    "stepsize": "claims.kinds",
    "transition": "claims.kinds",
    "update": "claims.kinds",
}
__all__ = sorted(_HOMES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'vrcheck' has no attribute {name!r}")
        return getattr(import_module(f"vrcheck.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the packages `check` and `simulate` must not hide the functions of those names.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
