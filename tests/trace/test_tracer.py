"""The trace is what the code computes, at every shape, and only pure code has one."""

import functools
import math
import random
import time
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
from scipy.special import logsumexp, softmax

import vrcheck as vr
from vrcheck.inputs.traced import trace_subject
from vrcheck.trace.evaluate import evaluate
from vrcheck.trace.exact import Undefined, real_value
from vrcheck.trace.graph import Untraceable
from vrcheck.trace.rounding import rounded

SHAPES = [(1, 1), (1, 3), (3, 1), (3, 3), (4, 2)]
HALF = 0.5


def scaled(x, by=2.0):
    return by * x


def policy_matrix(q, mdp):
    pi = np.zeros_like(q)
    pi[np.arange(len(q)), q.argmax(axis=1)] = 0.9
    pi += 0.1 / q.shape[1]
    return pi * q


def masked(q, mdp):
    out = q.copy()
    out[out < 0] = 0
    out[:, 0] = q.max(axis=1)
    out[-1] = q[0]
    return out


def aliased(q, mdp):
    first = second = q + 1
    first *= 2
    return second


def filled(q, mdp):
    out = np.empty(q.shape)
    out[:] = mdp.r
    np.put_along_axis(out, q.argmin(axis=1, keepdims=True), 1.0, axis=1)
    return out


def edits_through_a_view(q, mdp):
    column = q[:, 0]
    column += 1
    del column
    q[0][-1] *= 3
    return q


def stacked_then_edited(q, mdp):
    items = [q, mdp.r]
    stack = np.array(items)
    q -= 1
    items.append(q)
    return stack.sum(axis=0)


def annotated(q, mdp):
    def soft(x: np.ndarray) -> np.ndarray:
        return np.tanh(x)

    return soft(q)


COVERED = [
    stacked_then_edited,
    edits_through_a_view,
    lambda q, mdp: np.einsum("sas->sa", mdp.P) + np.diagonal(mdp.P, axis1=0, axis2=2).T,
    lambda q, mdp: np.einsum("...t,t->...", mdp.P, q[:, 0]) + np.einsum("...,...", q, q[0]),
    lambda q, mdp: np.inner(mdp.P, q[:, 0]) + np.outer(q[:, 0] > 0, q[0] > 0) + np.fmin(q, 0),
    lambda q, mdp: q * np.vdot(q, mdp.r),
    lambda q, mdp: np.moveaxis(mdp.P, 0, -1).max(1).T + np.tile(q[0], (len(q), 1)) + np.cosh(q),
    lambda q, mdp: np.maximum.reduce([q, -q]) + np.logaddexp.reduce(q) + q.max(0, initial=0.5),
    lambda q, mdp: q + np.average(q, 0, np.arange(1, len(q) + 1)) + np.isclose(q, q[0], atol=0.5),
    lambda q, mdp: np.average([q, mdp.r], 0, [1, 3]) + np.subtract(q > 0, q > 1, dtype=float),
    lambda q, mdp: q * np.linalg.norm(q[0], np.inf) + np.linalg.norm(q, axis=0) + np.exp2(q),
    policy_matrix,
    masked,
    aliased,
    filled,
    lambda q, mdp: (q**2 - 2**q + abs(q) ** 0.5) / (1 + np.exp(-q)) - np.sqrt(1 + q * q),
    lambda q, mdp: np.where((q > 0) & ~(mdp.r >= q) | (q == 1), np.log(abs(q) + 1), np.sign(q)),
    lambda q, mdp: np.clip(q, -HALF, None) + q.clip(max=0.25) + np.minimum(q, np.tanh(mdp.r)),
    lambda q, mdp: q - q.max() + q.min(axis=0) + q.sum((0, 1)) * np.ptp(q, axis=1, keepdims=True),
    lambda q, mdp: q.std(axis=1, keepdims=True) + np.var(q, axis=0) + (q > 0).mean() + q.size,
    lambda q, mdp: q * (q > 0).any(axis=1, keepdims=True) + 1.0 * (q > 0).all(axis=0),
    lambda q, mdp: (mdp.P @ q).max(axis=2) + (q[:, 0] @ mdp.P.transpose(1, 0, 2)).T,
    lambda q, mdp: np.einsum("sat,tb,sb->sa", mdp.P, q, q) + np.einsum("sa", q).T,
    lambda q, mdp: np.tensordot(mdp.P, q[:, -1], axes=([2], [0])) + mdp.P.dot(q[:, 0]),
    lambda q, mdp: mdp.P[np.arange(len(q)), :, np.arange(len(q))] + mdp.P[..., 0] + mdp.P[0, :, -1],
    lambda q, mdp: mdp.P[:, np.arange(q.shape[1]), q.argmax(axis=0)] + q[mdp.P.argmax(2), 0],
    lambda q, mdp: q[mdp.P.argmax(axis=2)].min(axis=-1) + q[None, :, q.argmax(1)[0], None][0],
    lambda q, mdp: np.take_along_axis(q, np.argmin(mdp.r, axis=1)[:, None], 1) + 0 * q,
    lambda q, mdp: np.eye(q.shape[1])[q.argmax(1)] + np.arange(q.shape[1]) + np.ones(q.shape),
    lambda q, mdp: q - logsumexp(q, axis=1, keepdims=True) + scipy.special.softmax(q, axis=1),
    lambda q, mdp: softmax(q) + logsumexp(q, axis=1, b=1 / q.shape[1])[:, np.newaxis],
    lambda q, mdp: np.max([q, mdp.r], axis=0) + np.stack([q, -2 * q], axis=-1).mean(axis=-1),
    lambda q, mdp: np.logaddexp(q, 1) * math.sqrt(2) * max(mdp.gamma, 0.3) / float(len(q)),
    lambda q, mdp: (mdp.r.ravel() + 2 * mdp.P.reshape(-1, len(q)) @ q[:, 0]).reshape(q.shape),
    lambda q, mdp: np.expand_dims(sum(q.T), 1) + q.max(1).reshape(-1, 1) + q[:, None].squeeze(1),
    lambda q, mdp: sum(scaled(q, by=n) for n in range(3)) + THRICE(q) + vr.bellman(q, mdp),
    lambda q, mdp, mode="max", by=0.5: by * q if mode == "max" and by > 0 else -q,
    lambda q, mdp: q * ((np.arange(q.shape[1]) - 5) % len(q)) + np.mod(len(q), -3) + 7 % len(q),
    lambda q, mdp: sum(tuple(q / n for n in (1, 2))),
    annotated,
]
THRICE = functools.partial(scaled, by=3)


