"""Derivations: chains of certified steps and named textbook rules. This is all that one needs."""

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import MeanOf, Norm, Product, Quantity, Samples, Total, ell, it
from vrcheck.derive.chain import derivation
from vrcheck.derive.noise import bernstein, hoeffding, running_average, sample_mean
from vrcheck.derive.tails import chernoff

__all__ = [
    "Bound",
    "MeanOf",
    "Norm",
    "Product",
    "Quantity",
    "Samples",
    "Total",
    "bernstein",
    "chernoff",
    "derivation",
    "ell",
    "hoeffding",
    "it",
    "running_average",
    "sample_mean",
]
