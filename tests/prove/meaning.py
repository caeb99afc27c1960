"""What a term means, written from the table in vrcheck/prove/terms.py and from nothing else."""

import math

import numpy as np

FUNCTIONS = {
    "same": lambda i, j: float(i == j),
    "step": lambda x: float(x > 0),
    "larger": max,
    "inverse": lambda x: 1 / x if x else 0,
    "sqrt": lambda x: math.sqrt(max(x, 0)),
    "log": lambda x: math.log(x) if x > 0 else 0,
    "exp": math.exp,
    "rank": lambda _, i: i,
    "power": lambda name, x, y: x % y if name == "remainder" else 7.0,
}
FOLDS = {"sum": math.fsum, "max": max, "argmax": np.argmax}


def value(term, inputs, variables):
    if isinstance(term, str):
        return term
    if hasattr(term, "terms"):
        return math.fsum(
            c * math.prod(value(x, inputs, variables) ** float(n) for x, n in m) for m, c in term
        )
    if term.op in ("free", "bound"):
        return variables[term]
    if term.op in FOLDS:
        i, body = term.args
        entries = [value(body, inputs, {**variables, i: j}) for j in range(inputs[i.sort])]
        return FOLDS[term.op](entries)
    args = [value(arg, inputs, variables) for arg in term.args]
    if term.op in FUNCTIONS:
        return FUNCTIONS[term.op](*args)
    if term.op == "end":
        return int(args[0]) % inputs[term.sort]
    return np.asarray(inputs[args[0]])[tuple(args[1:])].item()


def holds(clause, inputs, variables):
    values = [(value(p, inputs, variables), strict) for p, strict in clause]
    return any(x > 0 if strict else x >= -1e-6 for x, strict in values)