def inputs(S, A):
    rng = np.random.default_rng(10 * S + A)
    q, r = rng.normal(size=(2, S, A))
    return {"S": S, "A": A, "q": q, "r": r, "P": rng.dirichlet(np.ones(S), (S, A)), "gamma": 0.7}


def graph(function):
    return trace_subject(vr.operator(function)).outputs[0]


@pytest.mark.parametrize("function", COVERED)
def test_three_evaluations_of_the_trace_equal_the_code(function):
    for shape in SHAPES:
        x = inputs(*shape)
        expected = function(x["q"].copy(), vr.MDP(x["P"], x["r"], x["gamma"]))
        floats, (real, _) = rounded(graph(function), x), real_value(graph(function), x, scale=1)
        assert floats.value.shape == shape
        np.testing.assert_allclose(floats.value, expected, rtol=1e-12, atol=1e-13)
        distance = abs(np.vectorize(Fraction, otypes=[object])(floats.value) - real)
        assert (distance <= floats.error + 1e-40).all()
        assert floats.error.max() < 1e-6


def catches(q, mdp):
    try:
        return q if q.max() > 0 else -q
    except TypeError:
        return q


def counts(q, mdp):
    global HALF
    HALF += 1
    return q


def remembers():
    calls = 0

    def operator(q, mdp):
        nonlocal calls
        calls += 1
        return q

    return operator


def edits_beside_a_view(q, mdp):
    row, column = q[0], q[:, 0]
    column += 1
    return q + row


def edits_what_a_model_holds(q, mdp):
    other = mdp.replace(r=q[:])
    q += 1
    return other.r


def edits_under_a_view(q, mdp):
    turned = q.T
    q += 1
    return turned.T


def edits_the_model(q, mdp):
    r = mdp.r
    r += q
    return mdp.r


def edits_an_array_without_axes(q, mdp):
    first = second = np.array(mdp.gamma)
    first += 1
    return q * second


def truncates(q, mdp):
    out = np.full(q.shape, 0)
    out[...] = q
    return out


def leaves_entries_unset(q, mdp):
    out = np.empty(q.shape)
    out[:, 0] = q[:, 0]
    return out


def imports(q, mdp):
    import os

    return q + os.getpid()


def poses_as_annotations(q, mdp):
    def __annotate__(format):
        return format is q

    return q + __annotate__(q + 0)


