"""NumPy archives. They are read as data: nothing is unpickled."""

import math
import re
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import MAX_DENSE, Array, flags, numbers, require_dense_fits
from vrcheck.mdp.assemble import Goal, Model, assemble, assemble_steps
from vrcheck.mdp.model import Names, names
from vrcheck.mdp.outcomes import COLUMNS, Outcomes, from_outcomes

OPTIONAL = ("terminated", "available", "gamma", "horizon", "start", "states", "actions")
KNOWN = {"P", "r", *COLUMNS, *OPTIONAL}
# Ignoring one of these would leave a valid MDP with the wrong values.
MISNAMED = {
    "terminated": re.compile("termina|done|ended", re.IGNORECASE),
    "available": re.compile("avail|mask|legal|valid|feasible|allowed", re.IGNORECASE),
}
DAMAGED = (zipfile.BadZipFile, zlib.error, TokenError, EOFError, RuntimeError, ValueError)


def read_npz(path: Path, gamma: Any, horizon: int | None, start: Any, mean_rewards: bool) -> Model:
    """The caller's gamma, horizon and start take the place of the archive's."""
    found, notes = _arrays(path)
    if gamma is None and horizon is None:
        gamma, horizon = _scalar(found, "gamma"), _scalar(found, "horizon")
        if horizon is None and np.ndim(found.get("P", 0)) == 4:
            horizon = len(found["P"])
    if start is None:
        start = found["start"].tolist() if "start" in found else 0
    mdp = _model(found, Goal(gamma, horizon, start, mean_rewards))
    mdp.notes += notes
    return mdp


def _model(found: dict[str, Array], goal: Goal) -> Model:
    if set(COLUMNS) <= set(found):
        if "available" in found:
            raise InvalidInput("Columns take no available: leave out a missing action's outcomes.")
        outcomes = Outcomes.of_columns(*(found.pop(x, None) for x in (*COLUMNS, "terminated")))
    else:
        P, r = (numbers(name, found[name], fresh=False) for name in "Pr")
        if P.ndim not in (3, 4) or P.shape[-3] != P.shape[-1] or not P.size:
            raise InvalidInput(
                f"P must have shape (S, A, S) or (H, S, A, S), not {P.shape}. "
                "For the order (A, S, S) use from_mdptoolbox."
            )
        S, A = P.shape[-3:-1]
        labels = _names(found, S, A)
        if "available" in found:  # a row of zeros is a missing action
            P = np.where(
                _by_outcome("available", flags("available", found["available"]), P.shape[-3:]), P, 0
            )
        if goal.horizon is not None and (P.ndim == 4 or r.ndim == 3) and "terminated" not in found:
            return assemble_steps(P, r, goal, *labels)
        if P.ndim == 4:
            raise InvalidInput("A P with a step axis takes a horizon, and no gamma or terminated.")
        if r.ndim != 3 and "terminated" not in found:
            return assemble(P, r, goal, *labels)
        ended = flags("terminated", found.get("terminated", np.zeros((S, A))))
        parts = (P, _by_outcome("r", r, P.shape), _by_outcome("terminated", ended, P.shape))
        outcomes = Outcomes.of_rows(*(x.reshape(S * A, S) for x in parts))
    outcomes.states, outcomes.actions = _names(found, outcomes.S, outcomes.A)
    return from_outcomes(outcomes, goal)


def _by_outcome(name: str, x: Array, shape: tuple[int, ...]) -> Array:
    if x.shape not in (shape, shape[:2]):
        raise InvalidInput(f"{name} must have shape {shape[:2]} or {shape}, not {x.shape}.")
    return np.broadcast_to(x.reshape(*shape[:2], -1), shape)


def _names(found: dict[str, Array], S: int, A: int) -> tuple[Names, Names]:
    def listed(key: str, count: int) -> Names:
        if key not in found:
            return None
        given = found[key].ravel()
        texts = np.char.decode(given, "utf-8", "replace") if given.dtype.kind == "S" else given
        return names(key, texts.tolist(), count)

    return listed("states", S), listed("actions", A)


def _scalar(found: dict[str, Array], name: str) -> Any:
    if name not in found:
        return None
    x = numbers(name, found[name]).ravel()
    if x.size != 1:
        raise InvalidInput(f"{name} must be one number, not {x.size}.")
    return int(x[0]) if float(x[0]).is_integer() else x[0]


def _arrays(path: Path) -> tuple[dict[str, Array], tuple[str, ...]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            if not ({"P", "r"} <= set(members) or set(COLUMNS) <= set(members)):
                raise InvalidInput(
                    f"The archive must hold P and r, or {', '.join(COLUMNS)}. "
                    f"It holds {', '.join(members) or 'nothing'}."
                )
            found = {key: _array(archive, name) for key, name in members.items() if key in KNOWN}
    except InvalidInput:
        raise
    except DAMAGED as error:
        raise InvalidInput(f"It is damaged, or not an .npz archive: {error}") from None
    others = [key for key in members if key not in KNOWN]
    for name, pattern in MISNAMED.items():
        if name not in found and (other := next(filter(pattern.search, others), None)):
            raise InvalidInput(f"If the array {other} means {name}, rename it; if not, remove it.")
    return found, (f"Ignored the arrays {', '.join(others)}.",) if others else ()


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """One member, whose header is judged before anything is inflated."""
    npy = np.lib.format
    with archive.open(name) as member:
        long = npy.read_magic(member) > (1, 0)
        shape, _, dtype = (npy.read_array_header_2_0 if long else npy.read_array_header_1_0)(member)
        if dtype.hasobject:
            raise InvalidInput(
                f"{name} holds Python objects, which are never unpickled. Save plain arrays."
            )
        require_dense_fits(name, shape)
        if math.prod(shape) * dtype.itemsize > min(8 * MAX_DENSE, archive.getinfo(name).file_size):
            raise InvalidInput(f"{name} is cut short, or is larger than {8 * MAX_DENSE:,} bytes.")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
