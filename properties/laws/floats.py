"""Laws about the code as it runs on floats, which can only be tested."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Table
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal

from .tables import KINDS


@law(kinds=KINDS, provable=False, floats=True, effort=0.3)
def pure(code: Any, mdp: Any, q2: Table, kernel: Any) -> Iterator[Relation]:
    """It leaves its inputs and earlier results alone, and equal inputs give equal results."""
    given = code.arguments()
    before = deepcopy(code.arrays(given))
    first = code(given)
    for name, array in code.arrays(given).items():
        if not code.edits_in_place:
            yield equal(array.copy(), before[name], f"{name} is as it was before the call")

    kept = deepcopy(first)
    code(code.arguments(q=q2))
    for result, copy in zip(first, kept, strict=True):
        yield equal(result.copy(), copy, "a result is as it was before the next call")
    yield from code.same(code(code.arguments()), kept, "equal inputs give equal results")

    for result in (*first, *code(code.arguments())):
        if result.flags.writeable:
            result[...] = 1 - result
    yield from code.same(code(code.arguments()), kept, "editing a result changes no later one")

    for name, new in ("q", q2), ("mdp.P", (mdp.P + kernel) / 2), ("mdp.r", mdp.r[::-1, ::-1]):
        given = code.arguments()
        if name in code.arrays(given) and not code.edits_in_place:
            code(given)
            yield from after_edit(code, given, name, new)

    irregular = code.irregular()
    by_columns = irregular.arguments(each=np.asfortranarray)
    plain = irregular(irregular.arguments())
    yield from irregular.close(irregular(by_columns), plain, "memory layout changes only rounding")


def after_edit(code: Any, given: dict[str, Any], name: str, new: Any) -> Iterator[Relation]:
    code.arrays(given)[name][...] = new
    edited = deepcopy(code(code.redrawn(given)))
    code(code.arguments())  # whatever it remembers of the last call is now of no use
    fresh = code.arguments()
    code.arrays(fresh)[name][...] = new
    yield from code.same(edited, code(fresh), f"editing {name} in place is like passing a new one")


@law(kinds=KINDS, provable=False, floats=True, effort=0.6)
def numerics(code: Any) -> Iterator[Relation]:
    """It stays finite and within rounding of its exact value, on integer tables too."""
    result = code.strictly(code.arguments())[0]
    yield at_most(*code.error(result), "the float result is within rounding of the exact one")

    whole = code.whole()
    if whole is None:
        return
    on_floats = whole.strictly(whole.arguments())
    on_integers = whole.strictly(whole.arguments(tables=lambda x: x.astype(np.int64)))
    yield from whole.close(on_integers, on_floats, "int64 tables give what float tables do")
