"""Mechanical mutants of the references: one operator, name or number changed in each."""

import ast
import copy

import numpy as np

import vrcheck as vr

SOURCES = {
    vr.operator: ["lambda q, mdp: mdp.r + mdp.gamma * (mdp.P @ q.max(axis=1))"],
    vr.update: [
        "lambda q, mdp, next_state, lam:"
        " q + lam * (mdp.r + mdp.gamma * q.max(axis=1)[next_state] - q)",
        "lambda q, T_hat, lam, anchor, T_anchor:"
        " (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)",
    ],
}
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div}
NAMES = {"q": "anchor", "anchor": "q", "T_anchor": "anchor", "max": "mean"}


def changes(node, names):
    """Nodes that could stand in this one's place."""
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        yield ast.BinOp(node.left, OPERATORS[type(node.op)](), node.right)
        yield node.left if not isinstance(node.op, ast.Mult) else node.right
    elif isinstance(node, ast.Name) and NAMES.get(node.id) in names:
        yield ast.Name(NAMES[node.id], ast.Load())
    elif isinstance(node, ast.Attribute) and node.attr in NAMES:
        yield ast.Attribute(node.value, NAMES[node.attr], ast.Load())
    elif isinstance(node, ast.Constant):
        yield ast.Constant(0)


def mutated(source):
    tree = ast.parse(source, mode="eval")
    names = [argument.arg for argument in tree.body.args.args]
    for position, node in enumerate(ast.walk(tree)):
        for new in changes(node, names):
            mutant = copy.deepcopy(tree)
            old = list(ast.walk(mutant))[position]
            old.__class__, old.__dict__ = type(new), copy.deepcopy(vars(new))
            yield ast.unparse(mutant)


def mutants():
    for kind, sources in SOURCES.items():
        for n, text in enumerate(text for source in sources for text in mutated(source)):
            function = eval(text, {"np": np})
            function.__name__, function.__doc__ = f"{kind.name}_mutant_{n}", text
            yield kind(function)


MUTANTS = list(mutants())
