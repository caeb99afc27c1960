"""Laws about the code as it runs on floats, which can only be tested."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal

from .tables import KINDS


@law(kinds=KINDS, provable=False, floats=True, effort=0.4)
def pure(code: Any) -> Iterator[Relation]:
    """It leaves its inputs and earlier results alone, and equal inputs give equal results."""
    given = code.arguments()
    before = deepcopy(code.arrays(given))
    first = code(given)
    for name, array in ({} if code.edits_in_place else code.arrays(given)).items():
        yield equal(array.copy(), before[name], f"{name} is as it was before the call")

    kept, afar = deepcopy(first), code.afar()
    for name, other in code.neighbours():
        given = code.arguments()
        yield from code.same(code(given), kept, "equal inputs give equal results")
        edited = deepcopy(other(other.written_over(given)))
        for result, copy in zip(first, kept, strict=True):
            yield equal(result.copy(), copy, "a result is as it was before later calls")
        afar(afar.arguments())  # whatever it remembers of the last call is now of no use
        fresh = other(other.arguments())
        yield from code.same(edited, fresh, f"a change of {name} counts, in the same arrays too")

    new, used = code.unused(), code.unused()
    if new and used:  # what the very first call leaves behind shows in no later pair of calls
        used.afar()(afar.arguments())
        at_first, later = deepcopy(new(new.arguments())), used(used.arguments())
        yield from code.same(later, at_first, "the first call has no bearing on later ones")

    for result in code(code.arguments()):
        if result.flags.writeable:
            result[...] = 1 + abs(result)
    yield from code.same(code(code.arguments()), kept, "editing a result changes no later one")

    irregular = code.irregular()
    by_columns = irregular.arguments(np.asfortranarray)
    plain = irregular(irregular.arguments())
    yield from irregular.close(irregular(by_columns), plain, "memory layout changes only rounding")


@law(kinds=KINDS, provable=False, floats=True, effort=0.9)
def numerics(code: Any) -> Iterator[Relation]:
    """It stays finite and within rounding of its exact value, on integer tables too."""
    result = code.strictly(code.arguments())[0]
    error, limit = code.error(result)
    yield at_most(error, limit, "the float result is within rounding of the exact one")

    if code.edits_in_place:  # an int64 table cannot take a step
        return
    for names, whole in code.wholes():
        on_floats = whole.strictly(whole.arguments())
        on_integers = whole.strictly(whole.arguments(lambda x: x.astype(np.int64), names))
        says = f"int64 in place of floats changes nothing, for {', '.join(names)}"
        yield from whole.close(on_integers, on_floats, says)
