"""The random streams. What a replication draws depends on the seed and on its own number alone.

Each draw that a step makes has its own SFC64 generator in each replication, which gives one 64-bit
word to each entry of the table, row by row. The generators start from consecutive blocks of one
Philox stream: any replication's can be had directly, and thousands in a single call.
"""

from numbers import Integral
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array

STEPS, RECENTERING = 0, 1


def seed_of(rng: Any) -> int:
    """The whole number that names a run. A generator is advanced, and None asks the system."""
    if isinstance(rng, Integral) and int(rng) >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except TypeError, ValueError:
        raise InvalidInput(
            f"rng must be a whole number ≥ 0, a NumPy Generator or None, not {rng!r}."
        ) from None


def states(seed: int, draw: int, replications: range) -> Array:
    """The four words that each replication's generator starts from."""
    blocks = np.random.Philox(np.random.SeedSequence(seed, spawn_key=(STEPS, draw)))
    return blocks.advance(replications.start).random_raw((len(replications), 4))


def generator(state: Array) -> np.random.SFC64:
    bits = np.random.SFC64(0)
    bits.state = {**bits.state, "state": {"state": state}}
    return bits


def recentering(seed: int, epoch: int, group: int) -> np.random.Generator:
    """The generator that recentres one group of replications in one epoch."""
    sequence = np.random.SeedSequence(seed, spawn_key=(RECENTERING, epoch, group))
    return np.random.Generator(np.random.SFC64(sequence))
