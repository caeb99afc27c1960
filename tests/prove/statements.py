"""Statements for the tests: those of named subjects, and those of random operators."""

import numpy as np

import vrcheck as vr
from vrcheck.check.laws import resolve
from vrcheck.inputs.statement import state
from vrcheck.prove import checker, search
from vrcheck.trace.graph import walk


def statement(subject, law):
    return state(resolve(law, subject), subject)


def proved(stated, work=search.WORK):
    certificate = search.prove(stated, work)
    assert certificate is None or checker.accepts(stated, certificate)
    return certificate is not None


# Each makes a table from two tables x and y, with the model and a draw at hand.
PIECES = [
    "({x} + {y}) / 2",
    "{x} - {y}",
    "0.5 * {x}",
    "mdp.gamma * {x}",
    "(1 - lam) * {x} + lam * {y}",
    "np.maximum({x}, {y})",
    "np.minimum({x}, 1)",
    "abs({x})",
    "{x} * {y}",
    "np.where({x} > {y}, {x}, mdp.r)",
    "np.where(({x} == {y}) | ({y} <= 0), {y}, {x})",
    "np.tanh({x})",
    "np.sqrt(abs({x}))",
    "{x} / (1 + {y} ** 2)",
    "(1 + abs({x})) ** lam",
    "mdp.P @ ({x}).max(axis=1)",
    "mdp.P @ ({x}).min(axis=1)",
    "mdp.P @ ({x}).mean(axis=1)",
    "mdp.P @ np.log(np.exp({x}).sum(axis=1))",
    "mdp.P @ ({x})[np.arange(len(q)), ({y}).argmax(axis=1)]",
    "mdp.P @ ({x})[np.arange(len(q)), ({x}).argmin(axis=1)]",
    "mdp.P @ (({x}) * (np.arange(q.shape[1]) == ({y}).argmax(axis=1)[:, None])).sum(axis=1)",
    "mdp.P @ (np.exp({x}) * {y} / np.exp({x}).sum(axis=1, keepdims=True)).sum(axis=1)",
    "(mdp.P @ ({x})).max(axis=2)",
    "({x}).max(axis=1)[next_state]",
    "({x})[next_state, -1]",
    "mdp.r + ({x}).max(axis=0)",
    "mdp.r + ({x}).mean()",
    "{x} + np.arange(q.shape[1])",
    "T_hat({x})",
    "{x} * ((np.arange(q.shape[1]) - 3) % len(q))",
    "np.where(np.arange(q.shape[1]) % -2 == 0, {x}, {y})",
]


def random_update(seed, depth=2):
    rng = np.random.default_rng(seed)

    def text(depth):
        if depth == 0:
            return rng.choice(["q", "mdp.r"], p=[0.75, 0.25])
        x, y = (f"({text(rng.integers(depth) if n else depth - 1)})" for n in range(2))
        return rng.choice(PIECES).format(x=x, y=y)

    body = text(depth)
    if rng.random() < 0.6:
        body = f"(1 - lam) * q + lam * (mdp.r + mdp.gamma * ({body}))"
    return vr.update(eval(f"lambda q, mdp, lam, next_state, T_hat: {body}", {"np": np}))


def random_inputs(nodes, rng, S, A):
    """Small whole numbers half of the time, so that ties occur."""
    inputs = {"S": S, "A": A}
    for x in walk(nodes):
        shape = [inputs.get(axis, 1) for axis in x.axes]
        if x.op == "kernel":
            inputs[x.value] = rng.dirichlet(np.ones(shape[-1]), shape[:-1])
        elif x.op in ("input", "draw") and x.dtype in ("S", "A"):
            inputs[x.value] = rng.integers(inputs[x.dtype], size=shape)
        elif x.op == "input" and shape:
            whole = rng.random() < 0.5
            inputs[x.value] = rng.integers(-1, 2, shape) if whole else rng.normal(size=shape)
        elif x.op == "input":
            inputs[x.value] = rng.integers(1, 8) / 8
    return inputs
