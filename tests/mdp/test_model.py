import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import random_mdp
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve

P = [[[0.75, 0.25]], [[0.25, 0.75]]]
R = [[0], [1]]


def with_row(row):
    return MDP([[row]] * len(row), np.ones((len(row), 1)), 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[[0.9, 0.9]], [[0.5, 0.5]]], R, 0.9), r"state 0, action 0\) sums to 1.8"),
        (([[[1, 0]], [[F(1, 2), F(2, 5)]]], R, 0.9), r"P\[1, 0\].* sums to 9/10"),
        (([[[1, 0]], [[0, 0]]], R, 0.9), "state 1, action 0.* sums to 0"),
        (([[[1, 0]], [[1.5, -0.5]]], R, 0.9), "state 1, action 0.* holds -0.5"),
        (([[[1, 0]], [[np.nan, 1]]], R, 0.9), "state 1, action 0.* holds nan"),
        (([[[1, 0]], [[np.inf, 1]]], R, 0.9), "state 1, action 0.* inf"),
        (([[[1, 0]], [[np.inf, 1]]], [[F(0)], [1]], 0.9), "is inf"),
        (([[[1, 0]], [[1]]], R, 0.9), "P must be a rectangular array"),
        ((np.array(P).transpose(1, 0, 2), R, 0.9), "use from_mdptoolbox"),
        ((sparse.eye_array(3), R, 0.9), "sparse P must"),
        ((P, [0, 1], 0.9), r"r must have shape \(S, A\)"),
        ((P, [[0], [np.inf]], 0.9), r"r\[1, 0\] is inf"),
        ((P, [["a"], ["b"]], 0.9), "r must be .* real numbers"),
        ((P, [[0], [1j]], 0.9), "r must be .* real numbers"),
        ((P, [[0], [1e299]], 0.99), "too large"),
        *[((P, R, gamma), "0 ≤ gamma < 1") for gamma in (1, -0.1, np.nan, "0.9", None)],
    ],
)
def test_a_malformed_model_is_refused_with_its_place(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        MDP(*arguments)


def test_names_appear_in_messages():
    with pytest.raises(InvalidInput, match="state low, action wait"):
        MDP([[[1, 0]], [[1, 1]]], R, 0.9, states=["high", "low"], actions=["wait"])
    with pytest.raises(InvalidInput, match="2 distinct names"):
        MDP(P, R, 0.9, states=["low", "low"])


@pytest.mark.parametrize(
    "row", [np.float32([1 / 3] * 3), [0.333] * 3, [0.33] * 3, [0.167] * 6, [0.14] * 7]
)
def test_rows_off_by_rounding_are_normalised_and_the_model_says_so(row):
    mdp = with_row(row)
    assert pytest.approx(1 / len(row), abs=1e-15) == mdp.P
    assert "Normalised" in repr(mdp)


@pytest.mark.parametrize("row", [[0.5, 0.49], [0.99, 0], [0.3] * 3, [0.4912, 0.4991]])
def test_rows_that_no_rounding_explains_are_refused(row):
    with pytest.raises(InvalidInput, match="sums to"):
        with_row(row)


@pytest.mark.parametrize("row", [[0.7, 0.2, 0.1], [0.9, 0.1, 1 - 0.9 - 0.1]])
def test_float_arithmetic_needs_no_note(row):
    mdp = with_row(row)
    assert mdp.notes == ()
    assert mdp.P.min() >= 0


def test_a_fraction_makes_the_model_exact():
    mdp = MDP([[[F("0.333")] * 3]] * 3, [[0.1]] * 3, 0.9)
    assert (mdp.P[0, 0, 0], mdp.r[0, 0], mdp.gamma) == (F(1, 3), F(1, 10), F(9, 10))
    assert MDP([[[1]]], [[1]], F(1, 3)).r.dtype == object
    assert mdp.floats().P.dtype == float
    assert (F(1, 3) == with_row([1 / 3] * 3).exact().P).all()


def test_the_callers_arrays_are_left_alone():
    kernel = np.full((3, 1, 3), 0.333)
    for given in (kernel, sparse.csr_array(kernel[:, 0])):
        MDP(given, np.ones((3, 1)), 0.5)
        assert given.max() == 0.333


def test_an_unavailable_action_never_changes_the_values_or_wins():
    mdp = MDP([[[np.nan], [1]]], [[99, -1]], 0.5, available=[[False, True]])
    assert solve(mdp).max() == -2
    assert solve(mdp).argmax() == 1
    assert mdp.exact().greedy(solve(mdp.exact())) == [1]
    with pytest.raises(InvalidInput, match="State 0 has no available action"):
        MDP([[[1]]], [[1]], 0.5, available=[[False]])


@pytest.mark.parametrize("kind", ["csr_array", "csr_matrix", "coo_array", "lil_matrix"])
def test_sparse_input_is_the_same_model(kind):
    mdp = MDP(getattr(sparse, kind)(np.array(P)[:, 0]), R, 0.9)
    assert mdp.P.tolist() == P
    assert solve(mdp).ravel() == pytest.approx([45 / 11, 65 / 11])


def test_csr_and_dense_storage_agree():
    stored = random_mdp(200, 3, 0.9, successors=4, rng=0)
    dense = stored.replace(P=stored.P.copy())
    assert stored.csr is not None and dense.csr is None
    assert MDP(dense.P, dense.r, 0.9).csr is not None
    v, draw = np.arange(200.0), np.arange(600).reshape(200, 3) % 200
    assert stored.expected(v) == pytest.approx(dense.expected(v))
    assert all(map(np.array_equal, stored.successors(), dense.successors(), strict=True))
    for mdp in (stored, dense):
        assert np.array_equal(mdp.following(draw).expected(v), draw)
        assert np.array_equal(mdp.following(draw).P.argmax(axis=2), draw)
    assert len(pickle.dumps(stored)) < dense.P.nbytes / 10


def test_the_dense_view_of_a_sparse_model_cannot_drift_from_it():
    with pytest.raises(ValueError, match="read-only"):
        random_mdp(200, 3, 0.9, successors=4, rng=0).P[0, 0, 0] = 1


def test_unchecked_and_replace_share_arrays():
    kernel = np.array(P)
    mdp = MDP.unchecked(kernel, np.array(R), 0.9).replace(gamma=0.5)
    kernel[0, 0] = [0, 1]
    assert mdp.expected(np.array([0, 1]))[0, 0] == 1
    assert mdp.gamma == 0.5


@pytest.mark.parametrize("gamma", [np.array(0.9), np.float32(0.9), np.array(0.9, np.float16)])
def test_numpys_discount_means_its_decimal(gamma):
    assert MDP(P, R, gamma).gamma == 0.9


def test_names_need_an_order():
    with pytest.raises(InvalidInput, match="states must be a list"):
        MDP(P, R, 0.9, states={"low", "high"})
