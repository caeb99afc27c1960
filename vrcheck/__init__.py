"""Proofs, counterexamples and statistical tests for tabular reinforcement learning.

The public names are listed in __init__.pyi. They load on first use, because every pytest run on
the machine imports this package.
"""

import sys
from types import ModuleType

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing the packages `check`, `report` and `simulate` must not hide the functions."""
        if not (name in ("check", "report", "simulate") and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