MARKED = vr.law(scaled)
SEEN = []
RNG = np.random.default_rng(0)
REFUSED = [
    catches,
    counts,
    remembers(),
    edits_beside_a_view,
    edits_what_a_model_holds,
    lambda q, mdp: q + np.linalg.norm(q, np.inf),
    edits_under_a_view,
    edits_the_model,
    edits_an_array_without_axes,
    truncates,
    leaves_entries_unset,
    imports,
    poses_as_annotations,
    lambda q, mdp: q + (np.random.default_rng().random() < 1e-9),
    lambda q, mdp: q + random.random(),
    lambda q, mdp: q + RNG.random(),
    lambda q, mdp: q + time.time(),
    lambda q, mdp: q + len(SEEN),
    lambda q, mdp, seen=[]: q + len(seen),
    lambda q, mdp: q if HALF else random.random(),
    lambda q, mdp: q + isinstance(q, np.ndarray),
    lambda q, mdp: q + hasattr(q, "flags"),
    lambda q, mdp: q + (type(q) == np.ndarray),  # noqa: E721
    lambda q, mdp: q + (q.__class__.__name__ == "ndarray"),
    lambda q, mdp: q + (q.dtype == float),
    lambda q, mdp: q + (np.asarray(q) is q),
    lambda q, mdp: q + len({mdp.gamma, 0.5}),
    lambda q, mdp: q + len(f"{mdp.gamma}"),
    lambda q, mdp: q + len("%s" % mdp.gamma),  # noqa: UP031
    lambda q, mdp: q + len(b"%r" % q),
    lambda q, mdp, templates=("%r",): q + len(templates[0] % q),
    lambda q, mdp: q % 1,
    lambda q, mdp: q + (np.max == np.amax),
    lambda q, mdp: q + (mdp.r.max == mdp.r.max),
    lambda q, mdp: q + (scaled == MARKED),
    lambda q, mdp, third=Fraction(1, 3): q if third + 1e-30 > third else -q,
    lambda q, mdp: q + ([mdp.gamma] == [mdp.gamma]),
    lambda q, mdp: q + (q.shape == (3, 3)),
    lambda q, mdp: q if len(q) < 1000 else -q,
    lambda q, mdp: q + len(range(len(q))),
    lambda q, mdp: q + ~(mdp.gamma > 0.5),
    lambda q, mdp: (q > 0) + (q > 1),
    lambda q, mdp: q - q.max(axis=1),
    lambda q, mdp: q.reshape(q.shape[::-1]).T,
    lambda q, mdp: q + q[:, 1:2],
    lambda q, mdp: q + q[:, 1, None],
    lambda q, mdp: q + q.max(axis=1, keepdims=True).squeeze()[:, None],
    lambda q, mdp: q.astype(np.float32),
    lambda q, mdp: q.astype(int),
    lambda q, mdp: np.fabs(q > 0),
    lambda q, mdp: q + np.empty(q.shape) - np.empty(q.shape),
    lambda q, mdp: np.add(q, 1, q),
    lambda q, mdp: q.max(),
]


@pytest.mark.parametrize("function", REFUSED)
def test_code_that_may_differ_on_arrays_has_no_trace(function):
    with pytest.raises(Untraceable):
        graph(function)


def test_a_refusal_names_the_line_and_the_traceable_way():
    def helper(q):
        return q if q.max() > 0 else -q

    with pytest.raises(Untraceable) as refusal:
        graph(lambda q, mdp: helper(q))
    line = helper.__code__.co_firstlineno + 1
    assert str(refusal.value).startswith(f"test_tracer.py:{line}:")
    assert "np.where" in str(refusal.value)


def test_a_float_default_means_its_shortest_decimal():
    value, exact = real_value(graph(lambda q, alpha=0.9: 0 * q + (1 - alpha)), inputs(1, 1))
    assert exact and value[0, 0] == Fraction(1, 10)


def test_an_undefined_value_counts_only_where_it_is_used():
    x = inputs(1, 2) | {"q": np.array([[0.0, 2.0]])}
    guarded, _ = real_value(graph(lambda q: np.where(q > 0, 1 / q, 0)), x)
    assert guarded.tolist() == [[0, Fraction(1, 2)]]
    with pytest.raises(Undefined):
        real_value(graph(lambda q: 1 / q), x)


def test_intervals_survive_what_overflows_floats():
    x = inputs(1, 1) | {"q": np.array([[1e6]])}
    naive = graph(lambda q: np.log(np.exp(q)))
    value, exact = real_value(naive, x)
    assert np.isinf(evaluate([naive], x)[0]).all()
    assert not exact and abs(value[0, 0] - 10**6) < 1e-40


def test_a_comparison_within_rounding_is_fragile():
    x = inputs(1, 1) | {"q": np.array([[0.1]])}
    assert rounded(graph(lambda q: 1.0 * (q + 0.2 > 0.3)), x).fragile
    assert not rounded(graph(lambda q: 1.0 * (q + 0.2 > 0.4)), x).fragile
